package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/terminal"
)

var patternStyles = map[service.Pattern]terminal.Style{
	service.Broken: terminal.Red, service.Flaky: terminal.Yellow, service.Unclear: terminal.Dim,
}

func testsCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tests",
		Short: "Look at the failing tests, and the bugs behind each",
		Long: `Look at the tests that have failed: how often, whether they are flaky or broken,
since when, whose they are, and by which bugs.

TEST is a test's name, a part of it that no other has, or its id.`,
		Example: "  dejabug tests --pattern flaky\n  dejabug tests show TestCheckout",
	}
	b := &bugCommands{con, configFlag(cmd), jsonFlag(cmd), asOfFlag(cmd)}
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the tests that failed in the window",
		Example: "  dejabug tests list --job unit --sort rate",
	}
	b.listsTests(cmd)
	b.listsTests(list)
	cmd.AddCommand(list, &cobra.Command{
		Use: "show TEST", Short: "Show a test's rate by job and branch, its owner and its bugs", Args: argCount(1, 1),
		Example: "  dejabug tests show TestCheckout",
		RunE: b.withView(func(_ *cobra.Command, v *service.View, args []string) error {
			test, err := v.Tests().Find(args[0])
			if err != nil {
				return err
			} else if *b.asJSON {
				return b.out.JSON(test)
			}
			b.printTest(test)
			return nil
		}),
	})
	return cmd
}

func (b *bugCommands) listsTests(cmd *cobra.Command) {
	cmd.Args = argCount(0, 0)
	var filter service.TestFilter
	cmd.Flags().StringVar(&filter.Search, "search", "", "list only tests with these `words` in their name or owner")
	cmd.Flags().StringVar(&filter.Job, "job", "", "list only tests that failed in this `job`")
	cmd.Flags().StringVar((*string)(&filter.Pattern), "pattern", "", "list only tests that are `broken`, flaky or unclear")
	cmd.Flags().StringVar(&filter.Sort, "sort", "runs", "the `order`: runs, rate, cost or latest")
	all := cmd.Flags().Bool("all", false, fmt.Sprintf("list every test, not only the first %d", maxRows))
	cmd.RunE = b.withView(func(_ *cobra.Command, v *service.View, _ []string) error {
		tests, err := filter.Apply(v.Tests().List())
		if err != nil {
			return err
		} else if *b.asJSON {
			return b.out.JSON(struct {
				Tests []service.Test `json:"tests"`
			}{tests})
		}
		from, to := v.Window()
		b.out.Wrap(terminal.Span{}, terminal.Bold.Of(humanize.Count(len(tests), "test")),
			terminal.Plain.Of(" failed from "+humanize.Minute(from)+" to "+humanize.Date(to)))
		if len(tests) == 0 {
			return nil
		}
		var rows [][]terminal.Span
		for _, t := range tests {
			rows = append(rows, []terminal.Span{
				terminal.Cyan.Of(t.ID), patternStyles[t.Pattern].Of(string(t.Pattern)), terminal.Bold.Of(outOf(t.Failed, t.Runs)),
				terminal.Plain.Of(humanize.Day(t.Since)), terminal.Plain.Of(strconv.Itoa(len(t.Bugs))), terminal.Plain.Of(t.Name),
			})
		}
		b.out.Line()
		b.limitedTable([]terminal.Column{
			{Head: "ID", Optional: true}, {Head: "PATTERN"}, {Head: "FAILED", Right: true}, {Head: "SINCE", Right: true},
			{Head: "BUGS", Right: true}, {Head: "TEST", Shrinks: true},
		}, rows, *all)
		b.suggest("Look closer", "tests show "+tests[0].ID+configArgument(*b.config))
		return nil
	})
}

// outOf leaves out a denominator that is not known.
func outOf(n, all int) string {
	if all == 0 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%d of %d", n, all)
}

func (b *bugCommands) printTest(t service.Test) {
	plain := terminal.Plain.Of
	b.out.Wrap(terminal.Span{}, terminal.Bold.Of(t.Name))
	b.out.Line()
	b.out.Wrap(terminal.Span{}, patternStyles[t.Pattern].Of(string(t.Pattern)), terminal.Dim.Of(" · "), plain(t.Reason))
	b.out.Line()
	for _, fact := range []string{
		"It failed " + humanize.Rate(t.Failed, t.Runs) + " from " + humanize.Minute(t.From) + " to " + humanize.Date(t.To) + ".",
		"Failing since " + humanize.Date(t.Since) + ", last on " + humanize.Date(t.Latest) + ".", present.Cost(t.Cost), t.Owner,
	} {
		if fact != "" {
			b.out.Wrap(terminal.Dim.Of("  - "), plain(fact))
		}
	}
	var jobs, bugs [][]terminal.Span
	for _, j := range t.Jobs {
		jobs = append(jobs, []terminal.Span{plain(outOf(j.Hits, j.Runs)), plain(cmp.Or(j.Job, "-")), plain(j.Branch)})
	}
	b.heading("Jobs")
	b.out.Table([]terminal.Column{{Head: "FAILED", Right: true}, {Head: "JOB", Shrinks: true}, {Head: "BRANCH"}}, jobs)
	for _, bug := range t.Bugs {
		bugs = append(bugs, []terminal.Span{
			terminal.Cyan.Of(bug.ID), stateLabel(bug.Verdict), plain(strconv.Itoa(bug.InTest)), plain(bug.Title), terminal.Dim.Of(bug.IssueKey),
		})
	}
	b.heading("Bugs")
	b.out.Table([]terminal.Column{
		{Head: "BUG"}, {Head: "STATE"}, {Head: "RUNS", Right: true}, {Head: "TITLE", Shrinks: true}, {Head: "ISSUE", MaxWidth: 16},
	}, bugs)
}
