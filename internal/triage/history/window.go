package history

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// A Window is the span of a history that the policy judges.
type Window struct {
	*History
	Length time.Duration
	// Now is the policy's clock. To is later if a CI system's clock runs ahead of it.
	From, Now, To time.Time
	// ByJob counts each job's runs from From to To.
	ByJob map[Job]Counts
}

// Window returns the window of this length that ends now.
func (h *History) Window(now time.Time, length time.Duration) *Window {
	w := &Window{History: h, Length: length, From: now.Add(-length), Now: now, To: now}
	if n := len(h.Runs); n > 0 && h.Runs[n-1].Started.After(now) {
		w.To = h.Runs[n-1].Started
	}
	w.ByJob = h.CountByJob(w.From, w.To)
	return w
}

// Counts counts runs: all, and the failed and the passing ones whose logs were read.
type Counts struct{ Runs, Failed, Sampled int }

// Plus returns the sum of two counts.
func (c Counts) Plus(o Counts) Counts {
	return Counts{c.Runs + o.Runs, c.Failed + o.Failed, c.Sampled + o.Sampled}
}

func (runs Runs) count() Counts {
	c := Counts{Runs: len(runs)}
	for _, r := range runs {
		switch {
		case r.LogsRead && r.Result == model.Passed:
			c.Sampled++
		case r.LogsRead:
			c.Failed++
		}
	}
	return c
}

// CountByJob counts each job's runs from one time to another.
func (h *History) CountByJob(from, to time.Time) map[Job]Counts {
	jobs := make(map[Job]Counts, len(h.Series))
	for _, s := range h.Series {
		jobs[s.Job] = jobs[s.Job].Plus(s.Runs.Between(from, to).count())
	}
	return jobs
}

// CountSince counts the wanted jobs' runs from a time to the window's end.
func (w *Window) CountSince(from time.Time, wanted func(Job) bool) (c Counts) {
	for _, s := range w.Series {
		if wanted(s.Job) {
			c = c.Plus(s.Runs.Between(from, w.To).count())
		}
	}
	return c
}

// JobCounts sums the counts of the jobs that were hit. It leaves out the hits that a search found.
func (hits Hits) JobCounts(byJob map[Job]Counts) (c Counts) {
	for r := range hits.Without(func(h *Hit) bool { return h.Run.MatchOnly }).FirstOfEachJob() {
		c = c.Plus(byJob[r.Series.Job])
	}
	return c
}

// Denominator is JobCounts, or zero if a search found any of the hits: those give no rate.
func (hits Hits) Denominator(byJob map[Job]Counts) Counts {
	if slices.ContainsFunc(hits, func(h *Hit) bool { return h.Run.MatchOnly }) {
		return Counts{}
	}
	return hits.JobCounts(byJob)
}

// ByDay counts hits on each of the last days (UTC) up to that of to, oldest first.
func (w *Window) ByDay(hits Hits, to time.Time) []int {
	const maxDays = 14
	days := make([]int, min(maxDays, int(w.Length/Day)+1))
	first := to.UTC().Truncate(Day).Add(-time.Duration(len(days)-1) * Day)
	for _, h := range hits.From(first) {
		days[min(int(h.Run.Started.Sub(first)/Day), len(days)-1)]++
	}
	return days
}
