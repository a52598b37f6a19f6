package outage

import (
	"slices"

	"github.com/dejabug/dejabug/internal/triage/history"
)

// A job's usual number of failures is known once it has run for so long.
const usualAfter = 4 * history.Day

// findMassFailures finds the runs with size more bugs than their job usually has.
// Such a run continues an earlier mass failure that has a quarter of its bugs, or that began within maxGap.
func findMassFailures(w *history.Window, byRun [][]*hit, size int) (outages []*Outage) {
	usual := map[*history.Series]int{}
	for _, own := range byRun {
		if len(own) == 0 || len(own) < size {
			continue
		}
		run := own[0].Run
		if _, ok := usual[run.Series]; !ok {
			usual[run.Series] = medianFailures(w, run.Series)
		}
		if own = slices.DeleteFunc(slices.Clone(own), func(h *hit) bool { return h.in != nil }); len(own) < size+usual[run.Series] {
			continue
		}
		var e *Outage
		shared := map[*Outage]int{}
		for _, h := range own {
			if earlier := h.bug.mass; earlier != nil {
				if shared[earlier]++; 4*shared[earlier] >= len(own) && shared[earlier] > shared[e] {
					e = earlier
				}
			}
		}
		if last := len(outages) - 1; e == nil && last >= 0 && run.Started.Sub(outages[last].hits[0].Run.Started) <= maxGap {
			e = outages[last]
		} else if e == nil {
			e = &Outage{}
			outages = append(outages, e)
		}
		for _, h := range own {
			h.bug.mass, h.in, e.hits = e, e, append(e.hits, h)
		}
	}
	return outages
}

// medianFailures returns how many tests fail in a usual run of the job, or 0 where that is not known yet.
func medianFailures(w *history.Window, s *history.Series) int {
	runs := s.Runs.Between(w.From.Add(-Lookback), w.To)
	if len(runs) == 0 || runs[len(runs)-1].Started.Sub(runs[0].Started) < usualAfter {
		return 0
	}
	counts := make([]int, len(runs))
	for i, r := range runs {
		counts[i] = r.Tests
	}
	slices.Sort(counts)
	return counts[(len(counts)-1)/2]
}
