package triage

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// A run is part of an earlier storm when this share of its bugs is.
	sameStorm = 0.25
	// A run is a storm too when its newly failing tests reach StormSize divided by
	// this, and at least fewestNewTests.
	newTestsDivisor = 4
	fewestNewTests  = 5
	// A bug is usual once it has struck in this many spells, each this long after the one before.
	usualSpells = 3
	spell       = 12 * time.Hour
	// Failures this close to a storm's are taken to be of the same event.
	stormMargin = 2 * time.Hour
)

// A storm is one event that makes many bugs strike. One of them, its lead,
// stands for it. The others weigh nothing in its runs, and keep their weight in all others.
type storm struct {
	into *storm
	// began is the start of its latest unbroken stretch, and last that of its latest run.
	began, last time.Time
	// votes is scratch space for continuing.
	votes int

	// The rest is set once the storm is whole.
	runs   []*struck
	claims []claim
	lead   *bug
}

func (s *storm) root() *storm {
	for s != nil && s.into != nil {
		s = s.into
	}
	return s
}

// join makes one storm of two, either of which may be nil.
func join(a, b *storm) *storm {
	a, b = a.root(), b.root()
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	if b.began.Before(a.began) {
		a, b = b, a
	}
	b.into = a
	if b.last.After(a.last) {
		a.last = b.last
	}
	return a
}

// A struck is a run with the bugs in it that are not noise, by id.
type struck struct {
	*run
	bugs []*bug
	// storm is the one that the run is part of, and caught holds the bugs that it explains.
	storm  *storm
	caught []*bug
	// huge is set for a run with StormSize bugs, and surged once a surge has taken it.
	huge, surged bool
	// counted is scratch space for spread.
	counted bool
}

// weather is what the search for storms knows of a bug.
type weather struct {
	// spells counts its spells outside storms so far, and spellFrom is the start of the last.
	spells    int
	spellFrom time.Time
	// usualFrom is when it stopped being new, if it has.
	usualFrom time.Time
	// storm is the last that it was caught in, and caught holds the runs, in time order.
	storm  *storm
	caught []*struck
}

func (w *weather) isNew(at time.Time) bool { return w.usualFrom.IsZero() || at.Before(w.usualFrom) }

// startsSpell reports whether a hit at this time would start a new spell.
func (w *weather) startsSpell(at time.Time) bool {
	return w.spells == 0 || at.Sub(w.spellFrom) >= spell
}

// strike counts a hit outside any storm.
func (w *weather) strike(at time.Time) {
	if w.startsSpell(at) {
		if w.spells, w.spellFrom = w.spells+1, at; w.spells == usualSpells {
			w.usualFrom = at
		}
	}
}

// newBugs returns the run's bugs that are not usual.
func (r *struck) newBugs() []*bug {
	return slices.DeleteFunc(slices.Clone(r.bugs), func(b *bug) bool { return !b.isNew(r.Started) })
}

// discountStorms finds the storms, and leaves each one lead.
func (p *Plan) discountStorms() {
	// The day before the window is searched too, so that a storm does not fall apart as it leaves the window.
	runs := runsIn(p.in.History.runs, p.from.Add(-day), p.to())
	if len(runs) == 0 {
		return
	}
	byRun := p.struckRuns(runs[0].Started)
	timeline := make([]*struck, len(runs))
	var all []*struck
	for i, r := range runs {
		if len(r.hits) > 0 && byRun[r] != nil {
			timeline[i] = byRun[r]
			all = append(all, timeline[i])
		}
	}
	p.findStormRuns(all)
	p.findOutages(runs, timeline)

	p.settleStorms(all)
}

// struckRuns lists the bugs in each run since a time. The hits before then only tell which bugs are usual.
func (p *Plan) struckRuns(since time.Time) map[*run]*struck {
	active := slices.DeleteFunc(slices.Clone(p.bugs), func(b *bug) bool {
		return len(b.all) == 0 || b.all[len(b.all)-1].run.Started.Before(since)
	})
	slices.SortFunc(active, byID)
	byRun := map[*run]*struck{}
	for _, b := range active {
		hits := hitsFrom(b.all, since.Add(-p.policy.Window))
		earlier := len(hits) - len(hitsFrom(hits, since))
		for i, h := range hits {
			switch {
			case b.causeOn != nil && b.isNoise(h.Kind, h.run.lane.jobKey):
			case i >= earlier:
				r := byRun[h.run]
				if r == nil {
					r = &struck{run: h.run, bugs: make([]*bug, 0, len(h.run.hits))}
					byRun[h.run] = r
				}
				r.bugs = append(r.bugs, b)
			case len(h.run.hits) < fewestNewTests:
				b.strike(h.run.Started)
			}
		}
	}
	return byRun
}

// findStormRuns finds the runs that are storms by the number of their bugs alone.
func (p *Plan) findStormRuns(runs []*struck) {
	enough := max(p.policy.StormSize/newTestsDivisor, fewestNewTests)
	var young *storm
	for _, r := range runs {
		if r.huge = len(r.bugs) >= p.policy.StormSize; r.huge {
			r.caught = r.bugs
		} else if len(r.bugs) >= enough {
			// Loose errors do not count here: a single fault often prints several.
			tests := slices.DeleteFunc(r.newBugs(), func(b *bug) bool { return !strong(b.anchor.Example.Kind) })
			if len(tests) >= enough {
				r.caught = tests
			}
		}
		if r.caught != nil {
			r.storm = continuing(r.caught, r.Started, r.Started)
		}
		// An outage fails other tests in each job, so storms that begin together are one.
		if r.huge && r.Started.Sub(r.storm.began) <= spell {
			if young = young.root(); young != nil && r.Started.Sub(young.last) <= stormMargin && r.Started.Sub(young.began) <= spell {
				r.storm = join(young, r.storm)
			}
			young = r.storm
		}
		for _, b := range r.bugs {
			if !r.huge && !slices.Contains(r.caught, b) {
				b.strike(r.Started)
			}
		}
	}
}

// continuing returns the storm of some bugs that struck together: an earlier one with many of them, else a new one.
func continuing(bugs []*bug, from, to time.Time) *storm {
	var s *storm
	for _, b := range bugs {
		if earlier := b.storm.root(); earlier != nil {
			earlier.votes = 0
		}
	}
	for _, b := range bugs {
		if earlier := b.storm.root(); earlier != nil {
			if earlier.votes++; s == nil || earlier.votes > s.votes {
				s = earlier
			}
		}
	}
	if s == nil || float64(s.votes) < sameStorm*float64(len(bugs)) {
		s = &storm{began: from}
	} else if from.Sub(s.last) > day {
		s.began = from
	}
	if to.After(s.last) {
		s.last = to
	}
	for _, b := range bugs {
		b.storm = s
	}
	return s
}

// describe gives the storm's size and start, as a clause.
func (s *storm) describe() string {
	jobs := map[jobKey]bool{}
	for _, r := range s.runs {
		jobs[r.lane.jobKey] = true
	}
	return fmt.Sprintf("a storm of %s in %s of %s from %s on",
		count(len(s.claims), "bug"), count(len(s.runs), "run"), count(len(jobs), "job"), date(s.runs[0].Started))
}
