// Package outage finds the events that make many bugs occur at once, which users know as storms.
// [Detector.Find] is all that the rest of the planner sees of it.
package outage

import (
	"time"

	"github.com/dejabug/dejabug/internal/memo"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/infra"
)

const day = history.Day

// A Suspect is a bug with some of its hits.
type Suspect struct {
	Bug  *identity.Bug
	Hits history.Hits
}

// An Outage is one event with the hits that it explains. Only its representative may be filed for them.
type Outage struct {
	Representative *identity.Bug
	Members        []Suspect
	// Start is that of its latest unbroken stretch.
	Start time.Time
	Size  func() reason.Storm
}

// A Detector finds outages. It is safe for concurrent use.
type Detector struct {
	policy *model.Policy
	infra  *infra.Classifier
	keys   memo.Cache[string, []string]
}

// NewDetector returns a detector for the policy.
func NewDetector(policy *model.Policy, infra *infra.Classifier) *Detector {
	return &Detector{policy: policy, infra: infra}
}

// Find returns the outages in and just before the window, oldest first. The suspects' hits must hold no noise.
func (d *Detector) Find(w *history.Window, suspects []Suspect) []*Outage {
	return (&search{d, w, suspects}).run()
}

// A search is one call of Find.
type search struct {
	*Detector
	*history.Window
	suspects []Suspect
}

// A bug is what a search knows of one.
type bug struct {
	*identity.Bug
	// usualFrom is when it stopped being new, if it has, and storm the last that it was part of.
	usualFrom time.Time
	storm     *storm
}

func byID(a, b *bug) int { return identity.Compare(a.Bug, b.Bug) }

func (o *Outage) measure() reason.Storm {
	runs, jobs, first := map[*history.Run]bool{}, map[int]bool{}, o.Members[0].Hits.First()
	for _, m := range o.Members {
		for _, h := range m.Hits {
			if runs[h.Run], jobs[h.Run.Series.JobIndex] = true, true; h.Run.Index < first.Index {
				first = h.Run
			}
		}
	}
	return reason.Storm{Bugs: len(o.Members), Runs: len(runs), Jobs: len(jobs), From: first.Started}
}
