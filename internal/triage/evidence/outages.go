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
	inOutage := map[*history.Run]bool{}
	outages := outage.Find(a.window, suspects, a.Policy.StormSize, a.Faults)
	for _, o := range outages {
		for _, h := range o.Runs {
			inOutage[h.Run] = true
		}
	}
	for _, o := range outages {
		representative := a.representative(o, inOutage)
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

// representative picks the bug that is filed for an outage: a new one with few
// hits outside outages, best one with an issue, else the one in most of its runs. A muted bug stands for nothing.
func (a *assessment) representative(o *outage.Outage, inOutage map[*history.Run]bool) *Bug {
	type candidate struct {
		*Bug
		confined bool
		runs     int
	}
	var candidates []candidate
	for _, m := range o.Members {
		if b := &a.bugs[m.Bug.Index]; b.canExplain() {
			outside := b.Marked(Counts).Without(func(h *history.Hit) bool { return inOutage[h.Run] })
			isNew := len(outside.Until(o.Runs.First().Started.Add(-history.Day))) == 0
			confined := isNew && outside.Independent() < max(a.Policy.Threshold, len(m.Hits)/4)
			candidates = append(candidates, candidate{b, confined, m.Hits.Independent()})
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
