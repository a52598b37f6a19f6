package evidence

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/outage"
)

// markOutages leaves the hits of each outage to its representative.
func (a *assessment) markOutages() {
	var suspects []outage.Suspect
	for i := range a.bugs {
		b := &a.bugs[i]
		if hits := b.WithoutNoise(b.All.From(a.window.From.Add(-outage.Lookback))).Without(a.isSecondary); len(hits) > 0 {
			suspects = append(suspects, outage.Suspect{Bug: b.Bug, Hits: hits})
		}
	}
	for _, o := range outage.Find(a.window, suspects, a.Policy.StormSize, a.Faults) {
		representative := a.representative(o)
		for _, member := range o.Members {
			b := &a.bugs[member.Bug.Index]
			switch {
			case representative == nil || len(member.Hits.From(a.window.From)) == 0 && b != representative:
			case b == representative:
				b.Represents = o
			default:
				b.Outage, b.OutageBug = o, representative
				b.mark(InOutage, member.Hits.Has)
			}
		}
	}
}

// representative picks the bug that is filed for an outage: one that has had few
// hits outside it, best one with an issue, else the one in most of its runs. A muted bug stands for nothing.
func (a *assessment) representative(o *outage.Outage) *Bug {
	type candidate struct {
		*Bug
		confined bool
		runs     int
	}
	var candidates []candidate
	for _, m := range o.Members {
		if b := &a.bugs[m.Bug.Index]; b.canExplain() {
			outside := b.Marked(Counts).From(o.Runs.First().Started.Add(-history.Day * 2)).Without(m.Hits.Has)
			candidates = append(candidates, candidate{b, outside.Independent() < max(a.Policy.Threshold, len(m.Hits)/2), m.Hits.Independent()})
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(x, y candidate) int {
		return cmp.Or(order.FirstIf(x.confined, y.confined), order.FirstIf(x.isFiled(), y.isFiled()), cmp.Compare(y.runs, x.runs),
			cmp.Compare(y.CauseRank(), x.CauseRank()), identity.Compare(x.Bug.Bug, y.Bug.Bug))
	}).Bug
}

// Evidence returns the hits that are held against the threshold: those that count, or the runs of its outage if they are more.
func (b *Bug) Evidence(w *history.Window) history.Hits {
	if o := b.Represents; o != nil && o.Pooled && o.Runs.From(w.From).Independent() > b.Counted.Independent() {
		return o.Runs.From(w.From)
	}
	return b.Counted
}
