// Package outage finds the events that make many bugs occur at once, which the config calls storms.
//
// Each rule has a file: span for many new bugs within maxGap, host for one
// dependency that fails in several wordings, and mass for many bugs in one run.
// A hit is part of one outage at most, and the rules claim hits in that order.
package outage

import (
	"iter"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/infra"
)

const (
	// maxGap is how close in time failures must be to be one event, and maxLength how long that may last.
	maxGap    = 6 * time.Hour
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

// periods splits the hits at each gap of more than newAfter.
func (s Suspect) periods() iter.Seq[history.Hits] {
	return func(yield func(history.Hits) bool) {
		for rest := s.Hits; len(rest) > 0; {
			n := 1
			for n < len(rest) && !rest[n].Run.Started.After(rest[n-1].Run.Started.Add(newAfter)) {
				n = len(rest.Until(rest[n].Run.Started.Add(newAfter))) // No such gap can lie among the hits that this skips.
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// An Outage is one event with the hits that it explains.
type Outage struct {
	Members []Suspect
	// Runs has one hit for each of its runs.
	Runs history.Hits
	// Pooled is set if its runs count together towards the threshold. Mass failures do not: pull requests break many tests too.
	Pooled bool
	hits   []*hit
	jobs   int
}

// A bug is what the rules note of a suspect as they go through the hits.
type bug struct {
	*identity.Bug
	fault infra.Fault
	// mass is the latest mass failure that it was in.
	mass *Outage
}

// A hit is a suspect's hit, with the outage that claimed it, if any.
type hit struct {
	*history.Hit
	bug *bug
	// onset is the run in which the bug was last new.
	onset *history.Run
	in    *Outage
}

// claim adds those of the hits that no outage has yet.
func (o *Outage) claim(hits []*hit) {
	for _, h := range hits {
		if h.in == nil {
			h.in, o.hits = o, append(o.hits, h)
		}
	}
}

// find returns the outages in and just before the window, oldest first. A run is a mass failure from massSize bugs on.
func find(w *history.Window, suspects []Suspect, massSize int, faults *infra.Classifier) []*Outage {
	byRun, hits := sortHits(w, suspects, faults)
	outages := slices.Concat(findSpans(w, suspects, hits), findHostFaults(hits), findMassFailures(w, byRun, massSize))
	outages = slices.DeleteFunc(outages, func(o *Outage) bool { return len(o.hits) == 0 })
	for _, o := range outages {
		o.listMembers()
		o.hits, o.jobs = nil, max(len(o.Runs.ByJob()), 1) // A search's runs name no job.
	}
	slices.SortStableFunc(outages, func(a, b *Outage) int { return a.Runs.First().Index - b.Runs.First().Index })
	return outages
}

// sortHits returns the suspects' hits in time order: for each run from the first that can have one, and all together.
func sortHits(w *history.Window, suspects []Suspect, faults *infra.Classifier) (byRun [][]*hit, hits []*hit) {
	runs := w.Runs.Between(w.From.Add(-Lookback), w.To)
	counts, total := make([]int, len(runs)), 0
	for _, s := range suspects {
		for _, h := range s.Hits {
			counts[h.Run.Index-runs[0].Index]++
		}
		total += len(s.Hits)
	}
	byRun, hits = make([][]*hit, len(runs)), make([]*hit, total)
	for i, rest := 0, hits; i < len(runs); i++ {
		byRun[i], rest = rest[:0:counts[i]], rest[counts[i]:]
	}
	all, bugs := make([]hit, 0, total), make([]bug, len(suspects))
	for n, s := range suspects {
		bugs[n] = bug{Bug: s.Bug, fault: faults.Of(s.Bug.Anchor.Example)}
		for period := range s.periods() {
			for _, h := range period {
				all = append(all, hit{Hit: h, bug: &bugs[n], onset: period.First()})
				at := h.Run.Index - runs[0].Index
				byRun[at] = append(byRun[at], &all[len(all)-1])
			}
		}
	}
	return byRun, hits
}

func (o *Outage) listMembers() {
	slices.SortStableFunc(o.hits, func(a, b *hit) int { return a.Run.Index - b.Run.Index })
	index := map[*bug]int{}
	for _, h := range o.hits {
		if _, ok := index[h.bug]; !ok {
			index[h.bug], o.Members = len(o.Members), append(o.Members, Suspect{Bug: h.bug.Bug})
		}
		m := &o.Members[index[h.bug]]
		if m.Hits = append(m.Hits, h.Hit); len(o.Runs) == 0 || o.Runs.Last() != h.Run {
			o.Runs = append(o.Runs, h.Hit)
		}
	}
}

// Size gives the outage's figures.
func (o *Outage) Size() reason.Storm {
	return reason.Storm{Bugs: len(o.Members), Runs: len(o.Runs), Jobs: o.jobs, From: o.Runs.First().Started, To: o.Runs.Last().Started}
}
