package service

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/lifecycle"
)

// A Pull says what fails on a pull request, going by the latest run of each of its jobs.
type Pull struct {
	// Jobs counts the jobs that have run on it. Failed holds the runs among their latest that failed, oldest first.
	Jobs   int
	Failed []model.Run
	// Known holds the bugs that have an issue or also occur elsewhere, and New the others. The likeliest causes come first.
	Known, New []PullFailure
	// Unexplained holds the failed runs in which no cause was found.
	Unexplained []model.Run
}

// A PullFailure is a bug in a pull request's runs.
type PullFailure struct {
	Bug string
	// Title is drawn from the failure as it is on the pull request.
	Title string
	// Issue is nil for a bug that has none.
	Issue *model.Tracked
	// In holds the pull request's runs that it hit.
	In []model.Run
	// Hits counts the window's runs that it hit, out of Runs, which is 0 where there is no denominator.
	Hits, Runs int
	// Elsewhere counts its hits on record that are not on this pull request.
	Elsewhere int

	rank int
}

// Pulls returns the pull requests that have run since a time and have failed in
// the window, the latest first. ours picks the runs of one repository.
func (q Bugs) Pulls(ours func(*model.Run) bool, since time.Time) []string {
	var recent []string
	listed, failed := map[string]bool{}, map[string]bool{}
	for _, r := range slices.Backward(q.window().Runs.After(q.window().From)) {
		if r.Change == "" || !ours(&r.Run) {
			continue
		}
		failed[r.Change] = failed[r.Change] || r.Result == model.Failed
		if !listed[r.Change] && !r.Started.Before(since) {
			recent, listed[r.Change] = append(recent, r.Change), true
		}
	}
	return slices.DeleteFunc(recent, func(change string) bool { return !failed[change] })
}

// Pull sorts a pull request's failures into known and new. ours picks the runs of its repository.
func (q Bugs) Pull(ours func(*model.Run) bool, change string) Pull {
	onPull := func(r *history.Run) bool { return r.Change == change && ours(&r.Run) }
	latest := map[history.Job]*history.Run{}
	for _, r := range q.window().Runs {
		if onPull(r) {
			latest[r.Series.Job] = r
		}
	}
	pull := Pull{Jobs: len(latest)}
	found := map[*lifecycle.Bug]*PullFailure{}
	for _, r := range slices.SortedFunc(maps.Values(latest), func(a, b *history.Run) int { return cmp.Compare(a.Index, b.Index) }) {
		if r.Result != model.Failed {
			continue
		}
		pull.Failed = append(pull.Failed, r.Run)
		explained := map[*lifecycle.Bug]bool{}
		for _, h := range r.Hits {
			b := q.plan.BugWith(h.Signature)
			// Neither noise nor a test that passed on its retry made the run fail.
			if b == nil || b.AllNoise != nil || h.Flaky {
				continue
			}
			if found[b] == nil {
				found[b] = q.pullFailure(b, h, onPull)
			}
			if f := found[b]; !explained[b] {
				f.In, explained[b] = append(f.In, r.Run), true
			}
			found[b].rank = min(found[b].rank, h.Rank)
		}
		if len(explained) == 0 {
			pull.Unexplained = append(pull.Unexplained, r.Run)
		}
	}
	for _, f := range slices.SortedFunc(maps.Values(found), func(a, b *PullFailure) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(len(b.In), len(a.In)), cmp.Compare(a.Bug, b.Bug))
	}) {
		if f.Issue != nil || f.Elsewhere > 0 {
			pull.Known = append(pull.Known, *f)
		} else {
			pull.New = append(pull.New, *f)
		}
	}
	return pull
}

func (q Bugs) pullFailure(b *lifecycle.Bug, h history.Hit, onPull func(*history.Run) bool) *PullFailure {
	f := &PullFailure{
		Bug: b.ID, Title: q.plan.Identity.Title(q.Example(h.Signature), []string{h.Subject}),
		Issue: b.Issue, Hits: len(b.InWindow), rank: h.Rank,
	}
	if b.State == bugstate.Folded {
		f.Issue = b.Parent.Issue
	}
	if f.Issue != nil && !f.Issue.Gone.IsZero() {
		f.Issue = nil
	}
	f.Runs = b.InWindow.Denominator(q.window().ByJob).Runs
	for _, other := range b.All {
		if !onPull(other.Run) {
			f.Elsewhere++
		}
	}
	return f
}
