package triage_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
)

// fleet gives eight jobs a run an hour for three days. It passes unless failures returns some.
func (s *story) fleet(failures func(job, h int) []fingerprint.Failure) {
	for h := range 72 {
		for job := range 8 {
			result, found := model.Passed, failures(job, h)
			if len(found) > 0 {
				result = model.Failed
			}
			s.add(result, fmt.Sprint("job", job), float64(h)+float64(job)/10, found...)
		}
	}
	s.cycles(20, 72)
}

func TestOutagesWithFewFailuresARun(t *testing.T) {
	wordings := []fingerprint.Failure{
		saying(fingerprint.KindTest, "dial tcp: lookup mirror.internal: no such host"),
		saying(fingerprint.KindTest, "getaddrinfo ENOTFOUND mirror.internal"),
		saying(fingerprint.KindTest, "java.net.UnknownHostException: mirror.internal"),
	}
	rng := rand.New(rand.NewPCG(3, 4))
	pooled := func(job int) []fingerprint.Failure { return draw(rng, brokenRange(10*job, 6), 1+rng.IntN(3)) }
	only := func(f fingerprint.Failure) []fingerprint.Failure { return []fingerprint.Failure{f} }
	for _, c := range []struct {
		name     string
		want     int
		failures func(job, h int) []fingerprint.Failure
	}{
		{"other tests each time, on some jobs", 1, func(job, h int) []fingerprint.Failure {
			if job < 4 && h >= 24 && h < 34 {
				return pooled(job)
			}
			return nil
		}},
		{"for two days", 1, func(job, h int) []fingerprint.Failure {
			if job < 4 && h >= 22 && h < 70 {
				return pooled(job)
			}
			return nil
		}},
		{"one cause in the words of three tools", 1, func(job, h int) []fingerprint.Failure {
			if job < 6 && h >= 24 && h < 30 {
				return only(wordings[job%3])
			}
			return nil
		}},
		{"a bug that outlives the outage", 2, func(job, h int) []fingerprint.Failure {
			switch {
			case job == 0 && h >= 28 && h < 44:
				return only(broken(999))
			case job < 5 && h >= 24 && h < 32:
				return pooled(job)
			}
			return nil
		}},
		{"one cause in the words of two tools, on two jobs", 1, func(job, h int) []fingerprint.Failure {
			if job < 2 && h >= 24 && h < 30 {
				return only(wordings[job])
			}
			return nil
		}},
		{"one host in words that no list has", 1, func(job, h int) []fingerprint.Failure {
			if job < 2 && h >= 24 && h < 30 {
				return only(saying(fingerprint.KindTest, []string{"no lease from seats.corp.example.com", "seats.corp.example.com has sent an empty answer"}[job]))
			}
			return nil
		}},
		{"a full disk and a name that does not resolve", 2, func(job, h int) []fingerprint.Failure {
			if job < 2 && h >= 24 && h < 30 {
				return only([]fingerprint.Failure{wordings[0], saying(fingerprint.KindTest, "write /cache: no space left on device")}[job])
			}
			return nil
		}},
		{"a few tests that all jobs share, in half of the runs", 1, func(job, h int) []fingerprint.Failure {
			if h >= 24 && h < 32 && (job+h)%2 == 0 {
				return draw(rng, brokenRange(0, 5), 1+rng.IntN(2))
			}
			return nil
		}},
		{"two wordings on all jobs", 1, func(job, h int) []fingerprint.Failure {
			if h >= 24 && h < 32 {
				return only(broken((job + h) % 2))
			}
			return nil
		}},
		{"other tests each time, on one job", 1, func(job, h int) []fingerprint.Failure {
			if job == 0 && h >= 24 && h < 34 {
				return draw(rng, brokenRange(0, 8), 2+rng.IntN(3))
			}
			return nil
		}},
		{"one that runs into the next", 1, func(job, h int) []fingerprint.Failure {
			if job < 4 && h >= 24 && h < 32 || job >= 2 && h >= 31 && h < 42 {
				return draw(rng, brokenRange(10*job+100*(h/32), 6), 1+rng.IntN(3))
			}
			return nil
		}},
		{"two on other days", 2, func(job, h int) []fingerprint.Failure {
			if job < 4 && h >= 24 && h < 32 || job >= 4 && h >= 50 && h < 58 {
				return pooled(job)
			}
			return nil
		}},
		{"a regression in many tests that outlives the outage", 2, func(job, h int) (all []fingerprint.Failure) {
			if job == 0 && h >= 26 && h < 50 {
				all = brokenRange(900, 30)
			}
			if job < 5 && h >= 24 && h < 32 {
				all = append(all, pooled(job)...)
			}
			return all
		}},
		{"a bug with two symptoms that outlives the outage", 2, func(job, h int) (all []fingerprint.Failure) {
			if job == 0 && h >= 24 && h < 50 {
				all = brokenRange(900, 2)
			}
			if job < 5 && h >= 25 && h < 32 {
				all = append(all, pooled(job)...)
			}
			return all
		}},
		{"a short regression on other jobs meanwhile", 2, func(job, h int) []fingerprint.Failure {
			switch {
			case job >= 5 && h >= 28 && h < 35:
				return only(broken(999))
			case job < 4 && h >= 24 && h < 35:
				return pooled(job)
			}
			return nil
		}},
		{"five regressions in one hour", 5, func(job, h int) []fingerprint.Failure {
			if job < 5 && h >= 24 && h < 30 {
				return only(broken(job))
			}
			return nil
		}},
		{"two regressions in one hour", 2, func(job, h int) []fingerprint.Failure {
			if job < 2 && h >= 24 && h < 30 {
				return only(broken(job))
			}
			return nil
		}},
		{"a regression during another", 2, func(job, h int) []fingerprint.Failure {
			if job < 3 && h >= 24 && h < 40 || job >= 5 && h >= 30 && h < 36 {
				return only(broken(job / 4))
			}
			return nil
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStory(t)
			s.fleet(c.failures)
			s.wantWritten(model.Create, c.want)
			// It must hold together as it leaves the window, even where silence proves nothing.
			s.policy.Close = false
			for h := 75.0; h < 330; h += 5 {
				s.cycle(h)
			}
			s.wantWritten(model.Create, c.want)
		})
	}
}

func TestAnOutageOfNightlyJobs(t *testing.T) {
	s, rng := newStory(t), rand.New(rand.NewPCG(5, 6))
	for night := range 14 {
		for job := range 12 {
			if name, h := fmt.Sprint("nightly", job), float64(24*night+job); night >= 6 && night < 11 && job < 8 {
				s.fail(name, h, draw(rng, brokenRange(10*job, 3), 2)...)
			} else {
				s.add(model.Passed, name, h)
			}
		}
		s.cycle(float64(24*night + 12))
	}
	s.wantWritten(model.Create, 1)
}

func TestFlakesThatShowUpTogetherAreAllFiled(t *testing.T) {
	s, rng := newStory(t), rand.New(rand.NewPCG(7, 8))
	s.policy.MaxNewPerCycle = 100
	s.fleet(func(job, h int) []fingerprint.Failure {
		if h >= 10 && rng.IntN(5) == 0 {
			return draw(rng, brokenRange(10*job, 2), 1)
		}
		return nil
	})
	want := 0
	for _, v := range s.plan(72).Verdicts() {
		if v.Runs >= s.policy.Threshold {
			want++
		}
	}
	if s.wantWritten(model.Create, want); want < 12 {
		t.Errorf("only %d flakes cross the threshold", want)
	}
}

func TestRunsOfOneMomentShowNoOutage(t *testing.T) {
	s := newStory(t)
	for i := range 60 {
		if job, h := fmt.Sprint("job", i%3), float64(i)/3600; i < 45 {
			s.add(model.Passed, job, h)
		} else {
			s.fail(job, h, broken(i%5))
		}
	}
	s.cycle(1)
	s.wantWritten(model.Create, 5)
}

func TestAFleetThatAlwaysFailsMuchHasNoOutage(t *testing.T) {
	s, rng, flakes := newStory(t), rand.New(rand.NewPCG(9, 10)), brokenRange(0, 100)
	for i := range 4000 {
		if job, h := fmt.Sprint("job", rng.IntN(10)), float64(i)/40; rng.IntN(10) < 6 {
			s.fail(job, h, draw(rng, flakes, 2)...)
		} else {
			s.add(model.Passed, job, h)
		}
	}
	if got := len(s.plan(100).Verdicts(bugstate.Due, bugstate.Held)); got != len(flakes) {
		t.Errorf("%d of the %d flakes are to be filed", got, len(flakes))
	}
}
