package present

import (
	"fmt"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
)

// Summary returns what a bug's runs show, as sentences. Independent is how many of its hits count towards the threshold.
func Summary(r *model.Report, independent int) []string {
	facts := []string{fmt.Sprintf("It hit %s since %s, which counts as %s.",
		humanize.Rate(r.Hits, r.Runs), humanize.Date(r.From), humanize.Count(independent, "independent run"))}
	if !r.First.IsZero() {
		facts = append(facts, fmt.Sprintf("First seen %s, last seen %s.", humanize.Date(r.First), humanize.Date(r.Latest)))
	}
	if cost := Cost(r.Cost); cost != "" {
		facts = append(facts, cost)
	}
	if r.Sampled > 0 {
		facts = append(facts, fmt.Sprintf("It shows in %d of the %s sampled.", r.InPassing, humanize.Count(r.Sampled, "passing run")))
	}
	if len(r.Accounting) > 1 || independent < r.Hits {
		facts = append(facts, r.Accounting...)
	}
	return append(facts, r.Findings...)
}

// CommitRange names the commits between which a bug began.
func CommitRange(o *model.Onset) model.Line {
	commit := func(id string) model.Span { return Code(fmt.Sprintf("%.12s", id)) }
	return Line("Last good commit ", commit(o.LastGood), ", first bad commit ", commit(o.FirstBad), ".")
}

// Cost says what failures have cost, in a sentence that is empty where nothing is known.
func Cost(c model.Cost) string {
	took, blocked := "took "+humanize.Span(c.Time())+" of CI time", "blocked "+humanize.Count(c.Blocked, "pull request")
	switch {
	case c.Seconds > 0 && c.Blocked > 0:
		return "The failed runs " + took + ", and " + blocked + "."
	case c.Seconds > 0:
		return "The failed runs " + took + "."
	case c.Blocked > 0:
		return "The failed runs " + blocked + "."
	}
	return ""
}

// SharedRuns says why a bug is listed in the issue of one with so many runs: for some of those, or else for a storm's.
func SharedRuns(shared, of, inStorm int) string {
	if shared == 0 {
		return "in " + runs(inStorm) + " of the same storm"
	}
	return fmt.Sprintf("in %d of these %s", shared, runs(of))
}

// Similar says why a bug with this issue, which may be nil, is listed as related.
func Similar(issue *model.Tracked) string {
	switch {
	case issue == nil:
		return "similar text; not filed"
	case issue.Closed:
		return "similar text; closed"
	}
	return "similar text; filed"
}
