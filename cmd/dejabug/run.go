package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/bot"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/terminal"
)

// maxHeld is how many of the bugs that are held back a cycle names.
const maxHeld = 5

func runCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run one cycle: read new runs, then file and update issues",
		Long: `Run one whole cycle, then exit: read the new runs, read what changed in the
trackers, and file, update, reopen or close issues. With nothing new it writes
nothing. If a source or tracker cannot be used, the rest is done and saved, and
the exit status is 1.`,
		Example: `  dejabug run --dry-run
  dejabug run
  dejabug run --config config.example.yaml --as-of latest`,
		Args: argCount(0, 0),
	}
	path, asJSON, asOf := configFlag(cmd), jsonFlag(cmd), asOfFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be written, and change neither tracker nor state")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		b, err := bot.Open(cmd.Context(), *path, bot.Options{
			DryRun: *dryRun, AsOf: asOf.Time, AsOfLatest: asOf.Latest, Log: con.logger(), Progress: con.sourceProgress,
		})
		if err != nil {
			return err
		}
		result, err := b.Cycle(cmd.Context())
		con.err.EndProgress()
		if *asJSON {
			err = errors.Join(err, con.out.JSON(result))
		} else {
			con.printCycle(result, *dryRun)
			if err == nil && !*dryRun && !result.Paused && result.NewRuns > 0 && len(result.Actions)+len(result.Held) == 0 {
				con.suggest("To see each bug's state", "bugs list"+configArgument(*path))
			}
		}
		return errors.Join(err, b.Close())
	}
	return cmd
}

var actionStyles = map[model.ActionType]terminal.Style{
	model.Create: terminal.Green, model.AddComment: terminal.Cyan, model.Update: terminal.Cyan,
	model.Reopen: terminal.Red, model.Close: terminal.Yellow,
}

func (con *console) printCycle(result bot.Result, dryRun bool) {
	verbOf := present.Did
	if dryRun {
		verbOf = present.WouldDo
	}
	width := len(verbOf(model.AddComment)) + 2 // the longest verb
	entry := func(verb terminal.Span, bug, title, reason, issue string) {
		verb.Text = fmt.Sprintf("%-*s", width, verb.Text)
		indent := terminal.Plain.Of(fmt.Sprintf("%*s", width, ""))
		con.out.Wrap(verb, terminal.Bold.Of(title))
		con.out.Wrap(indent, terminal.Dim.Of("bug "+bug+" · "+reason))
		if issue != "" {
			con.out.Line(indent, terminal.Plain.Of(issue))
		}
		con.out.Line()
	}
	filed := 0
	for _, action := range result.Actions {
		entry(actionStyles[action.Type].Of(verbOf(action.Type)), action.Bug, action.Title, action.Reason, action.Issue)
		if action.Type == model.Create {
			filed++
		}
	}
	for _, held := range result.Held[:min(len(result.Held), maxHeld)] {
		entry(terminal.Yellow.Of("held"), held.Bug, held.Title, held.Reason, "")
	}

	summary := humanize.Count(result.NewRuns, "new run")
	if len(result.Actions) == 0 {
		summary += ", nothing written"
	}
	if filed > 0 {
		summary += ", " + humanize.Count(filed, "new issue")
	}
	if others := len(result.Actions) - filed; others > 0 {
		summary += ", " + humanize.Count(others, "write") + " to existing issues"
	}
	if len(result.Held) > 0 {
		summary += ", " + humanize.Count(len(result.Held)+result.MoreHeld, "bug") + " held back"
	}
	if n := len(result.Notifications); n > 0 {
		summary += ", " + humanize.Count(n, "notification")
	}
	if dryRun {
		summary += ". This was a dry run, which changed nothing"
	}
	con.out.Wrap(terminal.Span{}, terminal.Plain.Of(summary+"."))
}
