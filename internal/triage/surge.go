package triage

import (
	"math"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// Scores are natural logarithms of how much better "these jobs are down"
// explains their runs than "all is as usual" does.
const (
	// downRate is the share of a job's runs that an outage is taken to fail.
	downRate = 0.6
	// leastOddRate keeps a job with a spotless record from making one failure a sensation.
	leastOddRate = 0.01
	// repeatScore is added where the same new bug has just struck another run.
	repeatScore = 1.5
	// jobPenalty is the price of picking a job after seeing its runs.
	jobPenalty = 1.7
	// surgeScore is what chance reaches once in some thousands of tries.
	surgeScore = 8
	// A job is down by its own evidence with downScore, and was up with upScore.
	downScore, upScore = 5, -4
	// A surge that gains nothing in this long is over, and a job that joins this late has a fault of its own.
	lull = 6 * time.Hour
	// usualRuns is how many passing runs it takes to know what is usual.
	usualRuns = 30
)

// A radar finds surges: stretches of time in which some jobs fail with new bugs
// far more often than they usually do. Such a run is called odd.
type radar struct {
	runs []*run
	// blips holds what a sweep needs of each run, close together in memory.
	blips []blip
	// odd and usual are what such a run adds to a job's score, by the job's number.
	odd, usual []float64
	// sums and changes are scratch space for a sweep.
	sums    []float64
	changes map[int]bool
}

type blip struct {
	// struck is nil for a run without bugs.
	*struck
	// at counts from the start of the first run.
	at  time.Duration
	job int
	// A run that is neither odd nor usual says nothing. One repeats if a new bug of it had just struck another.
	odd, usual, repeats bool
}

// A surge is a range of the radar's runs, with the numbers of the jobs that were down.
type surge struct {
	first, last int
	down, late  map[int]bool
}

func newRadar(h *History, runs []*run, timeline []*struck) *radar {
	jobs := len(h.jobs)
	d := &radar{runs: runs, blips: make([]blip, len(runs)), changes: map[int]bool{},
		odd: make([]float64, jobs), usual: make([]float64, jobs), sums: make([]float64, jobs)}
	for i, r := range runs {
		d.blips[i] = blip{struck: timeline[i], at: r.Started.Sub(runs[0].Started), job: r.lane.number, usual: r.Result == model.Passed}
	}
	d.refresh(0)
	// Only runs that follow a usual one count towards the usual rate, so that outages do not raise it.
	onsets, chances, wasOdd := make([]float64, jobs), make([]float64, jobs), make([]bool, jobs)
	var allOnsets, allChances float64
	lastHit := map[*bug]*run{}
	for i, r := range runs {
		job, odd := d.blips[i].job, d.blips[i].odd
		if !wasOdd[job] {
			chances[job], allChances = chances[job]+1, allChances+1
			if odd {
				onsets[job], allOnsets = onsets[job]+1, allOnsets+1
			}
		}
		if wasOdd[job] = odd; !odd {
			continue
		}
		for _, b := range timeline[i].bugs {
			if last := lastHit[b]; last != nil && b.isNew(r.Started) && r.Started.Sub(last.Started) < lull && (r.Change == "" || r.Change != last.Change) {
				d.blips[i].repeats = true
			}
			lastHit[b] = r
		}
	}
	// A job with few runs is taken to be like the others.
	const borrowed = 50
	for job := range jobs {
		rate := min(max((onsets[job]+borrowed*allOnsets/allChances)/(chances[job]+borrowed), leastOddRate), downRate)
		d.odd[job], d.usual[job] = math.Log(downRate/rate), math.Log((1-downRate)/(1-rate))
	}
	return d
}

// refresh works out which runs are odd, from one place on.
func (d *radar) refresh(from int) {
	for i := from; i < len(d.blips); i++ {
		if r := &d.blips[i]; r.struck != nil && r.Result == model.Failed && !r.MatchOnly {
			r.odd = !r.surged && slices.ContainsFunc(r.bugs, func(b *bug) bool { return b.isNew(r.Started) })
			r.usual = !r.surged && !r.odd
		}
	}
}

// score returns what a run adds to its job's score. Within a sweep, a pull request is odd once.
func (d *radar) score(r *blip) float64 {
	switch {
	case r.usual:
		return d.usual[r.job]
	case !r.odd:
		return 0
	case r.change != 0:
		if d.changes[r.change] {
			return 0
		}
		d.changes[r.change] = true
	}
	if r.repeats {
		return d.odd[r.job] + repeatScore
	}
	return d.odd[r.job]
}

// sweep scores the runs from one place on, forwards or backwards, and tells
// visit the score so far until that returns false. The score is that of the
// jobs that look down, or of all jobs together where that is higher.
func (d *radar) sweep(from, step int, visit func(i int, score float64) bool) {
	clear(d.sums)
	clear(d.changes)
	var picked, all float64
	for i := from; i >= 0 && i < len(d.runs); i += step {
		add, sum := d.score(&d.blips[i]), &d.sums[d.blips[i].job]
		picked += max(*sum+add-jobPenalty, 0) - max(*sum-jobPenalty, 0)
		*sum, all = *sum+add, all+add
		if !visit(i, max(picked, all)) {
			return
		}
	}
}

// surgeFrom returns the surge that starts at or soon after an odd run, if there is one.
func (d *radar) surgeFrom(start int) (surge, bool) {
	// Sums that should be equal differ by rounding.
	const nothing = 1e-6
	s := surge{first: start, last: start}
	best := 0.0
	d.sweep(start, 1, func(i int, score float64) bool {
		if score > best+nothing {
			best, s.last = score, i
		}
		return score > nothing && d.blips[i].at-d.blips[s.last].at <= lull
	})
	if best < surgeScore {
		return s, false
	}
	best = 0
	d.sweep(s.last, -1, func(i int, score float64) bool {
		if score > best+nothing && d.blips[i].at-d.blips[start].at <= lull {
			best, s.first = score, i
		}
		return i > start
	})
	d.pickJobs(&s)
	return s, true
}

// pickJobs finds the jobs that were down, and sets aside those that went down long after the first.
func (d *radar) pickJobs(s *surge) {
	type course struct {
		// least is the lowest that its score has been, and onset its first odd run after that.
		least float64
		onset time.Time
	}
	courses := map[int]course{}
	d.sweep(s.first, 1, func(i int, _ float64) bool {
		job := d.blips[i].job
		c := courses[job]
		if d.sums[job] < c.least {
			c = course{least: d.sums[job]}
		} else if c.onset.IsZero() && d.blips[i].odd {
			c.onset = d.runs[i].Started
		}
		courses[job] = c
		return i < s.last
	})
	began := d.runs[s.last].Started
	for job, c := range courses {
		if d.sums[job]-c.least >= downScore && c.onset.Before(began) {
			began = c.onset
		}
	}
	s.down, s.late = map[int]bool{}, map[int]bool{}
	for job, c := range courses {
		if c.least <= upScore && c.onset.Sub(began) > lull {
			s.late[job] = true
		} else if d.sums[job] > 0 {
			s.down[job] = true
		}
	}
}
