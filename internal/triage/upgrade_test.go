package triage_test

import (
	"testing"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/history"
)

func TestWhatOnlyAnEarlierVersionSawIsNotFiled(t *testing.T) {
	s := newStory(t)
	planner, err := triage.NewPlanner(s.policy, signer)
	if err != nil {
		t.Fatal(err)
	}
	for h, want := range []int{0, 0, 0, 0, 1} {
		s.add(model.Failed, "e2e", float64(h), broken(1)).Outdated = want == 0
		if plan := planner.Plan(triage.Input{History: history.New(s.facts, hour(5), &s.policy), Records: &s.records, Now: hour(5)}); len(plan.Actions) != want {
			t.Errorf("after %d runs the plan has %+v, want %d actions", h+1, plan.Actions, want)
		}
	}
}
