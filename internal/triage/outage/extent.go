package outage

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

const (
	// usualRuns is how many passing runs it takes to know what is usual.
	usualRuns = 30
	// A job is down while this share of its runs has an outage's bugs.
	downShare = 0.25
	// A job that passes this often, and for longer than a quiet gap, after an outage began has no part in it.
	sparedPasses = 5
	// An outage is known to be over once its jobs have passed this often.
	overPasses = 8
	// A bug outlives an outage by hitting this many independent runs after it.
	outlivingRuns = 3
)

// findOutages finds the storms, from runs[start] on, that no single run gives away.
// It goes by when bugs begin and end, which later runs do not change, so its verdicts hold.
func (p *search) findOutages(runs history.Runs, start int, bursts []burst) {
	begun := onsets(bursts, runs[start])
	d := newSpikeDetector(runs, len(p.Jobs), begun)
	var latest *storm
	for i := start; i < len(runs); i++ {
		if !d.isOnset(i) {
			continue
		}
		last, ok := d.spikeFrom(i)
		if !ok {
			continue
		}
		o := candidate{runs: runs, earlier: p.Runs[:runs[i].Index], begun: begun, began: runs[i].Started, ended: runs[last].Started}
		members := o.members()
		if len(members) < 2 || o.wasChance(members) {
			i += (last - i) / 4 // A later part of it may still be one, but trying each start would cost too much.
			continue
		}
		latest = o.storm(members, latest)
		for _, f := range members {
			d.count(f, -1)
		}
	}
	p.joinSameFault(begun)
}

// A candidate is a spike under examination.
type candidate struct {
	// runs are those that are searched, and earlier all before it.
	runs, earlier history.Runs
	// begun holds the bursts that may be part of it, in order of onset.
	begun        []*burst
	began, ended time.Time
	// down holds the numbers of its jobs.
	down map[int]bool
}

// members works out how long the outage lasted, and returns its bursts. It returns none if the spike is no outage.
func (o *candidate) members() []*burst {
	suspects := o.suspects()
	if !o.isWorseThanUsual(o.ended) {
		return nil
	}
	if s := shapeOf(suspects); !s.isMany() && s.mixes < manyMixes && !s.isOneFault() {
		return nil
	}
	for {
		end := o.end(suspects)
		if !end.After(o.ended) {
			// Many bugs that go on are the outage itself, or a second one that overlaps it.
			rest := slices.DeleteFunc(slices.Clone(suspects), func(f *burst) bool { return !o.isOutlivedBy(f) })
			if shapeOf(rest).isMany() {
				end = o.end(rest)
			}
		}
		if !end.After(o.ended) || !o.isWorseThanUsual(end) {
			return slices.DeleteFunc(suspects, o.isOutlivedBy)
		}
		o.ended = end
		suspects = o.suspects()
	}
}

// isWorseThanUsual reports whether the jobs passed clearly less often, up to a time, than before the outage.
// Where much fails all the time, each of its many bugs is new at first, and that is no outage.
func (o *candidate) isWorseThanUsual(end time.Time) bool {
	const (
		clearly  = 0.85
		lookBack = 2000 // runs
		minOwn   = 10
	)
	passRate := func(runs history.Runs, jobs map[int]bool) (rate float64, n int) {
		passed := 0
		for _, r := range runs {
			if r.MatchOnly || jobs != nil && !jobs[r.Series.JobIndex] {
				continue
			}
			if n++; r.Result == model.Passed {
				passed++
			}
		}
		return float64(passed) / float64(max(n, 1)), n
	}
	earlier := o.earlier[max(len(o.earlier)-lookBack, 0):]
	usual, n := passRate(earlier, o.down)
	if n < minOwn {
		usual, _ = passRate(earlier, nil)
	}
	during, _ := passRate(o.runs.Between(o.began, end), o.down)
	return during <= clearly*usual
}

// suspects finds the jobs that were down, and returns the bursts that began on them meanwhile.
func (o *candidate) suspects() []*burst {
	begun := slices.DeleteFunc(slices.Clone(begunIn(o.begun, o.began.Add(-episode), o.ended.Add(stormMargin))), func(f *burst) bool {
		// Where runs are few, the first that it hit may lie hours before the spike.
		return f.storm != nil || !f.bug.isNew(o.began) || o.began.Sub(f.last().Started) > stormMargin || o.isLaterRegression(f)
	})
	type jobState struct {
		onset        *history.Run
		passes, hits int
		// runs counts from the onset.
		runs int
	}
	jobStates := map[int]jobState{}
	o.walk(begun, o.ended.Add(stormMargin), func(r *history.Run, wasHit bool) {
		c := jobStates[r.Series.JobIndex]
		if wasHit {
			if c.hits++; c.onset == nil {
				c.onset = r
			}
		}
		if c.onset == nil && r.Result == model.Passed {
			c.passes++
		} else if c.onset != nil && (wasHit || !r.Started.After(o.ended)) {
			c.runs++
		}
		jobStates[r.Series.JobIndex] = c
	})
	o.down = map[int]bool{}
	for job, c := range jobStates {
		if c.onset == nil || c.passes > sparedPasses && c.onset.Started.Sub(o.began) > quietGap {
			continue
		}
		o.down[job] = c.hits > sparedPasses || float64(c.hits) >= downShare*float64(c.runs+c.passes)
	}
	for _, group := range groups(begun) {
		if len(group) >= minNewTests {
			o.down[group[0].first().Series.JobIndex] = true
		}
	}
	return slices.DeleteFunc(begun, func(f *burst) bool {
		return !slices.ContainsFunc(f.hits, func(h *history.Hit) bool { return o.down[h.Run.Series.JobIndex] })
	})
}

// isLaterRegression reports whether a burst broke jobs that had gone on passing in the outage, and then failed nearly all their runs.
func (o *candidate) isLaterRegression(f *burst) bool {
	const minHits, steady = 6, 0.75
	first := f.first()
	if len(f.hits) < minHits || first.Tests >= minNewTests || first.Started.Sub(o.began) < stormMargin {
		return false
	}
	jobs := map[int]bool{}
	for r := range f.arrivals {
		jobs[r.Series.JobIndex] = true
	}
	return nthPass(o.runs.Between(o.began, first.Started), sparedRuns, jobs) != nil && f.share() >= steady
}

// walk visits the runs from the outage's start to a time, and says whether some of the bursts hit each.
func (o *candidate) walk(bursts []*burst, to time.Time, visit func(r *history.Run, wasHit bool)) {
	runs := o.runs.Between(o.began, to)
	wasHit := make([]bool, len(runs))
	for _, f := range bursts {
		for _, h := range f.hits {
			if at := h.Run.Index - runs[0].Index; at >= len(runs) {
				break
			} else if at >= 0 {
				wasHit[at] = true
			}
		}
	}
	for i, r := range runs {
		if !r.MatchOnly {
			visit(r, wasHit[i])
		}
	}
}

// end returns when most of the bursts had stopped, or when their jobs recovered if that was sooner.
func (o *candidate) end(bursts []*burst) time.Time {
	var ends []time.Time
	for _, group := range groups(bursts) {
		lasts := make([]time.Time, len(group))
		for i, f := range group {
			lasts[i] = f.last().Started
		}
		slices.SortFunc(lasts, time.Time.Compare)
		ends = append(ends, lasts[(len(lasts)-1)/2])
	}
	if len(ends) == 0 {
		return o.began
	}
	slices.SortFunc(ends, time.Time.Compare)
	at := (len(ends) - 1) / 2
	for at+1 < len(ends) && ends[at+1].Sub(ends[at]) <= stormMargin {
		at++
	}
	if !ends[at].After(o.ended) {
		return ends[at]
	}
	jobs := map[int]bool{}
	for _, f := range bursts {
		for r := range f.arrivals {
			jobs[r.Series.JobIndex] = o.down[r.Series.JobIndex]
		}
	}
	sum, best, end := 0.0, 0.0, o.ended
	o.walk(bursts, ends[at], func(r *history.Run, wasHit bool) {
		switch {
		case !jobs[r.Series.JobIndex] || !r.Started.After(o.ended):
		case wasHit:
			// A run in which many tests fail is seldom chance, so a few of them keep an outage going.
			if r.Tests >= minNewTests {
				sum++
			}
			if sum += 1 - downShare; sum >= best {
				best, end = sum, r.Started
			}
		case r.Result == model.Passed:
			sum -= downShare
		}
	})
	return end
}

// isOutlivedBy reports whether a burst went on after the outage, as a real bug that began in it does.
func (o *candidate) isOutlivedBy(f *burst) bool {
	beyond := f.last().Started.Sub(o.ended)
	if beyond <= stormMargin || f.hits.From(o.ended.Add(1)).Independent() < outlivingRuns {
		return false
	}
	return beyond > episode || o.isOver()
}

// isOver reports whether the jobs have shown that they are up again. Jobs that have not run show nothing.
func (o *candidate) isOver() bool { return nthPass(o.runs.After(o.ended), overPasses, o.down) != nil }

// wasChance reports whether the bursts were flakes that happened to show up together, as they do
// at the start of a history: their jobs mostly passed, and a good share of them came back.
func (o *candidate) wasChance(bursts []*burst) bool {
	wasHit, passed, back := 0, 0, 0
	o.walk(bursts, o.ended, func(r *history.Run, hit bool) {
		if hit {
			wasHit++
		} else if r.Result == model.Passed && o.down[r.Series.JobIndex] {
			passed++
		}
	})
	for _, f := range bursts {
		if last := f.bug.All.Last(); last.Started.Sub(o.ended) > stormMargin && last.Tests < minNewTests {
			back++
		}
	}
	return passed > wasHit && 2*back >= len(bursts)
}

// storm makes a storm of the outage's bursts. It is one with the latest if the two overlap.
func (o *candidate) storm(members []*burst, latest *storm) *storm {
	bugs := make([]*bug, len(members))
	for i, f := range members {
		bugs[i] = f.bug
	}
	s := continuing(bugs, o.began, o.ended)
	if latest.overlaps(o.began, 2*day) {
		s = join(latest, s)
	}
	var until time.Time
	if o.isOver() {
		until = o.ended.Add(stormMargin)
	}
	for _, f := range members {
		f.storm, f.until = s, until
	}
	return s
}
