package outage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/triage/history"
)

const (
	// A run is part of an earlier storm when this share of its bugs is.
	sameStorm = 0.25
	// A run is a storm too when its newly failing tests reach StormSize divided by
	// this, and at least minNewTests.
	newTestsDivisor = 4
	minNewTests     = 5
	// The days before the window are searched too, so that a storm does not fall apart as it leaves the window.
	lookBack = 3 * day
	// Failures this close to a storm's are taken to be of the same event.
	stormMargin = 2 * time.Hour
)

// A storm is an [Outage] while it is being put together. Storms that turn out to be one are joined by union-find.
type storm struct {
	into *storm
	// began is the start of its latest unbroken stretch, and last that of its latest run.
	began, last time.Time
	// name is the least id of the bugs that it began with. It puts storms that began together in order.
	name string
	// size counts the bugs that it has caught, and votes is scratch space for continuing.
	size, votes int

	// claims is set once the storm is whole.
	claims []claim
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

// A runBugs is what the search for storms knows of a run.
type runBugs struct {
	// bugs counts those that are not noise, and free holds those of them that no outage explains, if they may be many.
	bugs int
	free []*bug
	// storm is the one that the free bugs make, or else an outage that hit the run.
	storm *storm
	// crowded is set when the new tests among the free bugs make a storm.
	crowded bool
}

func (p *search) newTestsInAStorm() int { return max(p.policy.StormSize/newTestsDivisor, minNewTests) }

// isNewTest reports whether a bug is a new failing test or crash. A single fault often prints several loose errors.
func isNewTest(b *bug, r *history.Run) bool {
	return history.IsTestOrCrash(b.Anchor.Example.Kind) && b.isNew(r.Started)
}

// run returns the outages, oldest first.
func (p *search) run() []*Outage {
	since := p.From.Add(-lookBack)
	runs := p.Runs.Between(since, p.To)
	if len(runs) == 0 {
		return nil
	}
	// Without passing runs before it, nothing shows that a stretch is unusual.
	// Logs that were copied at one time have no before and after.
	start := len(runs)
	if known := nthPass(p.Runs, usualRuns, nil); known != nil {
		start = max(known.Index-runs[0].Index, len(runs)-len(runs.After(p.Runs[0].Started.Add(stormMargin))))
	}
	bursts := p.bursts(since, start < len(runs))
	if start < len(runs) {
		p.findOutages(runs, start, bursts)
	}

	timeline, enough := make([]runBugs, len(runs)), min(p.newTestsInAStorm(), p.policy.StormSize)
	for i := range bursts {
		f := &bursts[i]
		f.hits = f.hits.From(since)
		for _, h := range f.hits {
			if len(h.Run.Hits) < enough {
				continue
			}
			r := &timeline[h.Run.Index-runs[0].Index]
			r.bugs++
			if s := f.stormAt(h); s == nil {
				r.free = append(r.free, f.bug)
			} else if r.storm == nil || s.before(r.storm) {
				r.storm = s
			}
		}
	}
	p.findStormRuns(runs, timeline)
	return p.settleStorms(bursts, func(f *burst, h *history.Hit) (s *storm, huge bool) {
		r := &timeline[h.Run.Index-runs[0].Index]
		s, huge = f.stormAt(h), r.bugs >= p.policy.StormSize
		if s == nil && (huge || r.crowded && isNewTest(f.bug, h.Run)) {
			s = r.storm.root()
		}
		return s, huge
	})
}

// findStormRuns finds the runs that are storms by the number of their bugs alone.
func (p *search) findStormRuns(runs history.Runs, timeline []runBugs) {
	var young *storm
	chronic := p.chronicJobs(runs)
	for i, run := range runs {
		r := &timeline[i]
		caught, huge := r.free, len(r.free) >= p.policy.StormSize
		if !huge {
			caught = slices.DeleteFunc(caught, func(b *bug) bool { return !isNewTest(b, run) })
			if len(caught) < p.newTestsInAStorm() || chronic[run.Series.JobIndex] {
				continue
			}
		}
		r.storm, r.crowded = continuing(caught, run.Started, run.Started), true
		// An outage fails other tests in each job, so storms that begin together are one.
		if huge && run.Started.Sub(r.storm.began) <= episode {
			if young.overlaps(run.Started, episode) {
				r.storm = join(young, r.storm)
			}
			young = r.storm
		}
	}
}

// chronicJobs says, by a job's number, whether it is usual for many of its tests to fail: in most runs, or day after day.
func (p *search) chronicJobs(runs history.Runs) []bool {
	const minRuns, share, manyEpisodes = 100, 0.75, 8
	type jobState struct {
		all, crowded, episodes int
		episodeFrom            time.Time
	}
	jobStates := make([]jobState, len(p.Jobs))
	for _, r := range runs {
		c := &jobStates[r.Series.JobIndex]
		if c.all++; r.Tests < p.newTestsInAStorm() {
			continue
		}
		if c.crowded++; c.episodes == 0 || r.Started.Sub(c.episodeFrom) >= episode {
			c.episodes, c.episodeFrom = c.episodes+1, r.Started
		}
	}
	chronic := make([]bool, len(jobStates))
	for job, c := range jobStates {
		chronic[job] = c.crowded >= minRuns && (float64(c.crowded) >= share*float64(c.all) || c.episodes >= manyEpisodes)
	}
	return chronic
}

// continuing returns the storm of some bugs that occurred together: an earlier one with many of them, else a new one.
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
		s = &storm{began: from, name: slices.MinFunc(bugs, byID).ID}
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
