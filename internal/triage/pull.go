package triage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// A Pull says what fails on a pull request, going by the latest run of each of its jobs.
type Pull struct {
	// Jobs counts the jobs that have run on it. Failed holds the runs among their latest that failed, oldest first.
	Jobs   int
	Failed []model.Run
	// Known holds the bugs that have an issue or also strike elsewhere, and New the others. The likeliest causes come first.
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
func (p *Plan) Pulls(ours func(*model.Run) bool, since time.Time) []string {
	var recent []string
	listed, failed := map[string]bool{}, map[string]bool{}
	for _, r := range slices.Backward(runsAfter(p.in.History.runs, p.from)) {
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
func (p *Plan) Pull(ours func(*model.Run) bool, change string) Pull {
	onPull := func(r *run) bool { return r.Change == change && ours(&r.Run) }
	latest := map[jobKey]*run{}
	for _, r := range p.in.History.runs {
		if onPull(r) {
			latest[r.lane.jobKey] = r
		}
	}
	pull := Pull{Jobs: len(latest)}
	found := map[*bug]*PullFailure{}
	for _, r := range slices.SortedFunc(maps.Values(latest), func(a, b *run) int { return compareRuns(&a.Run, &b.Run) }) {
		if r.Result != model.Failed {
			continue
		}
		pull.Failed = append(pull.Failed, r.Run)
		explained := map[*bug]bool{}
		for _, h := range r.hits {
			b := p.bySignature[h.Signature]
			// Neither noise nor a test that passed on its retry made the run fail.
			if b == nil || b.noise != "" || h.Flaky {
				continue
			}
			if found[b] == nil {
				found[b] = p.pullFailure(b, h, onPull)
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

func (p *Plan) pullFailure(b *bug, h hit, onPull func(*run) bool) *PullFailure {
	f := &PullFailure{
		Bug: b.id, Title: title(p.wordTitle, p.in.History.signatures[h.Signature].Example, []string{h.Subject}),
		Issue: b.issue, Hits: len(b.seen), rank: h.Rank,
	}
	if b.state == Folded {
		f.Issue = b.head.issue
	}
	if f.Issue != nil && !f.Issue.Gone.IsZero() {
		f.Issue = nil
	}
	_, f.Runs, _ = p.rate(b.seen)
	for _, other := range b.all {
		if !onPull(other.run) {
			f.Elsewhere++
		}
	}
	return f
}
