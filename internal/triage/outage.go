package triage

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

const (
	// usualRuns is how many passing runs it takes to know what is usual.
	usualRuns = 30
	// A job is down while this share of its runs has an outage's bugs.
	downShare = 0.25
	// A job that passes this often, and for longer than a lull, after an outage began has no part in it.
	sparedPasses = 5
	// An outage is known to be over once its jobs have passed this often.
	overPasses = 8
	// A bug outlives an outage by striking this many independent runs after it.
	outlivingRuns = 3
)

// findOutages finds the storms, from runs[start] on, that no single run gives away.
// It goes by when bugs begin and end, which later runs do not change, so its verdicts hold.
func (p *Plan) findOutages(runs []*run, start int, flares []flare) {
	born := births(flares, runs[start])
	d := newRadar(runs, len(p.in.History.jobs), born)
	var latest *storm
	for i := start; i < len(runs); i++ {
		if !d.isBirth(i) {
			continue
		}
		last, ok := d.surgeFrom(i)
		if !ok {
			continue
		}
		o := outage{runs: runs, earlier: p.in.History.runs[:runs[i].index], born: born, began: runs[i].Started, ended: runs[last].Started}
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
	p.joinKin(born)
}

// An outage is a surge under examination.
type outage struct {
	// runs are those that are searched, and earlier all before it.
	runs, earlier []*run
	// born holds the flares that may be part of it, in order of birth.
	born         []*flare
	began, ended time.Time
	// down holds the numbers of its jobs.
	down map[int]bool
}

// members works out how long the outage lasted, and returns its flares. It returns none if the surge is no outage.
func (o *outage) members() []*flare {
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
			rest := slices.DeleteFunc(slices.Clone(suspects), func(f *flare) bool { return !o.isOutlivedBy(f) })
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
func (o *outage) isWorseThanUsual(end time.Time) bool {
	const (
		clearly   = 0.85
		lookBack  = 2000 // runs
		fewestOwn = 10
	)
	passRate := func(runs []*run, jobs map[int]bool) (rate float64, n int) {
		passed := 0
		for _, r := range runs {
			if r.MatchOnly || jobs != nil && !jobs[r.lane.number] {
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
	if n < fewestOwn {
		usual, _ = passRate(earlier, nil)
	}
	during, _ := passRate(runsIn(o.runs, o.began, end), o.down)
	return during <= clearly*usual
}

// suspects finds the jobs that were down, and returns the flares that began on them meanwhile.
func (o *outage) suspects() []*flare {
	born := slices.DeleteFunc(slices.Clone(bornIn(o.born, o.began.Add(-spell), o.ended.Add(stormMargin))), func(f *flare) bool {
		// Where runs are few, the first that it struck may lie hours before the surge.
		return f.storm != nil || !f.bug.isNew(o.began) || o.began.Sub(f.last().Started) > stormMargin || o.isLaterRegression(f)
	})
	type course struct {
		onset        *run
		passes, hits int
		// runs counts from the onset.
		runs int
	}
	courses := map[int]course{}
	o.walk(born, o.ended.Add(stormMargin), func(r *run, struck bool) {
		c := courses[r.lane.number]
		if struck {
			if c.hits++; c.onset == nil {
				c.onset = r
			}
		}
		if c.onset == nil && r.Result == model.Passed {
			c.passes++
		} else if c.onset != nil && (struck || !r.Started.After(o.ended)) {
			c.runs++
		}
		courses[r.lane.number] = c
	})
	o.down = map[int]bool{}
	for job, c := range courses {
		if c.onset == nil || c.passes > sparedPasses && c.onset.Started.Sub(o.began) > lull {
			continue
		}
		o.down[job] = c.hits > sparedPasses || float64(c.hits) >= downShare*float64(c.runs+c.passes)
	}
	for _, litter := range litters(born) {
		if len(litter) >= fewestNewTests {
			o.down[litter[0].first().lane.number] = true
		}
	}
	return slices.DeleteFunc(born, func(f *flare) bool {
		return !slices.ContainsFunc(f.hits, func(h *hit) bool { return o.down[h.run.lane.number] })
	})
}

// isLaterRegression reports whether a flare broke jobs that had gone on passing in the outage, and then failed nearly all their runs.
func (o *outage) isLaterRegression(f *flare) bool {
	const fewestHits, steady = 6, 0.75
	first := f.first()
	if len(f.hits) < fewestHits || first.tests >= fewestNewTests || first.Started.Sub(o.began) < stormMargin {
		return false
	}
	jobs := map[int]bool{}
	for r := range f.arrivals {
		jobs[r.lane.number] = true
	}
	return nthPass(runsIn(o.runs, o.began, first.Started), sparedRuns, jobs) != nil && f.share() >= steady
}

// walk visits the runs from the outage's start to a time, and says whether some of the flares struck each.
func (o *outage) walk(flares []*flare, to time.Time, visit func(r *run, struck bool)) {
	runs := runsIn(o.runs, o.began, to)
	struck := make([]bool, len(runs))
	for _, f := range flares {
		for _, h := range f.hits {
			if at := h.run.index - runs[0].index; at >= len(runs) {
				break
			} else if at >= 0 {
				struck[at] = true
			}
		}
	}
	for i, r := range runs {
		if !r.MatchOnly {
			visit(r, struck[i])
		}
	}
}

// end returns when most of the flares had stopped, or when their jobs recovered if that was sooner.
func (o *outage) end(flares []*flare) time.Time {
	var ends []time.Time
	for _, litter := range litters(flares) {
		lasts := make([]time.Time, len(litter))
		for i, f := range litter {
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
	for _, f := range flares {
		for r := range f.arrivals {
			jobs[r.lane.number] = o.down[r.lane.number]
		}
	}
	sum, best, end := 0.0, 0.0, o.ended
	o.walk(flares, ends[at], func(r *run, struck bool) {
		switch {
		case !jobs[r.lane.number] || !r.Started.After(o.ended):
		case struck:
			// A run in which many tests fail is seldom chance, so a few of them keep an outage going.
			if r.tests >= fewestNewTests {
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

// isOutlivedBy reports whether a flare went on after the outage, as a real bug that began in it does.
func (o *outage) isOutlivedBy(f *flare) bool {
	beyond := f.last().Started.Sub(o.ended)
	if beyond <= stormMargin || independent(hitsFrom(f.hits, o.ended.Add(1))) < outlivingRuns {
		return false
	}
	return beyond > spell || o.isOver()
}

// isOver reports whether the jobs have shown that they are up again. Jobs that have not run show nothing.
func (o *outage) isOver() bool { return nthPass(runsAfter(o.runs, o.ended), overPasses, o.down) != nil }

// wasChance reports whether the flares were flakes that happened to show up together, as they do
// at the start of a history: their jobs mostly passed, and a good share of them came back.
func (o *outage) wasChance(flares []*flare) bool {
	struck, passed, back := 0, 0, 0
	o.walk(flares, o.ended, func(r *run, hit bool) {
		if hit {
			struck++
		} else if r.Result == model.Passed && o.down[r.lane.number] {
			passed++
		}
	})
	for _, f := range flares {
		if last := f.bug.all[len(f.bug.all)-1].run; last.Started.Sub(o.ended) > stormMargin && last.tests < fewestNewTests {
			back++
		}
	}
	return passed > struck && 2*back >= len(flares)
}

// storm makes a storm of the outage's flares. It is one with the latest if the two overlap.
func (o *outage) storm(members []*flare, latest *storm) *storm {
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
