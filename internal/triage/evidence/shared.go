package evidence

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// Two bugs share an issue while each is in this share of the other's runs.
const minOverlap = 0.8

// markShared gives a parent to each bug that nearly always comes with a better
// one, and marks the runs that the two have in common. Bugs are compared only
// within their runs, which outside outages hold few each.
func markShared(bugs []Bug) {
	// hits is not updated as marks are set, so that filing one bug never sets another free.
	hits, inRun := make([]history.Hits, len(bugs)), map[*history.Run][]*Bug{}
	var candidates []*Bug
	for i := range bugs {
		if hits[i] = bugs[i].Marked(Counts); len(hits[i]) > 1 {
			candidates = append(candidates, &bugs[i])
			for _, h := range hits[i] {
				inRun[h.Run] = append(inRun[h.Run], &bugs[i])
			}
		}
	}
	filed := func(b *Bug) bool { return b.Issue != nil || b.PendingCreate != nil }
	slices.SortFunc(candidates, func(a, b *Bug) int {
		return cmp.Or(order.FirstIf(filed(a), filed(b)), cmp.Compare(b.CauseRank(), a.CauseRank()),
			cmp.Compare(len(hits[b.Index]), len(hits[a.Index])), identity.Compare(a.Bug, b.Bug))
	})
	done, common := make([]bool, len(bugs)), map[*Bug]int{}
	for _, parent := range candidates {
		done[parent.Index] = true
		clear(common)
		for _, h := range hits[parent.Index] {
			for _, b := range inRun[h.Run] {
				if !done[b.Index] && !filed(b) {
					common[b]++
				}
			}
		}
		for b, n := range common {
			if float64(n) >= minOverlap*float64(max(len(hits[b.Index]), len(hits[parent.Index]))) {
				b.setParent(cmp.Or(parent.Parent, parent))
				b.mark(Shared, hits[parent.Index].Has)
			}
		}
	}
	// A bug that is mostly an outage's is listed in the issue of the outage's representative.
	for i := range bugs {
		if b := &bugs[i]; b.Outage != nil && b.Issue == nil && len(b.Marked(InOutage)) > len(b.Marked(Counts)) {
			b.setParent(&bugs[b.Outage.Representative.Index])
		}
	}
}

// setParent keeps the first parent that a bug is given.
func (b *Bug) setParent(parent *Bug) {
	if b.Parent == nil {
		b.Parent, parent.Children = parent, append(parent.Children, b)
	}
}
