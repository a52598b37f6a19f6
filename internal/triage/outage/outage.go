// Package outage finds the events that make many bugs occur at once, which the config calls storms.
//
// Each rule has a file: span for many new bugs within hours, host for one
// dependency that fails in several wordings, and mass for many bugs in one run.
// A hit is part of one outage at most, and the rules claim hits in that order.
package outage

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/infra"
)

const (
	// sameHours is how close in time failures must be to be one event, and maxLength how long that may last.
	sameHours = 6 * time.Hour
	maxLength = history.Day
	// A bug is new, or new again, after so long without a hit.
	newAfter = 2 * history.Day
	// Lookback is how far before the window the suspects' hits must reach, so that an outage stays whole as it leaves the window.
	Lookback = maxLength + newAfter
)

// A Suspect is a bug with those of its hits that are evidence for it.
type Suspect struct {
	Bug  *identity.Bug
	Hits history.Hits
}

// An Outage is one event with the hits that it explains.
type Outage struct {
	Members []Suspect
	// Runs has one hit for each of its runs.
	Runs history.Hits
	// Pooled is set if its runs count together towards the threshold. Those
	// of mass failures do not, since unrelated pull requests break many tests too.
	Pooled bool
}

// A bug is what the rules note of a suspect as they go through the hits.
type bug struct {
	*identity.Bug
	fault infra.Fault
	// episode and mass are its latest so far.
	episode *episode
	mass    *event
}

// A hit is a suspect's hit, with the outage that claimed it, if any.
type hit struct {
	*history.Hit
	bug *bug
	// onset is the start of the run in which the bug was last new.
	onset time.Time
	in    *event
}

// An event is an outage while it is being found. Its hits are in time order.
type event struct {
	hits   []*hit
	pooled bool
}

func (e *event) claim(hits []*hit) {
	for _, h := range hits {
		h.in = e
	}
	e.hits = append(e.hits, hits...)
	slices.SortStableFunc(e.hits, byTime)
}

func byTime(a, b *hit) int { return a.Run.Index - b.Run.Index }

// Find returns the outages in and just before the window, oldest first. A run is a mass failure from massSize bugs on.
func Find(w *history.Window, suspects []Suspect, massSize int, faults *infra.Classifier) []*Outage {
	slices.SortFunc(suspects, func(a, b Suspect) int { return identity.Compare(a.Bug, b.Bug) })
	byRun := make([][]*hit, len(w.Runs))
	for _, s := range suspects {
		b := &bug{Bug: s.Bug, fault: faults.Of(s.Bug.Anchor.Example)}
		var onset time.Time
		for i, h := range s.Hits {
			if i == 0 || h.Run.Started.Sub(s.Hits[i-1].Run.Started) > newAfter {
				onset = h.Run.Started
			}
			byRun[h.Run.Index] = append(byRun[h.Run.Index], &hit{Hit: h, bug: b, onset: onset})
		}
	}
	hits := slices.Concat(byRun...)
	events := slices.Concat(findSpans(w, hits), findHostFaults(hits), findMassFailures(w, byRun, massSize))
	slices.SortStableFunc(events, func(a, b *event) int { return byTime(a.hits[0], b.hits[0]) })
	outages := make([]*Outage, len(events))
	for i, e := range events {
		outages[i] = e.outage()
	}
	return outages
}

func (e *event) outage() *Outage {
	o, index := &Outage{Pooled: e.pooled}, map[*bug]int{}
	for _, h := range e.hits {
		if _, ok := index[h.bug]; !ok {
			index[h.bug], o.Members = len(o.Members), append(o.Members, Suspect{Bug: h.bug.Bug})
		}
		m := &o.Members[index[h.bug]]
		if m.Hits = append(m.Hits, h.Hit); len(o.Runs) == 0 || o.Runs.Last() != h.Run {
			o.Runs = append(o.Runs, h.Hit)
		}
	}
	return o
}

// Size gives the outage's figures.
func (o *Outage) Size() reason.Storm {
	jobs := map[history.Job]bool{}
	for _, h := range o.Runs {
		jobs[h.Run.Series.Job] = true
	}
	return reason.Storm{Bugs: len(o.Members), Runs: len(o.Runs), Jobs: len(jobs), From: o.Runs.First().Started, To: o.Runs.Last().Started}
}
