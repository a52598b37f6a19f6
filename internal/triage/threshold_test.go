package triage_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
)

func TestThreshold(t *testing.T) {
	s := newStory(t)
	s.failEach("unit", 0, 3, broken(1))
	s.wantState(1, broken(1), bugstate.Below, "It hit 2 independent runs in 7 days, and the threshold is 3.")
	s.wantState(2, broken(1), bugstate.Due, "It hit 3 independent runs in 7 days, and the threshold is 3; no passing runs were at hand to compare with.")
	s.wantState(168.5, broken(1), bugstate.Below, "2 independent runs")
	s.wantState(200, broken(1), bugstate.Quiet, "It hit no run in the last 7 days; its last hit was on 2026-03-02 02:00 UTC.")
}

func TestAPullRequestCountsOnce(t *testing.T) {
	s := newStory(t)
	for i := range 30 {
		s.fail(fmt.Sprint("job", i%3), float64(i), broken(1)).Change = "7"
	}
	s.cycles(0, 30)
	s.wantWritten(model.Create, 0)
	s.wantState(30, broken(1), bugstate.Below, "1 independent run in 7 days, and the threshold is 3 (30 runs in all, but those of one pull request count once)")

	s.fail("unit", 31, broken(1)).Change = "8"
	other := s.fail("unit", 32, broken(1))
	other.Change, other.Repo = "7", "https://example.com/another"
	s.wantState(32, broken(1), bugstate.Due, "3 independent runs")
}

func TestPlainBugsAreEachFiled(t *testing.T) {
	for name, at := range map[string]func(bug, run int) (job string, h float64){
		"at one time":         func(int, int) (string, float64) { return "", 50 },
		"one after another":   func(bug, run int) (string, float64) { return "unit", 50 + float64(3*bug+run)/10 },
		"each on its own job": func(bug, run int) (string, float64) { return fmt.Sprint("job", bug%2), 50 + float64(run) },
	} {
		for _, passes := range []int{0, 40} {
			t.Run(fmt.Sprintf("%s after %d passes", name, passes), func(t *testing.T) {
				s := newStory(t)
				s.policy.MaxNewPerCycle = 25
				for bug := range 12 {
					for run := range 3 {
						job, h := at(bug, run)
						s.fail(job, h, broken(bug))
					}
				}
				job, _ := at(0, 0)
				s.passEach(job, 0, passes)
				s.cycle(60)
				s.wantWritten(model.Create, 12)
			})
		}
	}
}

func TestJobsAndRoutesHaveThresholdsOfTheirOwn(t *testing.T) {
	s := newStory(t)
	s.policy.Jobs = []model.JobPolicy{{Job: "nightly-*", Override: model.Override{Threshold: new(1)}}, {Job: "busy", Override: model.Override{MinRate: new(0.1)}}}
	s.policy.Routes = []model.Route{{Subject: "^" + broken(4).Subject + "$", Override: model.Override{Threshold: new(5)}}}
	s.fail("nightly-arm", 0, broken(1))
	s.failEach("busy", 0, 3, broken(2))
	s.passEach("busy", 3, 37)
	s.failEach("unit", 0, 4, broken(4))
	s.wantState(40, broken(1), bugstate.Due, "the threshold is 1")
	s.wantState(40, broken(2), bugstate.Below, "that is 7.5% of 40 runs, and the minimum is 10%")
	s.wantState(29, broken(2), bugstate.Due, "that is 10% of 30 runs")
	s.wantState(40, broken(4), bugstate.Below, "the threshold is 5")
}

func TestNoise(t *testing.T) {
	line := saying(fingerprint.KindError, "cannot export traces: the exporter is shutting down")
	t.Run("a line that passing runs print", func(t *testing.T) {
		s := newStory(t)
		s.passEach("unit", 0, 18, line)
		s.passEach("unit", 18, 2)
		s.failEach("unit", 20, 5, line)
		s.wantState(25, line, bugstate.Noise, "Passing runs print it too: 18 of 20 sampled, against 5 of 5 failed runs.")
		s.policy.Noise = false
		s.wantState(25, line, bugstate.Due, "5 independent runs")
	})
	t.Run("a cause that one passing run printed", func(t *testing.T) {
		s := newStory(t)
		s.passEach("unit", 0, 1, line)
		s.passEach("unit", 1, 19)
		s.failEach("unit", 20, 3, line)
		s.wantState(25, line, bugstate.Due, "it is in only 1 of the 20 passing runs sampled")
	})
	t.Run("noise on one job and a cause on another", func(t *testing.T) {
		s := newStory(t)
		s.passEach("unit", 0, 30, line)
		s.failEach("unit", 30, 2, line)
		s.passEach("deploy", 0, 30)
		s.failEach("deploy", 30, 4, line)
		s.wantState(35, line, bugstate.Due, "4 independent runs in 7 days, and the threshold is 3; not counted: 2 runs in which it is a line that passing runs print too")
	})
	t.Run("a test that fails and then passes", func(t *testing.T) {
		s := newStory(t)
		s.passEach("unit", 0, 3, broken(1))
		s.wantState(3, broken(1), bugstate.Due, "failed and then passed")
	})
}

func TestCaps(t *testing.T) {
	s := newStory(t)
	s.policy.MaxNewPerCycle, s.policy.MaxOpen = 2, 3
	for bug := range 4 {
		s.failEach("unit", 0, 3+bug, broken(bug))
	}
	s.cycle(10)
	if got := s.wantWritten(model.Create, 2); got[0].Bug != s.about(10, broken(3)).ID || got[1].Bug != s.about(10, broken(2)).ID {
		t.Errorf("filed %s and %s, want the two with most runs", got[0].Title, got[1].Title)
	}
	if next := s.plan(10, s.written[0].Bug, s.written[1].Bug).NextDue; !next.After(hour(10)) {
		t.Errorf("the next cycle has work, but NextDue is %v", next)
	}
	s.cycle(11)
	s.wantWritten(model.Create, 3)
	s.wantState(11, broken(0), bugstate.Held, "; but max_open (3) is reached.")
	if next := s.plan(11).NextDue; !next.IsZero() {
		t.Errorf("no cycle can lift max_open, but NextDue is %v", next)
	}
}

func TestARouteHasCapsOfItsOwn(t *testing.T) {
	s := newStory(t)
	s.policy.Routes = []model.Route{{Name: "route 1", Job: "web", MaxOpen: 1}}
	s.failEach("web", 0, 5, broken(1))
	s.failEach("web", 5, 4, broken(2))
	s.failEach("api", 0, 3, broken(3))
	s.cycle(10)
	s.wantWritten(model.Create, 2)
	s.wantState(10, broken(2), bugstate.Held, "max_open (1) of route 1 is reached")
}

func TestApproval(t *testing.T) {
	s := newStory(t)
	s.policy.Approval = true
	s.failEach("unit", 0, 3, broken(1))
	s.cycle(3)
	s.wantState(3, broken(1), bugstate.Waiting, "new issues wait for approval")
	id := s.about(3, broken(1)).ID
	s.records.Apply(model.Change{Bugs: s.plan(3).Identity.Pin(id), Decisions: []model.Decision{{Type: model.File, Bug: id, Author: "a lead", At: hour(3)}}})
	s.wantWritten(model.Create, 0)
	s.cycle(3)
	s.wantWritten(model.Create, 1)
}

func TestRouting(t *testing.T) {
	owned := broken(1)
	owned.Path = "/home/runner/work/shop/billing/invoice_test.go"
	for _, c := range []struct {
		name, job string
		failure   fingerprint.Failure
		tracker   string
		want      model.Placement
	}{
		{"nothing claims it", "unit", broken(2), "main", model.Placement{}},
		{"by job", "web-e2e", broken(2), "other", model.Placement{Component: "Web"}},
		{"by message", "unit", saying(fingerprint.KindError, "schema migration is out of order"), "main", model.Placement{Assignees: []string{"dba"}}},
		{"by code owner", "unit", owned, "main", model.Placement{Assignees: []string{"biller"}}},
		{"infrastructure", "unit", saying(fingerprint.KindError, "write /cache: no space left on device"), "main", model.Placement{Labels: []string{"infrastructure"}}},
		{"an entry that was evicted", "unit", saying(fingerprint.KindTest, "entry was evicted from the LRU cache"), "main", model.Placement{}},
		{"a pod that was evicted", "unit", saying(fingerprint.KindError, "pod builder was evicted"), "main", model.Placement{Labels: []string{"infrastructure"}}},
		{"a test's socket", "unit", saying(fingerprint.KindTest, "read ECONNRESET"), "main", model.Placement{}},
		{"an error that a test wanted", "unit", saying(fingerprint.KindTest, `want "no space left on device", got nil`), "main", model.Placement{}},
		{"a test's own server", "unit", saying(fingerprint.KindTest, "dial tcp 127.0.0.1:8080: connection refused"), "main", model.Placement{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStory(t)
			s.policy.Routes = []model.Route{
				{Job: "web-*", Tracker: "other", Placement: model.Placement{Component: "Web"}},
				{Message: "migration", Placement: model.Placement{Assignees: []string{"dba"}}},
			}
			s.policy.CodeOwners, s.policy.AssignOwners = "\ufeff*.md @writer\r\nnot a [rule\r\n/billing/ @biller @acme/billing\r\n", []string{"main"}
			s.failEach(c.job, 0, 3, c.failure)
			s.cycle(3)
			a := s.wantWritten(model.Create, 1)[0]
			got := a.Placement
			if a.Tracker != c.tracker || got.Component != c.want.Component || !slices.Equal(got.Labels, c.want.Labels) || !slices.Equal(got.Assignees, c.want.Assignees) {
				t.Errorf("filed in %s with %+v, want %s with %+v", a.Tracker, got, c.tracker, c.want)
			}
		})
	}
}

func TestARouteMayExcludeAJob(t *testing.T) {
	s := newStory(t)
	s.policy.Routes = []model.Route{{Job: "!api", Tracker: "other"}}
	s.failEach("api", 0, 4, broken(1))
	s.failEach("web", 0, 3, broken(2))
	s.cycle(4)
	if got := s.wantWritten(model.Create, 2); got[0].Tracker != "main" || got[1].Tracker != "other" {
		t.Errorf("filed in %s and %s, want main and other", got[0].Tracker, got[1].Tracker)
	}
}

func TestANewLineIsJudgedByTheRunsSinceItAppeared(t *testing.T) {
	s, line := newStory(t), saying(fingerprint.KindError, "cannot report usage, will try later")
	s.passEach("api", 0, 100)
	s.passEach("web", 0, 100)
	s.passEach("api", 100, 4, line)
	s.failEach("api", 104, 4, line)
	s.failEach("web", 100, 8, line)
	s.wantState(108, line, bugstate.Noise, "assing runs print it too")
}
