package triage

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// A run is part of an earlier storm when this share of its bugs is.
	sameStorm = 0.25
	// A run is a storm too when its newly failing tests reach StormSize divided by
	// this, and at least fewestNewTests.
	newTestsDivisor = 4
	fewestNewTests  = 5
	// The days before the window are searched too, so that a storm does not fall apart as it leaves the window.
	lookBack = 3 * day
	// Failures this close to a storm's are taken to be of the same event.
	stormMargin = 2 * time.Hour
)

// A storm is one event that makes many bugs strike. One of them, its lead,
// stands for it. The others weigh nothing in its runs, and keep their weight in all others.
type storm struct {
	into *storm
	// began is the start of its latest unbroken stretch, and last that of its latest run.
	began, last time.Time
	// name is the least id of the bugs that it began with. It puts storms that began together in order.
	name string
	// size counts the bugs that it has caught, and votes is scratch space for continuing.
	size, votes int

	// The rest is set once the storm is whole.
	claims []claim
	lead   *bug

	described   sync.Once
	description string
}

func (s *storm) root() *storm {
	for s != nil && s.into != nil {
		s = s.into
	}
	return s
}

func compareStorms(a, b *storm) int {
	return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.name, b.name), a.last.Compare(b.last), cmp.Compare(a.size, b.size))
}

func (s *storm) before(o *storm) bool { return compareStorms(s, o) < 0 }

// join makes one storm of two, either of which may be nil.
func join(a, b *storm) *storm {
	a, b = a.root(), b.root()
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	if b.before(a) {
		a, b = b, a
	}
	b.into, a.size = a, a.size+b.size
	if b.last.After(a.last) {
		a.last = b.last
	}
	return a
}

// overlaps reports whether a storm, which may be nil, is still going at a time and no older than age.
func (s *storm) overlaps(t time.Time, age time.Duration) bool {
	s = s.root()
	return s != nil && t.Sub(s.last) <= stormMargin && t.Sub(s.began) <= age
}

// A struck is what the search for storms knows of a run.
type struck struct {
	// bugs counts those that are not noise, and free holds those of them that no outage explains, if they may be many.
	bugs int
	free []*bug
	// storm is the one that the free bugs make, or else an outage that struck the run.
	storm *storm
	// crowded is set when the new tests among the free bugs make a storm.
	crowded bool
}

func (p *Plan) newTestsInAStorm() int { return max(p.policy.StormSize/newTestsDivisor, fewestNewTests) }

// isNewTest reports whether a bug is a new failing test or crash. A single fault often prints several loose errors.
func isNewTest(b *bug, r *run) bool { return strong(b.anchor.Example.Kind) && b.isNew(r.Started) }

// discountStorms finds the storms, and leaves each one lead.
func (p *Plan) discountStorms() {
	since := p.from.Add(-lookBack)
	runs := runsIn(p.in.History.runs, since, p.to())
	if len(runs) == 0 {
		return
	}
	// Without passing runs before it, nothing shows that a stretch is unusual.
	// Logs that were copied at one time have no before and after.
	start := len(runs)
	if known := nthPass(p.in.History.runs, usualRuns, nil); known != nil {
		start = max(known.index-runs[0].index, len(runs)-len(runsAfter(runs, p.in.History.runs[0].Started.Add(stormMargin))))
	}
	flares := p.flares(since, start < len(runs))
	if start < len(runs) {
		p.findOutages(runs, start, flares)
	}

	timeline, enough := make([]struck, len(runs)), min(p.newTestsInAStorm(), p.policy.StormSize)
	for i := range flares {
		f := &flares[i]
		f.hits = hitsFrom(f.hits, since)
		for _, h := range f.hits {
			if len(h.run.hits) < enough {
				continue
			}
			r := &timeline[h.run.index-runs[0].index]
			r.bugs++
			if s := f.stormAt(h); s == nil {
				r.free = append(r.free, f.bug)
			} else if r.storm == nil || s.before(r.storm) {
				r.storm = s
			}
		}
	}
	p.findStormRuns(runs, timeline)
	p.settleStorms(flares, func(f *flare, h *hit) (s *storm, huge bool) {
		r := &timeline[h.run.index-runs[0].index]
		s, huge = f.stormAt(h), r.bugs >= p.policy.StormSize
		if s == nil && (huge || r.crowded && isNewTest(f.bug, h.run)) {
			s = r.storm.root()
		}
		return s, huge
	})
}

// findStormRuns finds the runs that are storms by the number of their bugs alone.
func (p *Plan) findStormRuns(runs []*run, timeline []struck) {
	var young *storm
	chronic := p.chronicJobs(runs)
	for i, run := range runs {
		r := &timeline[i]
		caught, huge := r.free, len(r.free) >= p.policy.StormSize
		if !huge {
			caught = slices.DeleteFunc(caught, func(b *bug) bool { return !isNewTest(b, run) })
			if len(caught) < p.newTestsInAStorm() || chronic[run.lane.number] {
				continue
			}
		}
		r.storm, r.crowded = continuing(caught, run.Started, run.Started), true
		// An outage fails other tests in each job, so storms that begin together are one.
		if huge && run.Started.Sub(r.storm.began) <= spell {
			if young.overlaps(run.Started, spell) {
				r.storm = join(young, r.storm)
			}
			young = r.storm
		}
	}
}

// chronicJobs says, by a job's number, whether it is usual for many of its tests to fail: in most runs, or day after day.
func (p *Plan) chronicJobs(runs []*run) []bool {
	const fewestRuns, share, manySpells = 100, 0.75, 8
	type course struct {
		all, crowded, spells int
		spellFrom            time.Time
	}
	courses := make([]course, len(p.in.History.jobs))
	for _, r := range runs {
		c := &courses[r.lane.number]
		if c.all++; r.tests < p.newTestsInAStorm() {
			continue
		}
		if c.crowded++; c.spells == 0 || r.Started.Sub(c.spellFrom) >= spell {
			c.spells, c.spellFrom = c.spells+1, r.Started
		}
	}
	chronic := make([]bool, len(courses))
	for job, c := range courses {
		chronic[job] = c.crowded >= fewestRuns && (float64(c.crowded) >= share*float64(c.all) || c.spells >= manySpells)
	}
	return chronic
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
			if earlier.votes++; s == nil || earlier.votes > s.votes || earlier.votes == s.votes && earlier.before(s) {
				s = earlier
			}
		}
	}
	// A wide outage catches nearly every test, so a storm of days later must be much like it as a whole.
	if s == nil || float64(s.votes) < sameStorm*float64(len(bugs)) || from.Sub(s.last) > 2*day && float64(s.votes) < sameStorm*float64(s.size) {
		s = &storm{began: from, name: slices.MinFunc(bugs, byID).id}
	} else if from.Sub(s.last) > day {
		s.began = from
	}
	if to.After(s.last) {
		s.last = to
	}
	for _, b := range bugs {
		if b.storm.root() != s {
			b.storm, s.size = s, s.size+1
		}
	}
	return s
}

// describe gives the storm's size and start, as a clause.
func (s *storm) describe() string {
	s.described.Do(func() { s.description = s.measure() })
	return s.description
}

func (s *storm) measure() string {
	runs, jobs, first := map[*run]bool{}, map[int]bool{}, s.claims[0].hits[0].run
	for _, c := range s.claims {
		for _, h := range c.hits {
			if runs[h.run], jobs[h.run.lane.number] = true, true; h.run.index < first.index {
				first = h.run
			}
		}
	}
	return fmt.Sprintf("a storm of %s in %s of %s from %s on",
		count(len(s.claims), "bug"), count(len(runs), "run"), count(len(jobs), "job"), date(first.Started))
}
