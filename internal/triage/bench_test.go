package triage_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
)

// BenchmarkPlan plans six days with 200,000 failures of 5,000 bugs among passing runs, which the search for outages needs.
func BenchmarkPlan(b *testing.B) {
	bugs := brokenRange(0, 5000)
	for _, c := range []struct{ jobs, each, failedPercent int }{{30, 5, 50}, {30, 1, 80}, {300, 2, 40}, {5, 10, 20}} {
		b.Run(fmt.Sprintf("%d jobs, %d a run, %d%% failed", c.jobs, c.each, c.failedPercent), func(b *testing.B) {
			s, rng := newStory(b), rand.New(rand.NewPCG(1, 2))
			s.fail("all", -1000, bugs...)
			hits := s.facts.Runs[0].Hits
			s.facts.Runs = nil
			for i, runs := 0, 200_000/c.each*100/c.failedPercent; i < runs; i++ {
				r := s.add(model.Passed, fmt.Sprint("job", rng.IntN(c.jobs)), 144*float64(i)/float64(runs))
				if rng.IntN(100) < c.failedPercent {
					r.Result = model.Failed
					for range c.each {
						s.facts.Runs[i].Hits = append(s.facts.Runs[i].Hits, hits[rng.IntN(len(hits))])
					}
				}
			}
			for b.Loop() {
				b.ReportMetric(float64(len(s.plan(144).Verdicts(bugstate.Due, bugstate.Held))), "to-file")
			}
		})
	}
}
