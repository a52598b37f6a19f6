package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/terminal"
)

// authorFlag adds --author, which names a person in the audit trail. Call the result for the name.
func authorFlag(cmd *cobra.Command) func() string {
	given := cmd.Flags().String("author", "", "the `name` to record (default: your login)")
	return func() string {
		login := os.Getenv("USER")
		if u, err := user.Current(); err == nil {
			login = u.Username
		}
		return cmp.Or(*given, login, "the command line")
	}
}

// decisionFlags holds the flags that only some decisions have.
type decisionFlags struct{ length, until, tracker, reason, test string }

func (b *bugCommands) decisionCommands() []*cobra.Command {
	var flags decisionFlags
	merge := b.decisionCommand(model.Merge, &flags, &cobra.Command{
		Use: "merge BUG INTO", Short: "Say that BUG is the same bug as INTO", Args: argCount(2, 2),
		Example: "  dejabug bugs merge 77c0 3f9a",
	})
	split := b.decisionCommand(model.Split, &flags, &cobra.Command{
		Use: "split [BUG] SIGNATURE", Short: "Make one of a bug's signatures, or tests, a bug of its own", Args: argCount(1, 2),
		Example: `  dejabug bugs show 3f9a    # lists its signatures
  dejabug bugs split 3f9a 77c0
  dejabug bugs split 3f9a --test TestCheckout`,
	})
	split.Flags().StringVar(&flags.test, "test", "", "split off the bug's failures in this `test`, in place of a signature")
	mute := b.decisionCommand(model.Mute, &flags, &cobra.Command{
		Use: "mute BUG", Short: "Stop filing and commenting for a bug", Args: argCount(1, 1),
		Example: "  dejabug bugs mute 3f9a\n  dejabug bugs mute 3f9a --for 14d",
	})
	mute.Flags().StringVar(&flags.length, "for", "", "end the mute after this `duration`, such as 14d")
	mute.Flags().StringVar(&flags.until, "until", "", "end the mute at this `time` or date")
	mute.MarkFlagsMutuallyExclusive("for", "until")
	unmute := b.decisionCommand(model.Unmute, &flags, &cobra.Command{
		Use: "unmute BUG", Short: "End a bug's mute", Args: argCount(1, 1),
		Example: "  dejabug bugs unmute 3f9a",
	})
	link := b.decisionCommand(model.Link, &flags, &cobra.Command{
		Use: "link BUG ISSUE", Short: "Say that an existing issue is this bug's", Args: argCount(2, 2),
		Example: "  dejabug bugs link 3f9a 812\n  dejabug bugs link 3f9a CI-7 --tracker jira",
	})
	link.Flags().StringVar(&flags.tracker, "tracker", "", "the `name` of the issue's tracker (default: the bug's, else the first)")
	file := b.decisionCommand(model.File, &flags, &cobra.Command{
		Use: "file BUG", Short: "Approve a bug, or have it filed below the threshold", Args: argCount(1, 1),
		Example: "  dejabug bugs file 3f9a",
	})
	return append([]*cobra.Command{merge, split, mute, unmute, link, file}, b.quarantineCommands(&flags)...)
}

func (b *bugCommands) quarantineCommands(flags *decisionFlags) []*cobra.Command {
	quarantine := b.decisionCommand(model.Quarantine, flags, &cobra.Command{
		Use: "quarantine BUG", Short: "Let the gate excuse a bug's failures for a while", Args: argCount(1, 1),
		Long: `Let "dejabug gate" pass the runs that fail only for this bug. They still count
as hits. The quarantine shows on the bug's issue, and ends early if that is closed.`,
		Example: "  dejabug bugs quarantine 3f9a\n  dejabug bugs quarantine 3f9a --for 3d --reason \"the fix is in review\"",
	})
	quarantine.Flags().StringVar(&flags.length, "for", "", "end the quarantine after this `duration` (default 14d, at most 365d)")
	quarantine.Flags().StringVar(&flags.until, "until", "", "end the quarantine at this `time` or date")
	quarantine.MarkFlagsMutuallyExclusive("for", "until")
	unquarantine := b.decisionCommand(model.Unquarantine, flags, &cobra.Command{
		Use: "unquarantine BUG", Short: "End a bug's quarantine, and keep the policy from quarantining it", Args: argCount(1, 1),
		Example: "  dejabug bugs unquarantine 3f9a",
	})
	for _, cmd := range []*cobra.Command{quarantine, unquarantine} {
		cmd.Flags().StringVar(&flags.reason, "reason", "", "a `text` that says why")
	}
	return []*cobra.Command{quarantine, unquarantine}
}

// end returns the zero time if neither --for nor --until is given.
func (f *decisionFlags) end(kind model.DecisionType, now time.Time) (end time.Time, err error) {
	switch {
	case f.length != "":
		d, err := config.ParseDuration(f.length)
		if err != nil {
			return end, usagef("--for %w", err)
		}
		end = service.EndAfter(now, d)
	case f.until != "":
		if end, err = config.ParseTime(f.until); err != nil {
			return end, usagef("--until %w", err)
		}
	default:
		return end, nil
	}
	if !end.After(now) {
		return end, usagef("the %s would end at %s, which has passed", kind, humanize.Date(end))
	}
	return end, nil
}

// decisionCommand gives cmd its body.
func (b *bugCommands) decisionCommand(kind model.DecisionType, flags *decisionFlags, cmd *cobra.Command) *cobra.Command {
	author := authorFlag(cmd)
	cmd.RunE = b.withView(func(cmd *cobra.Command, v *service.View, args []string) error {
		until, err := flags.end(kind, time.Now())
		if err != nil {
			return err
		}
		r := service.Request{Type: kind, Bug: args[0], Tracker: flags.tracker, Until: until, Reason: flags.reason, Author: author()}
		switch r.Test = flags.test; {
		case r.Test != "" && len(args) > 1:
			return usagef("give either a signature or --test")
		case r.Test == "" && (len(args) > 1 || kind == model.Split):
			r.Target = args[len(args)-1]
		}
		d, err := v.Decide(cmd.Context(), r)
		if err != nil {
			return err
		}
		return b.printDecision(cmd, v, d)
	})
	return cmd
}

func (b *bugCommands) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "undo NUMBER", Short: "Take a decision back", Args: argCount(1, 1),
		Example: "  dejabug bugs log      # lists the numbers\n  dejabug bugs undo 7",
	}
	author := authorFlag(cmd)
	cmd.RunE = b.withView(func(cmd *cobra.Command, v *service.View, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return usagef(`%q is not a decision's number; "dejabug bugs log" lists them`, args[0])
		}
		d, err := v.Undo(cmd.Context(), id, author())
		if err != nil {
			return err
		}
		return b.printDecision(cmd, v, d)
	})
	return cmd
}

// printDecision shows a decision that was just made or undone, and its bug's new state.
func (b *bugCommands) printDecision(cmd *cobra.Command, before *service.View, d model.Decision) error {
	v, err := before.Again(cmd.Context())
	if err != nil {
		return err
	}
	var bug *service.Verdict
	if id, err := v.Find(d.Bug); err == nil { // an old decision's bug may be gone
		bug = new(v.Verdict(id))
	}
	if *b.asJSON {
		return b.out.JSON(struct {
			Decision model.Decision   `json:"decision"`
			Bug      *service.Verdict `json:"bug,omitempty"`
		}{d, bug})
	}
	undone := !d.UndoneAt.IsZero()
	label := fmt.Sprintf("Decision %d: ", d.ID)
	if undone {
		label = fmt.Sprintf("Undid decision %d: ", d.ID)
	}
	what := present.Text(present.Decision(d, d.Bug, d.Other))
	b.out.Wrap(terminal.Span{}, terminal.Bold.Of(label), terminal.Plain.Of(d.Author+" "+what+"."))
	if bug != nil {
		b.printState(*bug)
	}
	if d.Type == model.Quarantine && !undone && bug != nil {
		if caveat := v.QuarantineCaveat(bug.ID); caveat != "" {
			b.hintf("%s", caveat)
		}
	}
	if !undone {
		b.suggest("The next cycle acts on it. To take it back", fmt.Sprintf("bugs undo %d%s", d.ID, configArgument(*b.config)))
	}
	return nil
}

func (b *bugCommands) logCommand() *cobra.Command {
	return &cobra.Command{
		Use: "log [BUG]", Short: "List who decided what, oldest first", Args: argCount(0, 1),
		Example: "  dejabug bugs log\n  dejabug bugs log 3f9a",
		RunE: b.withView(func(cmd *cobra.Command, v *service.View, args []string) error {
			decisions := v.Records.Decisions
			if len(args) > 0 {
				d, err := v.Detail(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				decisions = d.Decisions
			}
			if *b.asJSON {
				return b.out.JSON(struct {
					Decisions []model.Decision `json:"decisions"`
				}{orEmpty(decisions)})
			}
			b.printDecisions(decisions)
			return nil
		}),
	}
}

func (b *bugCommands) printDecisions(decisions []model.Decision) {
	if len(decisions) == 0 {
		b.out.Linef("No decision is on record.")
		return
	}
	var rows [][]terminal.Span
	for _, d := range decisions {
		what := terminal.Plain.Of(present.Text(present.Decision(d, d.Bug, d.Other)))
		if !d.UndoneAt.IsZero() {
			what = terminal.Dim.Of(fmt.Sprintf("undone by %s: %s", d.UndoneBy, what.Text))
		}
		rows = append(rows, []terminal.Span{
			terminal.Bold.Of(fmt.Sprint(d.ID)), terminal.Dim.Of(humanize.Date(d.At)), terminal.Plain.Of(d.Author), what,
		})
	}
	b.out.Table([]terminal.Column{
		{Head: "#", Right: true}, {Head: "WHEN"}, {Head: "WHO", Shrinks: true}, {Head: "WHAT", Shrinks: true},
	}, rows)
}

func (b *bugCommands) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print the decisions in force as a section of the config", Args: argCount(0, 0),
		Long: `Print the decisions in force as a "decisions:" section of the config, where they
hold without a database. It includes those that the config states already, so it
replaces that section.`,
		Example: "  dejabug bugs export > decisions.yaml",
		RunE: b.withView(func(_ *cobra.Command, v *service.View, _ []string) error {
			section := config.MarshalDecisions(v.Stated())
			if *b.asJSON {
				converted, err := yaml.YAMLToJSON(section)
				if err != nil {
					return err
				}
				return b.out.JSON(json.RawMessage(converted))
			}
			_, err := b.out.Write(section)
			return err
		}),
	}
}
