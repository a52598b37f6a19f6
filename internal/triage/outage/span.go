package outage

import (
	"encoding/binary"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/dejabug/dejabug/internal/timeparse"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// minNewBugs is how many new bugs, each in another set of runs, make an outage. Fewer are taken for regressions.
const minNewBugs = 4

// An episode is a bug's hits in its first maxLength as a new bug.
type episode struct {
	onset time.Time
	hits  history.Hits
}

// findSpans finds the spans of time in which several new bugs each hit two
// independent runs within maxGap, on jobs that usually pass.
func findSpans(w *history.Window, suspects []Suspect, hits []*hit) (outages []*Outage) {
	episodes := repeatedEpisodes(suspects, firstOnset(w))
	for len(episodes) > 0 {
		start := episodes[0].onset
		ends, early := lastHits(episodes)
		if len(ends) < minNewBugs || !isWide(early) {
			episodes = episodes[1:]
			continue
		}
		// It ends maxGap after most of its new bugs stop, so that neither a pause ends it nor a few lasting bugs prolong it.
		stopped := ends[len(ends)-min(minNewBugs, len(ends)/2)]
		end, runs := start.Add(min(stopped.Sub(start)+maxGap, maxLength)), map[*history.Run]bool{}
		during := hits[:sort.Search(len(hits), func(i int) bool { return hits[i].Run.Started.After(end) })]
		during = during[sort.Search(len(during), func(i int) bool { return !during[i].Run.Started.Before(start) }):]
		for _, h := range during {
			if start.Sub(h.onset.Started) <= maxGap {
				runs[h.Run] = true
			}
		}
		outages = append(outages, &Outage{Pooled: true})
		outages[len(outages)-1].claim(slices.DeleteFunc(slices.Clone(during), func(h *hit) bool { return !runs[h.Run] }))
		episodes = slices.DeleteFunc(episodes, func(o *episode) bool { return !o.onset.After(stopped) })
	}
	return outages
}

// firstOnset is the earliest time at which the hits that are searched can show a bug to be new.
func firstOnset(w *history.Window) time.Time { return w.From.Add(newAfter - Lookback) }

// repeatedEpisodes returns, by onset, those from a time on that began on a job
// that usually passes, and have two independent runs in their first hours.
func repeatedEpisodes(suspects []Suspect, from time.Time) (episodes []*episode) {
	for _, s := range suspects {
		for hits := range s.periods() {
			onset := hits.First().Started
			if len(hits) > 1 && !onset.Before(from) && hits.Until(onset.Add(maxGap)).Independent() > 1 && usuallyPasses(hits.First()) {
				episodes = append(episodes, &episode{onset, hits.Until(onset.Add(maxLength))})
			}
		}
	}
	slices.SortStableFunc(episodes, func(a, b *episode) int { return a.hits.First().Index - b.hits.First().Index })
	return episodes
}

// usuallyPasses reports whether at least a quarter of the job's last runs passed, leaving out those within maxGap of r.
func usuallyPasses(r *history.Run) bool {
	const sample = 100
	before := r.Series.Runs.Between(time.Time{}, r.Started.Add(-maxGap))
	before = before[max(0, len(before)-sample):]
	return len(before) > 0 && 4*before.Passed() >= len(before)
}

// lastHits takes the episodes that repeat within maxGap of the first one's onset, and returns the sorted
// times of their last hits, and their hits within that time. Episodes with the same runs count as one.
func lastHits(episodes []*episode) (ends []time.Time, all history.Hits) {
	start, until, byRuns := episodes[0].onset, episodes[0].onset.Add(maxGap), map[string]time.Time{}
	for _, e := range episodes {
		if e.onset.After(until) {
			break
		}
		early := e.hits.Until(until)
		if early.Independent() < 2 {
			continue
		}
		var runs []byte
		for _, h := range early {
			runs = binary.AppendVarint(runs, int64(h.Run.Index))
		}
		if _, ok := byRuns[string(runs)]; !ok {
			all = append(all, early...)
		}
		byRuns[string(runs)] = timeparse.Later(byRuns[string(runs)], e.hits.Until(start.Add(maxLength)).Last().Started)
	}
	return slices.SortedFunc(maps.Values(byRuns), time.Time.Compare), all
}

// isWide reports whether new bugs with these hits are more than regressions and flakes that happen to coincide:
// they meet in runs or are on three jobs, and at least half of their jobs' runs failed from the first hit to the last.
func isWide(hits history.Hits) bool {
	const manyJobs = 3
	slices.SortFunc(hits, func(a, b *history.Hit) int { return a.Run.Index - b.Run.Index })
	passed, all := 0, 0
	for series := range hits.BySeries() {
		runs := series.Runs.Between(hits.First().Started, hits.Last().Started)
		passed, all = passed+runs.Passed(), all+len(runs)
	}
	meet := len(slices.CompactFunc(slices.Clone(hits), func(a, b *history.Hit) bool { return a.Run == b.Run })) < len(hits)
	return 2*passed <= all && (meet || len(hits.ByJob()) >= manyJobs)
}
