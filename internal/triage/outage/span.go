package outage

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// minNewBugs is how many new bugs, each in another set of runs, make an outage. Fewer are taken for regressions.
const minNewBugs = 4

// An episode is a bug's hits in its first maxLength as a new bug.
type episode struct {
	onset time.Time
	hits  history.Hits
}

// findSpans finds the spans of time in which several new bugs each hit two
// independent runs within sameHours, on jobs that usually pass.
func findSpans(w *history.Window, hits []*hit) (events []*event) {
	episodes := repeatedEpisodes(w, hits)
	for len(episodes) > 0 {
		start := episodes[0].onset
		ends := lastHits(episodes, start)
		if len(ends) < minNewBugs {
			episodes = episodes[1:]
			continue
		}
		// It ends when most of those bugs have stopped, so that the few that outlast it do not prolong it.
		end := ends[len(ends)-min(minNewBugs, len(ends)/2)]
		after := func(t time.Time) int { return sort.Search(len(hits), func(i int) bool { return hits[i].Run.Started.After(t) }) }
		members, runs := slices.Clone(hits[after(start.Add(-time.Nanosecond)):after(end)]), map[*history.Run]bool{}
		for _, h := range members {
			runs[h.Run] = runs[h.Run] || start.Sub(h.onset) <= sameHours
		}
		members = slices.DeleteFunc(members, func(h *hit) bool { return h.in != nil || !runs[h.Run] })
		e := &event{pooled: true}
		e.claim(members)
		events = append(events, e)
		episodes = episodes[sort.Search(len(episodes), func(i int) bool { return episodes[i].onset.After(end) }):]
	}
	return events
}

// repeatedEpisodes returns, by onset, those with two independent runs in their first hours, that began on a job that usually passes.
func repeatedEpisodes(w *history.Window, hits []*hit) []*episode {
	var all []*episode
	latest, known := map[*identity.Bug]*episode{}, w.From.Add(newAfter-Lookback)
	for _, h := range hits {
		if h.onset.Before(known) || h.Run.Started.Sub(h.onset) > maxLength {
			continue
		}
		if e := latest[h.bug]; e == nil || !e.onset.Equal(h.onset) {
			latest[h.bug] = &episode{onset: h.onset}
			all = append(all, latest[h.bug])
		}
		latest[h.bug].hits = append(latest[h.bug].hits, h.Hit)
	}
	return slices.DeleteFunc(all, func(e *episode) bool {
		return len(e.hits) < 2 || e.hits.Until(e.onset.Add(sameHours)).Independent() < 2 || !usuallyPasses(e.hits.First())
	})
}

// usuallyPasses reports whether at least a quarter of the job's last runs before the hours of this one passed.
func usuallyPasses(r *history.Run) bool {
	const sample = 100
	before := r.Series.Runs.Between(time.Time{}, r.Started.Add(-sameHours))
	before = before[max(0, len(before)-sample):]
	passed := 0
	for _, earlier := range before {
		if earlier.Result == model.Passed {
			passed++
		}
	}
	return passed > 0 && 4*passed >= len(before)
}

// lastHits takes the episodes that repeat within sameHours of start, and returns
// in order when each was last hit. Those with the same runs count as one.
func lastHits(episodes []*episode, start time.Time) []time.Time {
	byRuns := map[string]time.Time{}
	for _, e := range episodes {
		if e.onset.Sub(start) > sameHours {
			break
		}
		early := e.hits.Until(start.Add(sameHours))
		if early.Independent() < 2 {
			continue
		}
		var runs []byte
		for _, h := range early {
			runs = fmt.Appendln(runs, h.Run.Index)
		}
		last := e.hits.Until(start.Add(maxLength)).Last().Started
		if other, ok := byRuns[string(runs)]; !ok || last.Before(other) {
			byRuns[string(runs)] = last
		}
	}
	return slices.SortedFunc(maps.Values(byRuns), time.Time.Compare)
}
