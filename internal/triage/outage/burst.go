package outage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

const (
	// A bug is usual once it has occurred in this many episodes, each this long after the one before.
	usualEpisodes = 3
	episode       = 12 * time.Hour
	// A burst ends when its job has passed this often in a few hours, or run this often without it in an episode.
	sparedRuns = 4
)

// A burst is an unbroken stretch of one bug's hits, and its first run is its onset.
// An outage is a set of bursts that begin and end together.
type burst struct {
	bug *bug
	// hits holds at least one, and none that is noise.
	hits history.Hits
	// storm is the outage that it is part of. Where that is known to be over, until says when.
	storm *storm
	until time.Time
}

func (f *burst) first() *history.Run { return f.hits[0].Run }
func (f *burst) last() *history.Run  { return f.hits[len(f.hits)-1].Run }

// isNew reports whether the bug was new when the burst began.
func (f *burst) isNew() bool { return f.bug.isNew(f.first().Started) }

// stormAt returns the outage that explains one of its hits, if any.
func (f *burst) stormAt(h *history.Hit) *storm {
	if !f.until.IsZero() && h.Run.Started.After(f.until) {
		return nil
	}
	return f.storm.root()
}

// repeats reports whether the burst has two independent runs.
func (f *burst) repeats() bool {
	change := f.first().ChangeIndex
	return slices.ContainsFunc(f.hits[1:], func(h *history.Hit) bool { return change == 0 || h.Run.ChangeIndex != change })
}

// arrivals yields the burst's first run on each job.
func (f *burst) arrivals(yield func(*history.Run) bool) {
	const usual = 32 // so that most lists stay on the stack
	jobs := make([]int, 0, usual)
	for _, h := range f.hits {
		if at, seen := slices.BinarySearch(jobs, h.Run.Series.JobIndex); !seen {
			if jobs = slices.Insert(jobs, at, h.Run.Series.JobIndex); !yield(h.Run) {
				return
			}
		}
	}
}

// jobs counts those that the burst is on.
func (f *burst) jobs() (n int) {
	for range f.arrivals {
		n++
	}
	return n
}

// share returns the part of its jobs' runs that the burst hit while it lasted.
func (f *burst) share() float64 {
	lanes, runs := map[*history.Series]bool{}, 0
	for _, h := range f.hits {
		if l := h.Run.Series; !lanes[l] {
			lanes[l], runs = true, runs+len(l.Runs.Between(f.first().Started, f.last().Started))
		}
	}
	return float64(len(f.hits)) / float64(max(runs, len(f.hits)))
}

func (b *bug) isNew(at time.Time) bool { return b.usualFrom.IsZero() || at.Before(b.usualFrom) }

// bursts returns the bursts that last until a time or beyond, each bug's together and in time order.
// Only new bugs can be part of an outage, and only if any is searched for, so the hits of others stay in one piece.
func (p *search) bursts(since time.Time, split bool) []burst {
	var bursts []burst
	for _, suspect := range p.suspects {
		if len(suspect.Hits) == 0 || suspect.Hits.Last().Started.Before(since) {
			continue
		}
		b, hits := &bug{Bug: suspect.Bug}, suspect.Hits.From(since.Add(-p.policy.Window))
		b.usualFrom = usualFrom(hits, p.newTestsInAStorm())
		start, cut := 0, split && b.isNew(since)
		for i, h := range hits {
			if i+1 < len(hits) && (!cut || !pauses(h.Run, hits[i+1].Run)) {
				continue
			}
			if !h.Run.Started.Before(since) {
				bursts = append(bursts, burst{bug: b, hits: hits[start : i+1]})
			}
			start = i + 1
		}
	}
	return bursts
}

// usualFrom returns when a bug had occurred often enough to be usual, not counting runs in which many tests failed.
func usualFrom(hits history.Hits, many int) time.Time {
	episodes, from := 0, time.Time{}
	for _, h := range hits {
		if h.Run.Tests >= many || episodes > 0 && h.Run.Started.Sub(from) < episode {
			continue
		}
		if episodes, from = episodes+1, h.Run.Started; episodes == usualEpisodes {
			return from
		}
	}
	return time.Time{}
}

// pauses reports whether a burst ends between two hits. A job that runs once a night gives no sign in between.
func pauses(a, b *history.Run) bool {
	gap := b.Started.Sub(a.Started)
	if gap <= stormMargin {
		return false
	}
	if a.MatchOnly || b.MatchOnly {
		return gap >= episode
	}
	// spared goes through a series' runs from one of the two towards the other.
	spared := func(from *history.Run, step int) bool {
		n := 0
		for i := from.SeriesIndex + step; n < sparedRuns && i >= 0 && i < len(from.Series.Runs); i += step {
			if r := from.Series.Runs[i]; r.Index <= a.Index || r.Index >= b.Index {
				break
			} else if gap >= episode || r.Result == model.Passed {
				n++
			}
		}
		return n == sparedRuns
	}
	return spared(a, 1) || b.Series != a.Series && spared(b, -1)
}

// nthPass returns the nth of the runs that passed, or nil. If jobs is set, only theirs count.
func nthPass(runs history.Runs, n int, jobs map[int]bool) *history.Run {
	for _, r := range runs {
		if r.Result == model.Passed && (jobs == nil || jobs[r.Series.JobIndex]) {
			if n--; n == 0 {
				return r
			}
		}
	}
	return nil
}

// onsets returns the bursts that began in a run or after it, of bugs that were new then, the earliest first.
func onsets(bursts []burst, from *history.Run) []*burst {
	var begun []*burst
	for i := range bursts {
		if f := &bursts[i]; f.first().Index >= from.Index && !f.first().MatchOnly && f.bug.isNew(from.Started) {
			begun = append(begun, f)
		}
	}
	slices.SortFunc(begun, func(a, b *burst) int {
		if a.first() == b.first() {
			return byID(a.bug, b.bug)
		}
		return cmp.Compare(a.first().Index, b.first().Index)
	})
	return begun
}

// begunIn returns those of the bursts, which are in order of onset, that began from one time to another.
func begunIn(begun []*burst, from, to time.Time) []*burst {
	place := func(t time.Time) int {
		at, _ := slices.BinarySearchFunc(begun, t, func(f *burst, t time.Time) int { return f.first().Started.Compare(t) })
		return at
	}
	return begun[place(from):place(to.Add(1))]
}

// groups splits bursts, which are in order of onset, by the run that they began in.
// One fault may have many symptoms, so evidence is counted in groups and not in bugs.
func groups(begun []*burst) [][]*burst {
	var all [][]*burst
	start := 0
	for i, f := range begun {
		if i+1 == len(begun) || begun[i+1].first() != f.first() {
			all, start = append(all, begun[start:i+1]), i+1
		}
	}
	return all
}
