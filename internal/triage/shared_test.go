package triage_test

import (
	"testing"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
)

// decide stores a decision about a failure's bug.
func (s *story) decide(h float64, t model.DecisionType, f fingerprint.Failure) {
	id := s.about(h, f).ID
	s.records.Apply(model.Change{Bugs: s.plan(h).Identity.Pin(id), Decisions: []model.Decision{{Type: t, Bug: id, Author: "a lead", At: hour(h)}}})
}

func TestBugsThatBeginTogetherShareAnIssue(t *testing.T) {
	s, crash := newStory(t), saying(fingerprint.KindCrash, "assignment to entry in nil map")
	s.passEach("unit", 0, 1)
	s.failEach("unit", 1, 12, broken(1), crash)
	s.failEach("unit", 13, 2, broken(1))
	s.cycles(1, 13)
	s.wantWritten(model.Create, 1)
	s.wantState(13, crash, bugstate.Filed, "#1")
	s.wantState(13, broken(1), bugstate.Folded, "(#1) and comes with it in 12 of its 13 runs, so the two share one issue")
	s.wantState(14, broken(1), bugstate.Due, "14 independent runs")
}

func TestBugsThatWereNotSeenToBeginTogetherAreTwo(t *testing.T) {
	for name, before := range map[string]func(*story){
		"never seen without them": func(*story) {},
		"only another job passed": func(s *story) { s.passEach("lint", 0, 5) },
		"no test ran before":      func(s *story) { s.fail("unit", 0, saying(fingerprint.KindBuild, "undefined: parseLease")) },
		"one began a run earlier": func(s *story) { s.passEach("unit", 0, 5); s.fail("unit", 6, broken(1)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			before(s)
			s.failEach("unit", 10, 30, broken(1), broken(2))
			s.cycles(10, 40)
			s.wantWritten(model.Create, 2)
		})
	}
}

func TestOldBugsThatGoAndComeBackTogetherShareAnIssue(t *testing.T) {
	s := newStory(t)
	for night := range 8 {
		if night%2 == 1 {
			s.fail("nightly", float64(24*night), broken(0))
		} else {
			s.fail("nightly", float64(24*night), broken(0), broken(1), broken(2))
		}
		s.cycle(float64(24 * night))
	}
	s.wantWritten(model.Create, 2)
}

func TestARareBugInACommonOnesRunsIsItsOwn(t *testing.T) {
	s := newStory(t)
	s.passEach("unit", 0, 1)
	for i := range 3 {
		s.fail("unit", float64(1+4*i), broken(1), broken(2))
		s.failEach("unit", float64(2+4*i), 3, broken(1))
	}
	s.cycles(0, 13)
	s.wantWritten(model.Create, 2)
}

func TestABugThatStopsFirstGetsNoIssueThen(t *testing.T) {
	s := newStory(t)
	s.passEach("unit", 0, 1)
	s.failEach("unit", 1, 4, broken(1), broken(2))
	s.cycle(5)
	filed := broken(1)
	if s.about(5, filed).State != bugstate.Filed {
		filed = broken(2)
	}
	s.failEach("unit", 5, 10, filed)
	s.cycles(5, 15)
	s.wantWritten(model.Create, 1)
}

func TestSharingOutlivesTheRunsThatShowedIt(t *testing.T) {
	s := newStory(t)
	s.passEach("unit", 0, 1)
	s.failEach("unit", 1, 20, broken(1), broken(2))
	s.cycle(4)
	s.facts.Runs = s.facts.Runs[10:]
	s.cycle(21)
	s.wantWritten(model.Create, 1)
}

func TestMutingOneBugSilencesNoOther(t *testing.T) {
	for muted := range 2 {
		s := newStory(t)
		s.passEach("unit", 0, 1)
		s.failEach("unit", 1, 5, broken(0), broken(1))
		s.decide(6, model.Mute, broken(muted))
		s.cycle(6)
		s.wantState(6, broken(1-muted), bugstate.Filed, "#1")
	}
}

func TestABugUnderItsThresholdExplainsNothing(t *testing.T) {
	for strict := range 2 {
		s := newStory(t)
		s.policy.Routes = []model.Route{{Subject: broken(strict).Subject, Override: model.Override{Threshold: new(50)}}}
		s.passEach("unit", 0, 1)
		s.failEach("unit", 1, 5, broken(0), broken(1))
		s.cycle(6)
		s.wantState(6, broken(1-strict), bugstate.Filed, "#1")
	}
}
