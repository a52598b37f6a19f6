package triage_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
)

// draw returns n of the pool, in any order.
func draw(rng *rand.Rand, pool []fingerprint.Failure, n int) []fingerprint.Failure {
	drawn := make([]fingerprint.Failure, n)
	for i, at := range rng.Perm(len(pool))[:n] {
		drawn[i] = pool[at]
	}
	return drawn
}

func TestAStormGetsOneIssue(t *testing.T) {
	for _, c := range []struct {
		name             string
		runs, each, pool int
		apart            float64
	}{
		{"the same 60 tests", 4, 60, 60, 1},
		{"the same 60 tests each night", 12, 60, 60, 24},
		{"other tests each time", 12, 25, 200, 0.5},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, rng := newStory(t), rand.New(rand.NewPCG(1, 2))
			for i := range c.runs {
				s.fail("e2e", float64(i)*c.apart, draw(rng, brokenRange(0, c.pool), c.each)...)
				s.cycle(float64(i) * c.apart)
			}
			// The storm leaves the window a run at a time.
			for h := float64(c.runs) * c.apart; h < float64(c.runs)*c.apart+200; h += 7 {
				s.cycle(h)
			}
			s.wantWritten(model.Create, 1)
		})
	}
}

func TestAJobWhereSomeFlakesAlwaysFailHasNoStorm(t *testing.T) {
	s, rng := newStory(t), rand.New(rand.NewPCG(1, 2))
	s.policy.MaxNewPerCycle, s.policy.MaxOpen = 100, 100
	for h := range 150 {
		s.fail("e2e", float64(h), draw(rng, brokenRange(0, 40), 6)...)
		s.add(model.Passed, "e2e", float64(h)+0.5)
	}
	s.cycle(150)
	s.wantWritten(model.Create, 40)
}

func TestASuiteThatIsAlwaysRedHasNoStorm(t *testing.T) {
	for _, chronic := range []int{5, 12, 40} {
		s, rng := newStory(t), rand.New(rand.NewPCG(uint64(chronic), 2))
		s.policy.MaxNewPerCycle, s.policy.MaxOpen = 100, 100
		for night := range 12 {
			for job := range 2 {
				s.fail(fmt.Sprint("nightly", job), float64(24*night+job), draw(rng, brokenRange(0, chronic), chronic*3/4)...)
			}
			s.cycle(float64(24*night + 3))
		}
		s.wantWritten(model.Create, chronic)
	}
}

func TestAStormsRepresentative(t *testing.T) {
	s := newStory(t)
	setUp := saying(fingerprint.KindCrash, "cannot start the database fixture")
	s.failEach("e2e", 0, 4, append(brokenRange(0, 60), setUp)...)
	s.cycle(4)
	s.wantState(4, setUp, bugstate.Filed, "#1")
	lead := s.about(4, setUp).ID
	s.wantState(4, broken(5), bugstate.Folded, "In 4 of its 4 runs it was part of a storm of 61 bugs in 4 runs of 1 job from 2026-03-02 00:00 UTC to 2026-03-02 03:00 UTC, and bug "+
		lead+" (#1) stands for that storm; outside storms, it hit 0 independent runs in 7 days, and the threshold is 3.")

	s.policy.Storms, s.policy.MaxNewPerCycle, s.policy.MaxOpen = false, 100, 100
	s.wantState(4, broken(5), bugstate.Due, "4 independent runs")
}

func TestAFlakeInAStormIsFiledLater(t *testing.T) {
	s := newStory(t)
	s.failEach("e2e", 0, 4, brokenRange(0, 60)...)
	s.cycle(4)
	flake := broken(1)
	if s.about(4, flake).State == bugstate.Filed {
		flake = broken(2)
	}
	s.failEach("e2e", 30, 3, flake)
	s.wantState(30, flake, bugstate.Folded, "outside storms, it hit 1 independent run")
	s.wantState(31, flake, bugstate.Due, "3 independent runs in 7 days, and the threshold is 3; not counted: 3 runs in storms")
}

func TestAFiledFlakeDoesNotHideAStorm(t *testing.T) {
	s := newStory(t)
	s.failEach("e2e", 0, 3, broken(1))
	s.failEach("e2e", 30, 4, brokenRange(0, 60)...)
	s.cycles(0, 35)
	s.wantWritten(model.Create, 2)
}

func TestStormsOfOtherDaysAreApart(t *testing.T) {
	s := newStory(t)
	s.failEach("api", 0, 4, brokenRange(0, 30)...)
	s.failEach("web", 0, 4, brokenRange(100, 30)...)
	s.failEach("web", 48, 4, brokenRange(200, 30)...)
	s.cycle(55)
	s.wantWritten(model.Create, 2)
}

func TestOneCauseInManyTestsIsOneIssueThatListsThem(t *testing.T) {
	s := newStory(t)
	failures := brokenRange(0, 200)
	for i := range failures {
		failures[i].Message = fmt.Sprintf("dial tcp 10.1.2.%d:5432: connection refused", i)
		failures[i].Cause = failures[i].Message
	}
	s.failEach("e2e", 0, 3, failures...)
	s.cycle(3)
	r := s.plan(3).Report(s.wantWritten(model.Create, 1)[0].Bug)
	if len(r.Subjects) != 20 || len(r.Subjects)+r.MoreSubjects != 200 {
		t.Errorf("the issue lists %d tests and counts %d more, want 200 in all", len(r.Subjects), r.MoreSubjects)
	}
}
