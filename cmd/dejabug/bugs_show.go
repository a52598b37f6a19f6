package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/terminal"
)

// mostEvents is how much of a bug's history is shown to a person.
const mostEvents = 15

func (b *bugDesk) showCommand() *cobra.Command {
	return b.detailCommand("show", "Show all that is known of a bug", func(d *service.Detail) {
		b.printVerdict(d)
		b.printEvidence(d.Report)
		b.printHistory(d)
	})
}

func (b *bugDesk) whyCommand() *cobra.Command {
	return b.detailCommand("why", "Say why a bug was filed, or why not", func(d *service.Detail) {
		b.printVerdict(d)
		b.printHistory(d)
	})
}

func (b *bugDesk) detailCommand(name, short string, show func(*service.Detail)) *cobra.Command {
	return &cobra.Command{
		Use: name + " BUG", Short: short, Args: takes(1, 1),
		Example: fmt.Sprintf("  dejabug bugs %s 3f9a\n  dejabug bugs %[1]s CI-7", name),
		RunE: b.withView(func(cmd *cobra.Command, v *service.View, args []string) error {
			d, err := v.Detail(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if *b.asJSON {
				return b.out.JSON(d)
			}
			show(d)
			return nil
		}),
	}
}

func (b *bugDesk) heading(text string) {
	b.out.Line()
	b.out.Line(terminal.Bold.Of(text))
}

func (b *bugDesk) printStanding(v service.Verdict) {
	b.out.Wrap(terminal.Span{}, terminal.Plain.Of("bug "), terminal.Cyan.Of(v.ID), terminal.Dim.Of(" · "),
		stateStyle(v.State).Of(string(v.State)), terminal.Dim.Of(" · "), terminal.Plain.Of(v.Reason))
}

func (b *bugDesk) printVerdict(d *service.Detail) {
	r := d.Report
	b.out.Wrap(terminal.Span{}, terminal.Bold.Of(d.Title))
	if d.Issue != "" {
		b.out.Line(terminal.Dim.Of(d.Issue))
	}
	b.out.Line()
	b.printStanding(d.Verdict)
	b.out.Line()

	hits := count(r.Hits, "run")
	if r.Runs > 0 {
		hits = fmt.Sprintf("%d of its jobs' %s", r.Hits, count(r.Runs, "run"))
	}
	facts := []string{fmt.Sprintf("It hit %s since %s, which counts as %s.", hits, moment(r.From), count(d.Independent, "independent run"))}
	if !r.First.IsZero() {
		facts = append(facts, fmt.Sprintf("First seen %s, last seen %s.", moment(r.First), moment(r.Latest)))
	}
	if r.Sampled > 0 {
		facts = append(facts, fmt.Sprintf("It shows in %d of the %s sampled.", r.InPassing, count(r.Sampled, "passing run")))
	}
	facts = append(facts, r.Findings...)
	if r.Onset != nil {
		facts = append(facts, fmt.Sprintf("Last good commit %.12s, first bad commit %.12s. %s", r.Onset.LastGood, r.Onset.FirstBad, r.Onset.CompareURL))
	}
	facts = append(facts, r.Owner)
	if d.State == bugstate.Filed {
		facts = append(facts, r.Closing)
	}
	for _, fact := range facts {
		if fact != "" {
			b.out.Wrap(terminal.Dim.Of("  - "), terminal.Plain.Of(fact))
		}
	}
}

func (b *bugDesk) printEvidence(r *model.Report) {
	if sample := r.Sample.Failure; sample.Excerpt+sample.Message != "" {
		b.heading("Excerpt")
		b.printExcerpt("", cmp.Or(sample.Excerpt, sample.Message))
	}
	table := func(heading string, columns []terminal.Column, rows [][]terminal.Span) {
		if len(rows) > 0 {
			b.heading(heading)
			b.out.Table(columns, rows)
		}
	}
	plain := terminal.Plain.Of

	var jobs, recent, signatures, related [][]terminal.Span
	for _, j := range r.Jobs {
		hits := strconv.Itoa(j.Hits)
		if j.Runs > 0 {
			hits += " of " + strconv.Itoa(j.Runs)
		}
		jobs = append(jobs, []terminal.Span{plain(hits), plain(cmp.Or(j.Job, "-")), plain(j.Branch)})
	}
	table("Jobs", []terminal.Column{{Head: "RUNS HIT", Right: true}, {Head: "JOB", Shrinks: true}, {Head: "BRANCH"}}, jobs)

	for _, s := range r.Recent {
		recent = append(recent, []terminal.Span{plain(moment(s.Run.Started)), plain(cmp.Or(s.Run.URL, s.File, s.Run.Name))})
	}
	table("Latest runs", []terminal.Column{{Head: "STARTED"}, {Head: "RUN"}}, recent)

	variants := r.Variants
	if len(variants) == 0 && r.Sample.Failure.Signature != "" {
		variants = []model.Variant{{Signature: r.Sample.Failure.Signature, Message: r.Masked, Hits: r.Hits}}
	}
	for _, v := range variants {
		signatures = append(signatures, []terminal.Span{terminal.Cyan.Of(v.Signature), plain(strconv.Itoa(v.Hits)), plain(v.Message)})
	}
	table("Signatures", []terminal.Column{{Head: "SIGNATURE"}, {Head: "RUNS", Right: true}, {Head: "CAUSE", Shrinks: true}}, signatures)

	for _, other := range slices.Concat(r.Folded, r.Related) {
		related = append(related, []terminal.Span{terminal.Cyan.Of(other.Bug), plain(other.Title), terminal.Dim.Of(other.Why)})
	}
	table("Related bugs", []terminal.Column{{Head: "BUG"}, {Head: "TITLE", Shrinks: true}, {Head: "WHY", Shrinks: true}}, related)
}

func (b *bugDesk) printHistory(d *service.Detail) {
	type event struct {
		at   time.Time
		text string
	}
	var events []event
	for _, w := range d.Writes {
		if w.Type != model.Update { // the figures change with every hit
			events = append(events, event{w.At, "dejabug " + actionWords[w.Type].done + ": " + w.Reason})
		}
	}
	for _, decision := range d.Decisions {
		events = append(events, event{decision.At, fmt.Sprintf("%s %s (decision %d)", decision.Author, describe(decision), decision.ID)})
		if !decision.UndoneAt.IsZero() {
			events = append(events, event{decision.UndoneAt, fmt.Sprintf("%s undid decision %d", decision.UndoneBy, decision.ID)})
		}
	}
	if len(events) == 0 {
		return
	}
	slices.SortStableFunc(events, func(x, y event) int { return x.at.Compare(y.at) })
	b.heading("History")
	for i, e := range events {
		switch skipped := len(events) - mostEvents; {
		case i == 0, i > skipped:
			b.out.Wrap(terminal.Dim.Of(moment(e.at)+"  "), terminal.Plain.Of(e.text))
		case i == 1:
			b.hintf("… %d more, which --json lists", skipped)
		}
	}
}
