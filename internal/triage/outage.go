package triage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

const (
	// A surge is an outage when this many of its bugs leave this share of its runs, and this many, unexplained.
	fewBugs     = 4
	restShare   = 0.25
	fewestRuns  = 3
	fewestJobs  = 3
	crowdedRuns = 1.5 // new bugs in a run, on average
	// A bug began after another when chance would explain its late start less often than this.
	lateChance = 0.01
)

// findOutages finds the storms that no single run gives away. They are surges
// that one bug does not explain: either a great many bugs strike, or a few that
// begin together and look like one fault in the words of several tools.
func (p *Plan) findOutages(runs []*run, timeline []*struck) {
	// Without passing runs before it, nothing shows that a stretch is unusual.
	passed, start := 0, -1
	for _, r := range p.in.History.runs {
		if r.Result == model.Passed {
			if passed++; passed == usualRuns {
				start = len(runs) - len(runsAfter(runs, r.Started))
				break
			}
		}
	}
	if start < 0 {
		return
	}
	d := newRadar(p.in.History, runs, timeline)
	for i := start; i < len(runs); i++ {
		// Each turn makes some run less odd, and the same run may start another surge.
		for d.blips[i].odd {
			if s, ok := d.surgeFrom(i); !ok || !p.examine(d, s) {
				break
			}
			d.refresh(i)
		}
	}
}

// A suspect is a new bug in a surge, with its runs there.
type suspect struct {
	*bug
	runs []*struck
}

// examine makes a storm of the surge if it is an outage. It returns false if it changed nothing.
func (p *Plan) examine(d *radar, s surge) bool {
	var suspects []suspect
	place, odd := map[*bug]int{}, 0
	for i := s.first; i <= s.last; i++ {
		r := &d.blips[i]
		if !r.odd || !s.down[r.job] {
			continue
		}
		odd++
		for _, b := range r.bugs {
			if !b.isNew(r.Started) {
				continue
			}
			at, ok := place[b]
			if !ok {
				at, place[b], suspects = len(suspects), len(suspects), append(suspects, suspect{bug: b})
			}
			suspects[at].runs = append(suspects[at].runs, r.struck)
		}
	}
	slices.SortFunc(suspects, func(a, b suspect) int { return cmp.Or(cmp.Compare(len(b.runs), len(a.runs)), byID(a.bug, b.bug)) })
	if len(suspects) == 0 {
		return false
	}
	if _, crowded, jobs := spread(suspects); crowded || jobs >= fewestJobs {
		if rest, _, _ := spread(suspects[min(fewBugs, len(suspects)):]); rest >= fewestRuns && float64(rest) >= restShare*float64(odd) {
			s.last = d.aftermath(s, suspects[:min(fewBugs, len(suspects))]) - 1
			return d.catch(s, suspects, true)
		}
	}
	together := d.earliest(s, suspects)
	if len(together) == 0 {
		return false
	}
	if p.oneFault(together) {
		return d.catch(s, together, false)
	}
	// They explain their runs, as a regression does.
	for _, b := range together {
		b.usualFrom = b.runs[0].Started
	}
	return true
}

// aftermath returns the place from which one bug goes on alone, as a real one
// that began in the outage does. If none does, that is just past the surge.
func (d *radar) aftermath(s surge, suspects []suspect) int {
	const enough = 3
	from, best := s.last+1, enough
	for _, b := range suspects {
		alone := 0
		for i := s.last; i > s.first; i-- {
			if !s.down[d.blips[i].job] || !d.blips[i].odd {
				continue
			}
			// A bug may have a second symptom.
			if r := &d.blips[i]; r.huge || !slices.Contains(r.bugs, b.bug) || len(r.newBugs()) > 2 {
				alone -= 2
			} else if alone++; alone > best {
				from, best = i, alone
			}
		}
	}
	return from
}

// spread counts the independent runs and the jobs that some bugs are in, and reports whether those runs hold several each.
func spread(suspects []suspect) (independent int, crowded bool, jobs int) {
	var runs []*struck
	hits := 0
	for _, b := range suspects {
		hits += len(b.runs)
		for _, r := range b.runs {
			if !r.counted {
				runs, r.counted = append(runs, r), true
			}
		}
	}
	onJobs, changes := map[int]bool{}, map[int]bool{}
	for _, r := range runs {
		if r.change == 0 || !changes[r.change] {
			independent++
		}
		r.counted, onJobs[r.lane.number], changes[r.change] = false, true, true
	}
	return independent, float64(hits) >= crowdedRuns*float64(len(runs)), len(onJobs)
}

// earliest returns the first of the bugs that struck more than once, and those that may have begun with it.
func (d *radar) earliest(s surge, suspects []suspect) []suspect {
	suspects = slices.DeleteFunc(slices.Clone(suspects), func(b suspect) bool {
		n, _, _ := spread([]suspect{b})
		return n < 2
	})
	if len(suspects) == 0 {
		return nil
	}
	began := slices.MinFunc(suspects, func(a, b suspect) int { return a.runs[0].Started.Compare(b.runs[0].Started) }).runs[0].Started
	return slices.DeleteFunc(suspects, func(b suspect) bool {
		lanes := map[*lane]bool{}
		for _, r := range b.runs {
			lanes[r.lane] = true
		}
		before, all := 0, 0
		for l := range lanes {
			before += len(runsIn(l.runs, began.Add(-time.Nanosecond), b.runs[0].Started.Add(-time.Nanosecond)))
			all += len(runsIn(l.runs, began.Add(-time.Nanosecond), d.runs[s.last].Started))
		}
		return b.runs[0].Started.Sub(began) > stormMargin && math.Pow(1-float64(before)/float64(all), float64(len(b.runs))) < lateChance
	})
}

// oneFault reports whether a few bugs that began together look like one fault.
// Two regressions can land in the same hour, so it takes more than the timing.
func (p *Plan) oneFault(bugs []suspect) bool {
	infra, travelling := 0, 0
	for _, b := range bugs {
		if p.infrastructure(b.bug) {
			infra++
		}
		if _, _, jobs := spread([]suspect{b}); jobs > 1 {
			travelling++
		}
	}
	_, crowded, jobs := spread(bugs)
	return jobs > 1 && infra > 1 || jobs >= fewestJobs && (travelling > 1 || len(bugs) > jobs) || crowded && len(bugs) > 2
}

// catch makes a storm of the suspects' runs in and around the surge. A wide
// outage takes every new bug on its jobs, and lasts as long as it likes. A few
// bugs become usual after a day, and are then judged one by one.
func (d *radar) catch(s surge, suspects []suspect, wide bool) (took bool) {
	members := map[*bug]bool{}
	for _, b := range suspects {
		members[b.bug] = true
		if wide {
			b.usualFrom = time.Time{}
		}
	}
	from, to := d.runs[s.first].Started, d.runs[s.last].Started
	found := continuing(slices.SortedFunc(maps.Keys(members), byID), from, to)
	for _, blip := range d.blips[len(d.runs)-len(runsAfter(d.runs, from.Add(-stormMargin))):] {
		r := blip.struck
		if r == nil || r.MatchOnly || s.late[r.lane.number] {
			continue
		}
		if r.Started.Sub(to) > stormMargin {
			break
		}
		all := wide && s.down[r.lane.number]
		explained := func(b *bug) bool { return b.isNew(r.Started) && (all || members[b]) }
		if r.surged || !slices.ContainsFunc(r.bugs, explained) {
			continue
		}
		if !r.huge {
			r.caught = slices.DeleteFunc(slices.Clone(r.bugs), func(b *bug) bool { return !explained(b) && !slices.Contains(r.caught, b) })
		}
		r.storm, r.surged, took = join(r.storm, found), true, true
	}
	return took
}
