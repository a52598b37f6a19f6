package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/terminal"
)

// A bugDesk holds what the subcommands of bugs share.
type bugDesk struct {
	*console
	config *string
	asJSON *bool
	asOf   *app.AsOf
}

func bugsCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bugs",
		Short: "Look at bugs, and merge, split, mute, link or file them",
		Long: `Look at the bugs on record, and decide about them. A decision is stored with
its author and can be undone; the next cycle acts on it.

BUG is a bug's id, one of its signatures, the start of either, or its issue's
key or address. Without --as-of, the clock is set as it was for the last cycle.`,
		Example: `  dejabug bugs list
  dejabug bugs why 3f9a
  dejabug bugs mute 3f9a --for 14d`,
	}
	b := &bugDesk{con, configFlag(cmd), jsonFlag(cmd), asOfFlag(cmd)}
	cmd.AddCommand(b.listCommand(), b.showCommand(), b.whyCommand())
	cmd.AddCommand(b.decisionCommands()...)
	cmd.AddCommand(b.undoCommand(), b.logCommand(), b.exportCommand())
	return cmd
}

// withView makes a subcommand's body of a function that takes the bugs as they stand.
func (b *bugDesk) withView(body func(cmd *cobra.Command, v *service.View, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		c, err := config.Load(*b.config)
		if err != nil {
			return err
		}
		open := app.Open
		if _, err := os.Stat(c.State.Path); c.State.Path != "" && errors.Is(err, fs.ErrNotExist) {
			b.warnf("%s does not exist yet; the first cycle makes it", c.State.Path)
			open = app.OpenScratch
		}
		a, err := open(cmd.Context(), c)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, a.Close()) }()
		v, err := service.Look(cmd.Context(), a, *b.asOf)
		if err != nil {
			return err
		}
		err = body(cmd, v, args)
		if _, ok := errors.AsType[service.MistakeError](err); ok {
			return usageError{err}
		}
		return err
	}
}

func (b *bugDesk) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the bugs, those that most want a person's eye first",
		Example: `  dejabug bugs list --state held,waiting
  dejabug bugs list --json | jq -r '.bugs[].issue'`,
		Args: takes(0, 0),
	}
	var known []string
	for _, state := range bugstate.All {
		known = append(known, string(state))
	}
	names := cmd.Flags().StringSlice("state", nil, "list only bugs in these `states`: "+strings.Join(known, ", "))
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("list every bug, not only the first %d", mostRows))
	cmd.RunE = b.withView(func(_ *cobra.Command, v *service.View, _ []string) error {
		var states []bugstate.State
		for _, name := range *names {
			if !slices.Contains(known, name) {
				return usagef("--state: %q is no state; use %s", name, strings.Join(known, ", "))
			}
			states = append(states, bugstate.State(name))
		}
		bugs := v.Verdicts(states...)
		slices.SortStableFunc(bugs, func(x, y service.Verdict) int {
			return slices.Index(bugstate.All, x.State) - slices.Index(bugstate.All, y.State)
		})
		if *b.asJSON {
			return b.out.JSON(struct {
				Bugs []service.Verdict `json:"bugs"`
			}{orEmpty(bugs)})
		}
		b.printBugs(v, bugs, *all)
		return nil
	})
	return cmd
}

func (b *bugDesk) printBugs(v *service.View, bugs []service.Verdict, all bool) {
	if !v.Pause.At.IsZero() {
		b.warnf("%s paused all writes at %s", v.Pause.Author, moment(v.Pause.At))
	}
	for _, attempt := range v.Stuck() {
		b.warnf("bug %s: a write (%s) to %s is %s. %s", attempt.Bug, attempt.Type, attempt.Tracker, attempt.Status, attempt.Error)
	}
	tally := map[bugstate.State]int{}
	for _, bug := range bugs {
		tally[bug.State]++
	}
	summary := []terminal.Span{terminal.Bold.Of(count(len(bugs), "bug")), terminal.Plain.Of(" as of " + moment(v.Now))}
	for _, state := range bugstate.All {
		if n := tally[state]; n > 0 {
			summary = append(summary, terminal.Dim.Of(" · "), stateStyle(state).Of(fmt.Sprintf("%d %s", n, state)))
		}
	}
	b.out.Wrap(terminal.Span{}, summary...)
	if len(bugs) == 0 {
		return
	}

	shown := firstRows(bugs, all)
	var rows [][]terminal.Span
	for _, bug := range shown {
		rows = append(rows, []terminal.Span{
			terminal.Cyan.Of(bug.ID), stateStyle(bug.State).Of(string(bug.State)), terminal.Bold.Of(strconv.Itoa(bug.Runs)),
			terminal.Plain.Of(sparkline(bug.Days)), terminal.Plain.Of(bug.Title), terminal.Dim.Of(bug.IssueKey),
		})
	}
	b.out.Line()
	b.out.Table([]terminal.Column{
		{Head: "BUG"}, {Head: "STATE"}, {Head: "RUNS", Right: true}, {Head: "BY DAY", Optional: true},
		{Head: "TITLE", Shrinks: true}, {Head: "ISSUE", Most: 16},
	}, rows)
	b.out.Line()
	if more := len(bugs) - len(shown); more > 0 {
		b.hintf("--all lists %d more.", more)
	}
	b.suggest("Look closer", "bugs show "+bugs[0].ID+configArgument(*b.config))
}

func stateStyle(state bugstate.State) terminal.Style {
	switch state {
	case bugstate.Waiting, bugstate.Gone, bugstate.Held, bugstate.Due:
		return terminal.Yellow
	case bugstate.Filed:
		return terminal.Green
	case bugstate.Below, bugstate.Folded:
		return terminal.Plain
	default:
		return terminal.Dim
	}
}

// sparkline draws one bar for each count, and a dot for none.
func sparkline(counts []int) string {
	bars := []rune("·▁▂▃▄▅▆▇█")
	top := slices.Max(append([]int{1}, counts...))
	line := make([]rune, len(counts))
	for i, n := range counts {
		line[i] = bars[(n*(len(bars)-1)+top-1)/top]
	}
	return string(line)
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
