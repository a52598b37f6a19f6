package triage

import (
	"fmt"
	"math"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

const (
	// A line must be this many times as common in failed runs as in passing ones to be a cause.
	noiseRatio = 4
	// And chance must explain the difference less often than this.
	noiseChance = 0.01
	// A job is excepted from a verdict on all jobs only by evidence as strong as this.
	exceptionChance = 0.001
	// A new line that fewer passing runs print may be a real fault that they survived.
	fewestPassing = 3
)

// discountNoise drops the hits of a loose error that passing runs print about as often as failed ones.
func (p *Plan) discountNoise(b *bug) {
	if !p.policy.Noise || len(b.inPassing) == 0 || len(b.all) == 0 && len(b.parts) == 0 {
		return
	}
	loose := without(b.seen, func(h *hit) bool { return strong(h.Kind) })
	failedOn, passedOn := jobsOf(loose), jobsOf(b.inPassing)
	prints := func(job jobKey) bool { return failedOn[job]+passedOn[job] > 0 }
	var t tally
	for job, runs := range p.jobs {
		if prints(job) {
			t.add(runs)
		}
	}
	inFailed, inPassing := len(loose), len(b.inPassing)
	// A line that is new is missing from all earlier passing runs, which say nothing about it.
	since := b.inPassing[0].run.Started
	if len(loose) > 0 && loose[0].run.Started.Before(since) {
		since = loose[0].run.Started
	}
	if favoursFailure(inFailed, inPassing, t) {
		if t = p.in.History.tallyOn(since, p.to(), prints); favoursFailure(inFailed, inPassing, t) || inPassing < fewestPassing {
			return
		}
	}
	// What is chatter in one job can be the cause in another, whose passing runs never print it.
	excepted := func(job jobKey) bool {
		shows := func(t tally) bool {
			// By the rule of three, the rate that a sample with no case in it can still hide.
			return t.sampled > 0 && atLeast(failedOn[job], t.failed, 3/float64(t.sampled+3)) < exceptionChance
		}
		return passedOn[job] == 0 && shows(p.jobs[job]) && shows(p.in.History.tallyOn(since, p.to(), func(j jobKey) bool { return j == job }))
	}
	b.causeOn = map[jobKey]bool{}
	for job := range failedOn {
		if excepted(job) {
			b.causeOn[job] = true
		}
	}
	b.hits = without(b.seen, func(h *hit) bool { return b.isNoise(h.Kind, h.run.lane.jobKey) })
	if len(b.hits) == 0 {
		b.noise = fmt.Sprintf("passing runs print it too: %d of %d sampled, against %d of %s",
			inPassing, max(t.sampled, inPassing), inFailed, count(max(t.failed, inFailed), "failed run"))
	}
}

// favoursFailure reports whether a line is far more common in failed runs than in passing ones, and not by chance.
func favoursFailure(inFailed, inPassing int, t tally) bool {
	failed, sampled := max(t.failed, inFailed, 1), max(t.sampled, inPassing)
	return float64(inFailed)/float64(failed) > noiseRatio*float64(inPassing)/float64(sampled) && lopsided(inFailed, failed, inPassing, sampled) < noiseChance
}

// isNoise reports whether a hit of the bug, of this kind and on this job, proves nothing.
func (b *bug) isNoise(kind fingerprint.Kind, job jobKey) bool {
	return b.causeOn != nil && !strong(kind) && !b.causeOn[job]
}

// lopsided is Fisher's exact test: the chance that k or more of a line's k+j runs
// are among n failed ones, if the m passing ones are just as likely to print it.
func lopsided(k, n, j, m int) float64 {
	sum := 0.0
	for i := k; i <= min(n, k+j); i++ {
		sum += math.Exp(logChoose(n, i) + logChoose(m, k+j-i) - logChoose(n+m, k+j))
	}
	return min(sum, 1)
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// atLeast returns the chance of k or more successes in n tries of chance p.
func atLeast(k, n int, p float64) float64 {
	if k <= 0 || p >= 1 {
		return 1
	}
	sum := 0.0
	for i := k; i <= n; i++ {
		term := math.Exp(logChoose(n, i) + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
		sum += term
		if float64(i) > float64(n)*p && term <= sum*1e-9 {
			break
		}
	}
	return min(sum, 1)
}

// control says what the passing runs show of a bug that is to be filed.
func (p *Plan) control(b *bug) string {
	sampled := p.tallyOf(b.hits).sampled
	switch {
	case slices.ContainsFunc(b.hits, func(h *hit) bool { return h.run.Result == model.Passed }):
		return "some of those failed and then passed, as a flake does"
	case sampled == 0:
		return "no passing runs were at hand to compare with"
	case len(b.inPassing) == 0:
		return "it is absent from the " + count(sampled, "passing run") + " sampled"
	}
	return fmt.Sprintf("it is in only %d of the %s sampled", len(b.inPassing), count(max(sampled, len(b.inPassing)), "passing run"))
}
