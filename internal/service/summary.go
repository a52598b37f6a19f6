package service

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/stats"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/lifecycle"
)

const (
	day  = history.Day
	week = 7 * day
	// A summary lists this many bugs under a heading, and this many runs.
	summaryBugs = 10
	summaryRuns = 20
	// A rise is significant at this level, which is looser than that of an issue's findings.
	risingLevel = 0.05
)

// A Summary is the week up to the plan's clock, for a triage lead.
type Summary struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Runs int       `json:"runs"`
	// Searched counts those of the runs that a search found. With any, the runs are no denominator.
	Searched int `json:"searched_runs"`
	Coverage
	model.Cost
	// Top holds the bugs that hit most runs, New those first seen this week, and
	// Rising those that hit a greater share of runs than in the week before.
	Top    []WeekBug `json:"top"`
	New    []WeekBug `json:"new"`
	Rising []WeekBug `json:"rising"`
	// Costly holds those whose failed runs took most CI time.
	Costly []WeekBug `json:"costly"`
	// These count the bugs that are not listed.
	MoreTop    int          `json:"more_top"`
	MoreNew    int          `json:"more_new"`
	MoreRising int          `json:"more_rising"`
	MoreCostly int          `json:"more_costly"`
	Outages    []WeekOutage `json:"outages"`
	// Fixed holds the bugs whose issues people closed as fixed this week, Silent those that dejabug
	// closed since they had stopped, and Held all that wait for a cap, a tracker or an approval.
	Fixed  []WeekBug `json:"fixed"`
	Silent []WeekBug `json:"closed_on_silence"`
	Held   []WeekBug `json:"held"`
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
	// Excused counts the failed runs that the gate let pass.
	Excused int `json:"excused_runs"`
	// Share is Explained out of Failed, from 0 to 1. It is 1 where nothing failed.
	Share float64 `json:"explained_share"`
}

// A WeekBug is a bug with its figures for the week.
type WeekBug struct {
	Verdict
	// ThisWeek and LastWeek count the runs that it hit.
	ThisWeek int        `json:"this_week"`
	LastWeek int        `json:"last_week"`
	WeekCost model.Cost `json:"week_cost"`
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
func (q Bugs) Summary() Summary { return q.summary(q.ranked(), summaryBugs, summaryRuns) }

// WholeSummary is [Bugs.Summary] with no list cut.
func (q Bugs) WholeSummary() Summary { return q.summary(q.ranked(), math.MaxInt, math.MaxInt) }

// summary lists only the given bugs, which are ranked.
func (q Bugs) summary(bugs []*lifecycle.Bug, maxBugs, maxRuns int) Summary {
	now := q.window().Now
	s := Summary{From: now.Add(-week), To: now, Coverage: Coverage{Share: 1}, Unexplained: []model.Run{}, Issues: q.endings()}
	runs := q.window().Runs.Between(s.From, q.window().To)
	s.Runs, s.Cost, s.Outages = len(runs), runs.Cost(), q.OutagesSince(s.From)
	for _, r := range slices.Backward(runs) {
		if r.MatchOnly {
			s.Searched++
		}
		hits := make([]model.Hit, len(r.Hits))
		for i := range r.Hits {
			hits[i] = *r.Hits[i].Hit
		}
		if !q.Cover(&s.Coverage, model.RunHits{Run: r.Run, Hits: hits}) && len(s.Unexplained) < maxRuns {
			s.Unexplained = append(s.Unexplained, r.Run)
		}
	}

	var top, fresh, rising, costly, fixed, silent, held []WeekBug
	for _, b := range bugs {
		this, last := weeks(b, s.From)
		w := WeekBug{Verdict: Verdict{ID: b.ID}, ThisWeek: len(this), LastWeek: len(last), WeekCost: this.Cost()}
		switch closed := b.State == bugstate.Closed && isClosedAsFixed(b.Issue) && !b.Issue.ClosedAt.Before(s.From); {
		case b.State == bugstate.Held || b.State == bugstate.Waiting:
			held = append(held, w)
		case closed && identity.LastCommentIs(b.Issue, identity.ClosingComment):
			silent = append(silent, w)
		case closed:
			fixed = append(fixed, w)
		}
		// Nobody wants to hear of a muted bug, and an outage's row stands for its bugs that have no issue.
		if len(b.Counted) == 0 && b.Issue == nil || b.State == bugstate.Muted || b.State == bugstate.Folded || len(this) == 0 {
			continue
		}
		if top = append(top, w); w.WeekCost.Seconds > 0 {
			costly = append(costly, w)
		}
		if !b.All.First().Started.Before(s.From) {
			fresh = append(fresh, w)
		} else if q.risen(b, s.From) {
			rising = append(rising, w)
		}
	}
	byRuns := func(a, b WeekBug) int { return cmp.Compare(b.ThisWeek, a.ThisWeek) }
	s.Top, s.MoreTop = q.weekBugs(top, byRuns, maxBugs)
	s.New, s.MoreNew = q.weekBugs(fresh, byRuns, maxBugs)
	s.Rising, s.MoreRising = q.weekBugs(rising, byRuns, maxBugs)
	s.Costly, s.MoreCostly = q.weekBugs(costly, func(a, b WeekBug) int { return cmp.Compare(b.WeekCost.Seconds, a.WeekCost.Seconds) }, maxBugs)
	s.Fixed, _ = q.weekBugs(fixed, byRuns, len(fixed))
	s.Silent, _ = q.weekBugs(silent, byRuns, len(silent))
	s.Held, _ = q.weekBugs(held, byRuns, len(held))
	return s
}

// Cover adds a run of the plan's history to c. It returns false for a failed run that is not explained.
func (q Bugs) Cover(c *Coverage, r model.RunHits) bool {
	if r.Run.Result != model.Failed {
		return true
	}
	explained, tracked := false, false
	for _, h := range r.Hits {
		b := q.plan.BugWith(h.Signature)
		if b == nil || b.IsNoise(h.Kind, history.Job{Source: r.Run.Source, Name: r.Run.Job}) {
			continue
		}
		explained = true
		tracked = tracked || b.Issue != nil || b.Parent != nil && b.Parent.Issue != nil
	}
	c.Failed++
	if explained {
		c.Explained++
	}
	if tracked {
		c.Tracked++
	}
	if r.Run.Excused {
		c.Excused++
	}
	c.Share = float64(c.Explained) / float64(c.Failed)
	return explained
}

// weeks splits a bug's hits into those since from, and those of the week before.
func weeks(b *lifecycle.Bug, from time.Time) (this, last history.Hits) {
	both := b.WithoutNoise(b.All.From(from.Add(-week)))
	this = both.From(from)
	return this, both[:len(both)-len(this)]
}

// risen reports whether this week has more of the two weeks' hits than its share of their runs explains.
func (q Bugs) risen(b *lifecycle.Bug, from time.Time) bool {
	this, last := weeks(b, from)
	hits, to := slices.Concat(last, this), q.window().To
	both, late := hits.SeriesRuns(from.Add(-week), to), hits.SeriesRuns(from, to)
	share := 0.5
	if both > 0 {
		share = float64(late) / float64(both)
	}
	return share > 0 && stats.BinomialTail(this.Independent(), this.Independent()+last.Independent(), share) < risingLevel
}

// weekBugs returns the first of the bugs in an order, with their verdicts, and how many more there are.
func (q Bugs) weekBugs(bugs []WeekBug, compare func(a, b WeekBug) int, limit int) (list []WeekBug, more int) {
	slices.SortStableFunc(bugs, compare)
	list = append([]WeekBug{}, bugs[:min(len(bugs), limit)]...)
	for i := range list {
		list[i].Verdict = q.Verdict(list[i].ID)
	}
	return list, len(bugs) - len(list)
}

func isClosedAsFixed(issue *model.Tracked) bool {
	return issue != nil && issue.Closed && issue.Reason != model.Duplicate && issue.Reason != model.NotPlanned
}

func (q Bugs) endings() Endings {
	var e Endings
	for _, issue := range q.plan.Identity.Issues.Own {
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
			if identity.LastCommentIs(issue, identity.ClosingComment) {
				e.Silent++
			}
		}
	}
	return e
}
