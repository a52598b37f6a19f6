package evidence

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// A parent must be in this share of its child's runs, and the child in this share of the parent's on the child's jobs.
const ofChildRuns, ofParentRuns = 0.9, 0.75

// markShared gives a parent to each bug that began together with a better one
// and has stayed with it, and marks the runs that the two have in common.
func (a *assessment) markShared() {
	var candidates []*Bug
	for i := range a.bugs {
		if b := &a.bugs[i]; len(b.Counted) > 1 {
			candidates = append(candidates, b)
		}
	}
	slices.SortFunc(candidates, func(x, y *Bug) int {
		if c := cmp.Or(order.FirstIf(x.isFiled(), y.isFiled()), cmp.Compare(len(y.Counted), len(x.Counted))); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(y.CauseRank(), x.CauseRank()), identity.Compare(x.Bug, y.Bug))
	})
	begunIn := map[*history.Run][]*Bug{}
	for _, b := range candidates {
		if !b.isFiled() && b.Represents == nil {
			first := a.currentHits(b).First()
			begunIn[first] = append(begunIn[first], b)
		}
	}
	for _, parent := range candidates {
		if parent.Parent != nil || !parent.canExplain() || !parent.isFiled() && !a.Crosses(parent) {
			continue
		}
		// It began on each job in its first run there.
		for first := range a.currentHits(parent).FirstOfEachJob() {
			if begun := begunIn[first]; len(begun) > 0 {
				a.addChildren(parent, first, begun)
			}
		}
	}
}

// addChildren gives the parent those of the bugs that began in the run first and have stayed with it.
func (a *assessment) addChildren(parent *Bug, first *history.Run, begun []*Bug) {
	var children []*Bug
	for _, b := range begun {
		if b != parent && b.Parent == nil && len(b.Children) == 0 && staysWith(b, parent) {
			children = append(children, b)
		}
	}
	// Bugs that the job was never seen without may be old and unrelated. Two cases need no such run: StormSize
	// bugs at once, and a parent whose issue is older than the runs on record, so that the run may have been pruned.
	filedEarlier := parent.Issue != nil && parent.Issue.Created.Before(first.Started)
	for _, b := range children {
		if filedEarlier || len(children)+1 >= a.Policy.StormSize || a.seenWithout(b, parent, first) {
			b.setParent(parent)
			b.mark(Shared, parent.InWindow.Has)
			a.count(b)
		}
	}
}

// currentHits returns the bug's hits since it was last absent for a whole window.
func (a *assessment) currentHits(b *Bug) history.Hits {
	hits := b.All.Newest(1)
	for {
		more := b.All.From(hits.First().Started.Add(-a.window.Length))
		if len(more) == len(hits) {
			return hits
		}
		hits = more
	}
}

// seenWithout reports whether the job on which two bugs began had an earlier run that could have shown them.
// For bugs with exactly the same runs, two clean runs between their hits are enough too.
func (a *assessment) seenWithout(b, parent *Bug, first *history.Run) bool {
	clean := func(r *history.Run) bool {
		return r.Series.Job == first.Series.Job && !r.MatchOnly && r.CouldShow(b.Anchor.Example.Kind) && !b.All.Has(&history.Hit{Run: r})
	}
	if slices.ContainsFunc(a.window.Runs[:min(first.Index, b.All.Last().Index)], clean) {
		return true
	}
	if !slices.EqualFunc(b.All, parent.All, func(x, y *history.Hit) bool { return x.Run == y.Run }) {
		return false
	}
	between := a.window.Runs[first.Index:b.All.Last().Index]
	at := slices.IndexFunc(between, clean)
	return at >= 0 && slices.ContainsFunc(between[at+1:], clean)
}

// staysWith must hold both ways, or one test that is always red would hide all others.
func staysWith(child, parent *Bug) bool {
	own := child.InWindow
	both := float64(len(own))
	// Newest first, to stop early: the two began in the same run, so they are likelier to differ in the later ones.
	for _, h := range slices.Backward(own) {
		if !parent.InWindow.Has(h) {
			if both--; both < ofChildRuns*float64(len(own)) {
				return false
			}
		}
	}
	jobs := own.ByJob()
	meanwhile := parent.InWindow.Until(own.Last().Started).Without(func(h *history.Hit) bool {
		return !h.Run.MatchOnly && jobs[h.Run.Series.Job] == 0
	})
	return both >= ofParentRuns*float64(len(meanwhile))
}
