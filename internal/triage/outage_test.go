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
		{"one host, once in words that no list has", 1, func(job, h int) []fingerprint.Failure {
			if job < 2 && h >= 24 && h < 30 {
				return only([]fingerprint.Failure{wordings[0], saying(fingerprint.KindTest, "mirror.internal has sent an empty answer")}[job])
			}
			return nil
		}},
		{"two hosts", 2, func(job, h int) []fingerprint.Failure {
			if job < 2 && h >= 24 && h < 30 {
				return only([]fingerprint.Failure{wordings[0], saying(fingerprint.KindTest, "getaddrinfo ENOTFOUND seats.internal")}[job])
			}
			return nil
		}},
		{"a regression days after it, on the same jobs", 2, func(job, h int) []fingerprint.Failure {
			switch {
			case job < 4 && h >= 20 && h < 26:
				return pooled(job)
			case job < 4 && h >= 66:
				return only(broken(999))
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
		{"other tests each time, on one job", 1, func(job, h int) []fingerprint.Failure {
			if job == 0 && h >= 24 && h < 34 {
				return draw(rng, brokenRange(0, 8), 2+rng.IntN(3))
			}
			return nil
		}},
		{"one that runs into the next", 2, func(job, h int) []fingerprint.Failure {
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
		{"five regressions in one hour, which outlast a day", 5, func(job, h int) []fingerprint.Failure {
			if job < 5 && h >= 24 && h < 60 {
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

func TestOneHostInWordingsThatEachStayUnderTheThreshold(t *testing.T) {
	wordings := []fingerprint.Failure{
		saying(fingerprint.KindBuild, "Failed to connect to packs.example.com port 443"),
		saying(fingerprint.KindBuild, "GET https://cdn.packs.example.com/a.tgz returned error: 502"),
		saying(fingerprint.KindError, "the index at packs.example.com was cut short"),
	}
	for apart, want := range map[float64]int{0.3: 1, 20: 0} {
		s := newStory(t)
		for i := range 6 {
			s.fail(fmt.Sprint("job", i%2), float64(i)*apart, wordings[i%3]).Change = fmt.Sprint(i)
			s.cycle(float64(i) * apart)
		}
		s.wantWritten(model.Create, want)
	}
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
