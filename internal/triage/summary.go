package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

const (
	week = 7 * day
	// A summary lists this many bugs under a heading, and this many runs.
	summaryBugs = 10
	summaryRuns = 20
	// A rise is worth a lead's look sooner than a finding is worth stating in an issue.
	risingChance = 0.05
)

// A Summary is the week up to the plan's clock, for a triage lead.
type Summary struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Runs int       `json:"runs"`
	Coverage
	// Top holds the bugs that hit most runs, New those first seen this week, and
	// Rising those that hit a greater share of runs than in the week before.
	Top    []WeekBug `json:"top"`
	New    []WeekBug `json:"new"`
	Rising []WeekBug `json:"rising"`
	// MoreNew counts the new bugs that are not listed.
	MoreNew int `json:"more_new"`
	// Fixed holds the bugs whose issues were closed as fixed this week, and Held
	// all that wait for a cap, a tracker or an approval.
	Fixed []WeekBug `json:"fixed"`
	Held  []WeekBug `json:"held"`
	// Unexplained holds the newest of the failed runs that are not explained.
	Unexplained []model.Run `json:"unexplained"`
	Issues      Endings     `json:"issues"`
}

// Coverage says how much of what failed is understood.
type Coverage struct {
	Failed int `json:"failed_runs"`
	// Explained counts the failed runs with a bug that is not noise, and Tracked
	// those of them in which such a bug has an issue or shares one.
	Explained int `json:"explained_runs"`
	Tracked   int `json:"tracked_runs"`
	// Share is Explained out of Failed, from 0 to 1. It is 1 where nothing failed.
	Share float64 `json:"explained_share"`
}

// A WeekBug is a bug with its figures for the week.
type WeekBug struct {
	Verdict
	// ThisWeek and LastWeek count the runs that it hit.
	ThisWeek int `json:"this_week"`
	LastWeek int `json:"last_week"`
}

// Endings counts all issues that dejabug has filed, by what became of them.
type Endings struct {
	Filed int `json:"filed"`
	Open  int `json:"open"`
	// Fixed counts those closed as fixed, and Silent those of them that dejabug closed itself.
	Fixed     int `json:"fixed"`
	Silent    int `json:"closed_on_silence"`
	Duplicate int `json:"duplicate"`
	Rejected  int `json:"rejected"`
	Gone      int `json:"gone"`
}

// Summary sums up the week that ends at the plan's clock.
func (p *Plan) Summary() Summary {
	s := Summary{From: p.in.Now.Add(-week), To: p.in.Now, Coverage: Coverage{Share: 1}, Unexplained: []model.Run{}, Issues: p.endings()}
	for _, r := range slices.Backward(runsIn(p.in.History.runs, s.From, p.to())) {
		s.Runs++
		hits := make([]model.Hit, len(r.hits))
		for i := range r.hits {
			hits[i] = r.hits[i].Hit
		}
		if !p.Cover(&s.Coverage, model.RunHits{Run: r.Run, Hits: hits}) && len(s.Unexplained) < summaryRuns {
			s.Unexplained = append(s.Unexplained, r.Run)
		}
	}

	var top, fresh, rising, fixed, held []*bug
	for _, b := range p.ranked() {
		switch {
		case b.state == Held || b.state == Waiting:
			held = append(held, b)
		case b.state == Closed && isFixed(b.issue) && !b.issue.ClosedAt.Before(s.From):
			fixed = append(fixed, b)
		}
		// Muted bugs are nobody's news, and the bugs of an outage are told of by its lead.
		if len(b.hits) == 0 || b.state == Muted || b.state == Folded || len(hitsFrom(b.all, s.From)) == 0 {
			continue
		}
		top = append(top, b)
		if !b.all[0].run.Started.Before(s.From) {
			fresh = append(fresh, b)
		} else if p.risen(b, s.From) {
			rising = append(rising, b)
		}
	}
	s.Top, s.New, s.Rising = p.weekBugs(top, s.From, summaryBugs), p.weekBugs(fresh, s.From, summaryBugs), p.weekBugs(rising, s.From, summaryBugs)
	s.Fixed, s.Held = p.weekBugs(fixed, s.From, len(fixed)), p.weekBugs(held, s.From, len(held))
	s.MoreNew = len(fresh) - len(s.New)
	return s
}

// Cover adds a run of the plan's history to c. It returns false for a failed run that is not explained.
func (p *Plan) Cover(c *Coverage, r model.RunHits) bool {
	if r.Run.Result != model.Failed {
		return true
	}
	explained, tracked := false, false
	for _, h := range r.Hits {
		b := p.bySignature[h.Signature]
		if b == nil || b.isNoise(h.Kind, jobKey{r.Run.Source, r.Run.Job}) {
			continue
		}
		explained = true
		tracked = tracked || b.issue != nil || b.head != nil && b.head.issue != nil
	}
	c.Failed++
	if explained {
		c.Explained++
	}
	if tracked {
		c.Tracked++
	}
	c.Share = float64(c.Explained) / float64(c.Failed)
	return explained
}

// weeks splits a bug's hits into those since from, and those of the week before.
func weeks(b *bug, from time.Time) (this, last []*hit) {
	both := without(hitsFrom(b.all, from.Add(-week)), func(h *hit) bool { return b.isNoise(h.Kind, h.run.lane.jobKey) })
	this = hitsFrom(both, from)
	return this, both[:len(both)-len(this)]
}

// risen reports whether this week has more of the two weeks' hits than its share of their runs explains.
func (p *Plan) risen(b *bug, from time.Time) bool {
	this, last := weeks(b, from)
	both, late := 0, 0
	for l := range lanesOf(slices.Concat(last, this)) {
		both, late = both+len(runsIn(l.runs, from.Add(-week), p.to())), late+len(runsIn(l.runs, from, p.to()))
	}
	share := 0.5
	if both > 0 {
		share = float64(late) / float64(both)
	}
	return share > 0 && atLeast(independent(this), independent(this)+independent(last), share) < risingChance
}

// weekBugs lists the bugs that hit most runs since from.
func (p *Plan) weekBugs(bugs []*bug, from time.Time, limit int) []WeekBug {
	list := make([]WeekBug, len(bugs))
	for i, b := range bugs {
		this, last := weeks(b, from)
		list[i] = WeekBug{Verdict: Verdict{ID: b.id}, ThisWeek: len(this), LastWeek: len(last)}
	}
	slices.SortStableFunc(list, func(a, b WeekBug) int { return cmp.Compare(b.ThisWeek, a.ThisWeek) })
	list = list[:min(len(list), limit)]
	for i := range list {
		list[i].Verdict = p.Verdict(list[i].ID)
	}
	return list
}

func isFixed(issue *model.Tracked) bool {
	return issue != nil && issue.Closed && issue.Reason != model.Duplicate && issue.Reason != model.NotPlanned
}

func (p *Plan) endings() Endings {
	var e Endings
	for _, issue := range p.sortedIssues() {
		e.Filed++
		switch {
		case !issue.Gone.IsZero():
			e.Gone++
		case !issue.Closed:
			e.Open++
		case issue.Reason == model.Duplicate:
			e.Duplicate++
		case issue.Reason == model.NotPlanned:
			e.Rejected++
		default:
			e.Fixed++
			if lastReceiptIs(issue, quietKey) {
				e.Silent++
			}
		}
	}
	return e
}
