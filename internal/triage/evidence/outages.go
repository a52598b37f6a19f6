package evidence

import (
	"cmp"

	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/outage"
)

// markOutages leaves the hits of each outage to its representative.
func (a *assessment) markOutages() {
	suspects := make([]outage.Suspect, 0, len(a.bugs))
	for i := range a.bugs {
		b := &a.bugs[i]
		hits := b.WithoutNoise(b.All.From(a.window.From.Add(-outage.Lookback)))
		if b.mayBeSecondary() {
			hits = hits.Without(a.isSecondary)
		}
		if len(hits) > 0 {
			suspects = append(suspects, outage.Suspect{Bug: b.Bug, Hits: hits})
		}
	}
	outages, inOutage := a.Outages.Find(a.window, suspects), map[*history.Run]bool{}
	for _, o := range outages {
		for _, h := range o.Runs {
			inOutage[h.Run] = true
		}
	}
	outside := map[*identity.Bug]history.Hits{}
	for _, o := range outages {
		for _, m := range o.Members {
			if _, ok := outside[m.Bug]; !ok {
				outside[m.Bug] = a.bugs[m.Bug.Index].Marked(Counts).Without(func(h *history.Hit) bool { return inOutage[h.Run] })
			}
		}
	}
	for _, o := range outages {
		representative := a.representative(o, outside)
		for _, member := range o.Members {
			switch b, hits := &a.bugs[member.Bug.Index], member.Hits.From(a.window.From); {
			case b == representative:
				b.Represents, b.Represented = o, append(b.Represented, o)
			case representative != nil && len(hits) > 0:
				// For a bug that has shown itself outside outages too, each counts as one run.
				if outside[b.Bug].Independent() > 1 {
					hits = hits[1:]
				}
				b.Outage, b.OutageBug = o, representative
				b.mark(InOutage, hits.Has)
			}
		}
	}
}

// representative picks the bug that is filed for an outage: first a new one with few hits outside
// outages, then one with an issue, then the one in most of its runs. A muted bug is never picked.
func (a *assessment) representative(o *outage.Outage, outside map[*identity.Bug]history.Hits) (best *Bug) {
	bestConfined, bestRuns := false, 0
	for _, m := range o.Members {
		b, runs := &a.bugs[m.Bug.Index], m.Hits.Independent()
		others := outside[b.Bug]
		isNew := len(others.Until(o.Runs.First().Started.Add(-history.Day))) == 0
		confined := isNew && others.Independent() < max(a.Policy.Threshold, len(m.Hits)/4)
		if b.canExplain() && (best == nil || cmp.Or(order.FirstIf(confined, bestConfined), order.FirstIf(b.isFiled(), best.isFiled()),
			cmp.Compare(bestRuns, runs), cmp.Compare(best.CauseRank(), b.CauseRank()), identity.Compare(b.Bug, best.Bug)) < 0) {
			best, bestConfined, bestRuns = b, confined, runs
		}
	}
	return best
}
