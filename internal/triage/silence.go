package triage

import (
	"fmt"
	"math"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

const (
	// A bug is gone when its silence is less likely than this.
	silenceChance = 0.01
	// Not even a bug that hit every run is taken to be gone after one pass.
	highestRate = 0.75
)

// A silence is the time since a bug's last hit, measured in runs of the jobs that it hit.
type silence struct {
	since time.Time
	// clean counts the runs that could have shown the bug and did not.
	clean int
	// chance is that of as many clean runs, were the bug still there at its past rate.
	chance float64
	// needed is about how many clean runs it takes, or 0 where none can tell.
	needed int
	down   bool
}

// silence measures from the bug's last hit, or from notBefore if that is later.
func (p *Plan) silence(b *bug, notBefore time.Time) silence {
	s := silence{chance: 1}
	if len(b.all) == 0 {
		return s
	}
	last := b.all[len(b.all)-1].run.Started
	s.since = last
	if notBefore.After(last) {
		s.since = notBefore
	}
	// The rate is that of the bug's last window, as an older one may no longer hold.
	past := hitsFrom(b.all, last.Add(-p.policy.Window))
	// A storm's runs would make a rare flake look common, and so soon gone. An issue may be about the storm itself.
	if len(b.calm) > 0 && (b.issue == nil || b.leads == nil) {
		past = b.calm
	}
	first := past[0].run.Started
	// The stretch begins and ends with a hit, which flatters the rate by one hit.
	fair := float64(len(past)-1) / float64(len(past))
	if len(past) == 1 {
		first, fair = last.Add(-p.policy.Window), 0.5
	}
	hitsOn := map[*lane]int{}
	for _, h := range past {
		s.down = s.down || p.in.Down[h.run.Source]
		if !h.run.MatchOnly {
			hitsOn[h.run.lane]++
		}
	}
	// Whole numbers add up the same in any order; these are millionths of a natural logarithm.
	const unit = 1e6
	var surprise, pastSurprise, pastRuns int64
	for l, hits := range hitsOn {
		runs := max(len(runsIn(l.runs, first, last)), hits)
		perRun := int64(-unit * math.Log1p(-min(fair*float64(hits)/float64(runs), highestRate)))
		pastSurprise, pastRuns = pastSurprise+perRun*int64(runs), pastRuns+int64(runs)
		for _, r := range runsAfter(l.runs, s.since) {
			if couldShow(r, b) {
				s.clean++
				surprise += perRun
			}
		}
	}
	s.chance = math.Exp(-float64(surprise) / unit)
	if pastSurprise > 0 {
		s.needed = int(math.Ceil(-math.Log(silenceChance) * unit * float64(pastRuns) / float64(pastSurprise)))
	}
	return s
}

// couldShow reports whether a run without the bug says anything about it. One
// whose logs are gone does not, nor one that broke before it got that far.
func couldShow(r *run, b *bug) bool {
	switch {
	case r.Result == model.Passed:
		return true
	case !r.LogsRead:
		return false
	case b.anchor.Example.Kind == fingerprint.KindTest:
		return r.has(fingerprint.KindTest)
	}
	return len(r.hits) > 0 && !r.has(fingerprint.KindBuild)
}

// quiet reports whether the bug's silence shows that it is gone, and gives the numbers.
func (p *Plan) quiet(b *bug, notBefore time.Time) (bool, string) {
	if len(b.all) == 0 || p.in.Now.Sub(b.all[len(b.all)-1].run.Started) < p.policy.CloseAfter {
		return false, ""
	}
	s := p.silence(b, notBefore)
	if s.down || s.chance >= silenceChance || p.in.Now.Sub(s.since) < p.policy.CloseAfter {
		return false, ""
	}
	return true, fmt.Sprintf("the jobs that it hit have had %s without it since %s, which at its past rate is under %s likely",
		count(s.clean, "run"), date(s.since), percent(silenceChance))
}

// closing says when the bug's issue will be closed.
func (p *Plan) closing(b *bug) string {
	if !p.policy.Close {
		return ""
	}
	s := p.silence(b, time.Time{})
	if s.needed == 0 {
		return "Search results show no clean runs, so only a person can close it."
	}
	return fmt.Sprintf("Closes after about %s of these jobs without it, and no sooner than %s after the last hit.",
		count(s.needed, "run"), span(p.policy.CloseAfter))
}
