package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/terminal"
)

// A bugCommands holds what the subcommands of bugs share.
type bugCommands struct {
	*console
	config *string
	asJSON *bool
	asOf   *app.AsOf
}

func bugsCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bugs",
		Short: "Look at bugs, and merge, split, mute, quarantine, link or file them",
		Long: `Look at the bugs on record, and decide about them. A decision is stored with
its author and can be undone; the next cycle acts on it.

BUG is a bug's id, one of its signatures, the start of either, or its issue's
key or address. Without --as-of, the clock is set as it was for the last cycle.`,
		Example: `  dejabug bugs list
  dejabug bugs why 3f9a
  dejabug bugs mute 3f9a --for 14d`,
	}
	b := &bugCommands{con, configFlag(cmd), jsonFlag(cmd), asOfFlag(cmd)}
	cmd.AddCommand(b.listCommand())
	cmd.AddCommand(b.detailCommand("show", "Show all that is known of a bug"))
	cmd.AddCommand(b.detailCommand("why", "Say why a bug was filed, or why not"))
	cmd.AddCommand(b.decisionCommands()...)
	cmd.AddCommand(b.undoCommand(), b.logCommand(), b.exportCommand())
	return cmd
}

func (b *bugCommands) withView(body func(*cobra.Command, *service.View, []string) error) runFunc {
	return withView(b.config, b.openIfExists, b.asOf, body)
}

// openIfExists opens an empty scratch database in place of one that does not exist.
func (b *bugCommands) openIfExists(ctx context.Context, c *config.Config) (*app.App, error) {
	if _, err := os.Stat(c.State.Path); c.State.Path != "" && errors.Is(err, fs.ErrNotExist) {
		b.warnf("%s does not exist yet; the first cycle makes it", c.State.Path)
		return app.OpenScratch(ctx, c)
	}
	return app.Open(ctx, c)
}

func (b *bugCommands) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the bugs, those needing attention first",
		Example: `  dejabug bugs list --state held,waiting
  dejabug bugs list --job unit --search "timed out" --sort cost
  dejabug bugs list --json | jq -r '.bugs[].issue'`,
		Args: argCount(0, 0),
	}
	var known []string
	for _, state := range bugstate.All {
		known = append(known, string(state))
	}
	names := cmd.Flags().StringSlice("state", nil, "list only bugs in these `states`: "+strings.Join(known, ", "))
	quarantined := cmd.Flags().Bool("quarantined", false, "list only bugs that are quarantined")
	job := cmd.Flags().String("job", "", "list only bugs that have hit this `job`")
	query := cmd.Flags().String("search", "", "list only bugs with these `words` in a title, message, test, job or issue")
	sort := cmd.Flags().String("sort", "", "the `order`, in place of the states': impact, runs, cost, blocked, latest or first")
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("list every bug, not only the first %d", maxRows))
	cmd.RunE = b.withView(func(_ *cobra.Command, v *service.View, _ []string) error {
		var states []bugstate.State
		for _, name := range *names {
			if !slices.Contains(known, name) {
				return usagef("--state: %q is not a state; use %s", name, strings.Join(known, ", "))
			}
			states = append(states, bugstate.State(name))
		}
		order, err := service.SortOrderOf(*sort)
		if err != nil {
			return usagef("--%w", err)
		}
		search, list := service.ParseSearch(*query), v.Verdicts
		if !*b.asJSON && !*all && len(search) == 0 {
			list = v.Figures
		}
		bugs := slices.DeleteFunc(list(states...), func(bug service.Verdict) bool {
			return *quarantined && bug.Quarantine == nil || *job != "" && !slices.Contains(bug.AllJobs, *job) ||
				len(search) > 0 && !search.Matches(v.SearchText(&bug))
		})
		slices.SortStableFunc(bugs, func(x, y service.Verdict) int {
			if *sort != "" {
				return order.Compare(&x, &y)
			}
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

func (b *bugCommands) printBugs(v *service.View, bugs []service.Verdict, all bool) {
	if !v.Pause.At.IsZero() {
		b.warnf("%s at %s", present.Paused(v.Pause), humanize.Date(v.Pause.At))
	}
	for _, attempt := range v.Stuck() {
		b.warnf("bug %s: a write (%s) to %s is %s. %s", attempt.Bug, attempt.Type, attempt.Tracker, attempt.Status, attempt.Error)
	}
	perState, quarantined := map[bugstate.State]int{}, 0
	for _, bug := range bugs {
		if perState[bug.State]++; bug.Quarantine != nil {
			quarantined++
		}
	}
	summary := []terminal.Span{terminal.Bold.Of(humanize.Count(len(bugs), "bug")), terminal.Plain.Of(" as of " + humanize.Date(v.Now))}
	for _, state := range bugstate.All {
		if n := perState[state]; n > 0 {
			summary = append(summary, terminal.Dim.Of(" · "), stateStyle(state).Of(fmt.Sprintf("%d %s", n, state)))
		}
	}
	if quarantined > 0 {
		summary = append(summary, terminal.Dim.Of(" · "), terminal.Yellow.Of(fmt.Sprintf("%d quarantined", quarantined)))
	}
	b.out.Wrap(terminal.Span{}, summary...)
	if len(bugs) == 0 {
		return
	}

	var rows [][]terminal.Span
	for i, bug := range bugs {
		if bug.Title == "" && i < maxRows {
			bug = v.Verdict(bug.ID)
		}
		rows = append(rows, []terminal.Span{
			terminal.Cyan.Of(bug.ID), stateLabel(bug), terminal.Bold.Of(strconv.Itoa(bug.Runs)),
			terminal.Plain.Of(sparkline(bug.Days)), terminal.Plain.Of(bug.Title), terminal.Dim.Of(bug.IssueKey),
		})
	}
	b.out.Line()
	b.limitedTable([]terminal.Column{
		{Head: "BUG"}, {Head: "STATE"}, {Head: "RUNS", Right: true}, {Head: "BY DAY", Optional: true},
		{Head: "TITLE", Shrinks: true}, {Head: "ISSUE", MaxWidth: 16},
	}, rows, all)
	b.suggest("Look closer", "bugs show "+bugs[0].ID+configArgument(*b.config))
}

func stateLabel(bug service.Verdict) terminal.Span {
	if bug.Quarantine != nil {
		return terminal.Yellow.Of(string(bug.State) + ", quarantined")
	}
	return stateStyle(bug.State).Of(string(bug.State))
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
