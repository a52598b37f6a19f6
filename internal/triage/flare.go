package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

const (
	// A bug is usual once it has struck in this many spells, each this long after the one before.
	usualSpells = 3
	spell       = 12 * time.Hour
	// A flare ends when its job has passed this often in a few hours, or run this often without it in a spell.
	sparedRuns = 4
)

// A flare is an unbroken stretch of one bug's hits. An outage is a set of flares that begin and end together.
type flare struct {
	bug *bug
	// hits holds at least one, and none that is noise.
	hits []*hit
	// storm is the outage that it is part of. Where that is known to be over, until says when.
	storm *storm
	until time.Time
}

func (f *flare) first() *run { return f.hits[0].run }
func (f *flare) last() *run  { return f.hits[len(f.hits)-1].run }

// isNew reports whether the bug was new when the flare began.
func (f *flare) isNew() bool { return f.bug.isNew(f.first().Started) }

// stormAt returns the outage that explains one of its hits, if any.
func (f *flare) stormAt(h *hit) *storm {
	if !f.until.IsZero() && h.run.Started.After(f.until) {
		return nil
	}
	return f.storm.root()
}

// repeats reports whether the flare has two independent runs.
func (f *flare) repeats() bool {
	change := f.first().change
	return slices.ContainsFunc(f.hits[1:], func(h *hit) bool { return change == 0 || h.run.change != change })
}

// arrivals yields the flare's first run on each job.
func (f *flare) arrivals(yield func(*run) bool) {
	const usual = 32 // so that most lists stay on the stack
	jobs := make([]int, 0, usual)
	for _, h := range f.hits {
		if at, seen := slices.BinarySearch(jobs, h.run.lane.number); !seen {
			if jobs = slices.Insert(jobs, at, h.run.lane.number); !yield(h.run) {
				return
			}
		}
	}
}

// jobs counts those that the flare is on.
func (f *flare) jobs() (n int) {
	for range f.arrivals {
		n++
	}
	return n
}

// share returns the part of its jobs' runs that the flare struck while it lasted.
func (f *flare) share() float64 {
	lanes, runs := map[*lane]bool{}, 0
	for _, h := range f.hits {
		if l := h.run.lane; !lanes[l] {
			lanes[l], runs = true, runs+len(runsIn(l.runs, f.first().Started, f.last().Started))
		}
	}
	return float64(len(f.hits)) / float64(max(runs, len(f.hits)))
}

// weather is what the search for storms knows of a bug.
type weather struct {
	// usualFrom is when it stopped being new, if it has.
	usualFrom time.Time
	// storm is the last that it was caught in.
	storm *storm
}

func (w *weather) isNew(at time.Time) bool { return w.usualFrom.IsZero() || at.Before(w.usualFrom) }

// flares returns the flares that last until a time or beyond, each bug's together and in time order.
// Only new bugs can be part of an outage, and only if any is searched for, so the hits of others stay in one piece.
func (p *Plan) flares(since time.Time, search bool) []flare {
	var flares []flare
	for _, b := range p.bugs {
		if len(b.all) == 0 || b.all[len(b.all)-1].run.Started.Before(since) || b.noise != "" {
			continue
		}
		hits := hitsFrom(b.all, since.Add(-p.policy.Window))
		if b.causeOn != nil {
			hits = without(hits, func(h *hit) bool { return b.isNoise(h.Kind, h.run.lane.jobKey) })
		}
		b.usualFrom = usualFrom(hits, p.newTestsInAStorm())
		start, cut := 0, search && b.isNew(since)
		for i, h := range hits {
			if i+1 < len(hits) && (!cut || !pauses(h.run, hits[i+1].run)) {
				continue
			}
			if !h.run.Started.Before(since) {
				flares = append(flares, flare{bug: b, hits: hits[start : i+1]})
			}
			start = i + 1
		}
	}
	return flares
}

// usualFrom returns when a bug had struck often enough to be usual, not counting runs in which many tests failed.
func usualFrom(hits []*hit, many int) time.Time {
	spells, from := 0, time.Time{}
	for _, h := range hits {
		if h.run.tests >= many || spells > 0 && h.run.Started.Sub(from) < spell {
			continue
		}
		if spells, from = spells+1, h.run.Started; spells == usualSpells {
			return from
		}
	}
	return time.Time{}
}

// pauses reports whether a flare ends between two hits. A job that runs once a night gives no sign in between.
func pauses(a, b *run) bool {
	gap := b.Started.Sub(a.Started)
	if gap <= stormMargin {
		return false
	}
	if a.MatchOnly || b.MatchOnly {
		return gap >= spell
	}
	// spared goes through a lane's runs from one of the two towards the other.
	spared := func(from *run, step int) bool {
		n := 0
		for i := from.inLane + step; n < sparedRuns && i >= 0 && i < len(from.lane.runs); i += step {
			if r := from.lane.runs[i]; r.index <= a.index || r.index >= b.index {
				break
			} else if gap >= spell || r.Result == model.Passed {
				n++
			}
		}
		return n == sparedRuns
	}
	return spared(a, 1) || b.lane != a.lane && spared(b, -1)
}

// nthPass returns the nth of the runs that passed, or nil. If jobs is set, only theirs count.
func nthPass(runs []*run, n int, jobs map[int]bool) *run {
	for _, r := range runs {
		if r.Result == model.Passed && (jobs == nil || jobs[r.lane.number]) {
			if n--; n == 0 {
				return r
			}
		}
	}
	return nil
}

// births returns the flares that began in a run or after it, of bugs that were new then, the earliest first.
func births(flares []flare, from *run) []*flare {
	var born []*flare
	for i := range flares {
		if f := &flares[i]; f.first().index >= from.index && !f.first().MatchOnly && f.bug.isNew(from.Started) {
			born = append(born, f)
		}
	}
	slices.SortFunc(born, func(a, b *flare) int {
		if a.first() == b.first() {
			return byID(a.bug, b.bug)
		}
		return cmp.Compare(a.first().index, b.first().index)
	})
	return born
}

// bornIn returns those of the flares, which are in order of birth, that began from one time to another.
func bornIn(born []*flare, from, to time.Time) []*flare {
	place := func(t time.Time) int {
		at, _ := slices.BinarySearchFunc(born, t, func(f *flare, t time.Time) int { return f.first().Started.Compare(t) })
		return at
	}
	return born[place(from):place(to.Add(1))]
}

// litters splits flares, which are in order of birth, by the run that they began in.
// One fault may have many symptoms, so evidence is counted in litters and not in bugs.
func litters(born []*flare) [][]*flare {
	var all [][]*flare
	start := 0
	for i, f := range born {
		if i+1 == len(born) || born[i+1].first() != f.first() {
			all, start = append(all, born[start:i+1]), i+1
		}
	}
	return all
}
