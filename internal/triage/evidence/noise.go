package evidence

import (
	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/stats"
	"github.com/dejabug/dejabug/internal/triage/history"
)

const (
	// A line must be this many times as common in failed runs as in passing ones to be a cause.
	noiseRatio = 4
	// And Fisher's exact test must find the difference significant at this level.
	noiseLevel = 0.01
	// A job is excepted from a verdict on all jobs only at this level.
	exceptionLevel = 0.001
	// A new line that fewer passing runs print may be a real fault that they survived.
	minPassing = 3
)

// markNoise marks the hits of an error line that passing runs print about as often as failed ones.
func (b *Bug) markNoise(w *history.Window) {
	if len(b.InPassing) == 0 || !b.Exists() {
		return
	}
	lines := b.InWindow.Without(func(h *history.Hit) bool { return history.IsTestOrCrash(h.Kind) })
	failedOn, passedOn := lines.ByJob(), b.InPassing.ByJob()
	prints := func(job history.Job) bool { return failedOn[job]+passedOn[job] > 0 }
	var c history.Counts
	for job, runs := range w.ByJob {
		if prints(job) {
			c = c.Plus(runs)
		}
	}
	inFailed, inPassing := len(lines), len(b.InPassing)
	// A line that is new is missing from all earlier passing runs, which say nothing about it.
	since := b.InPassing.First().Started
	if len(lines) > 0 && lines.First().Started.Before(since) {
		since = lines.First().Started
	}
	if predictsFailure(inFailed, inPassing, c) {
		if c = w.CountSince(since, prints); predictsFailure(inFailed, inPassing, c) || inPassing < minPassing {
			return
		}
	}
	// What is noise in one job can be the cause in another, whose passing runs never print it.
	b.causeOn = map[history.Job]bool{}
	for job, hits := range failedOn {
		significant := func(c history.Counts) bool {
			// By the rule of three, the rate that a sample with no case in it can still hide.
			return c.Sampled > 0 && stats.BinomialTail(hits, c.Failed, 3/float64(c.Sampled+3)) < exceptionLevel
		}
		b.causeOn[job] = passedOn[job] == 0 && significant(w.ByJob[job]) &&
			significant(w.CountSince(since, func(j history.Job) bool { return j == job }))
	}
	if b.mark(Noise, b.isNoiseHit); len(b.Marked(Counts)) == 0 {
		b.AllNoise = &reason.Noise{InPassing: inPassing, Sampled: max(c.Sampled, inPassing), InFailed: inFailed, Failed: max(c.Failed, inFailed)}
	}
}

// predictsFailure reports whether a line is far more common in failed runs than in passing ones, and not by chance.
func predictsFailure(inFailed, inPassing int, c history.Counts) bool {
	failed, sampled := max(c.Failed, inFailed, 1), max(c.Sampled, inPassing)
	return float64(inFailed)/float64(failed) > noiseRatio*float64(inPassing)/float64(sampled) &&
		stats.FisherExact(inFailed, failed, inPassing, sampled) < noiseLevel
}

// IsNoise reports whether a hit of the bug, of this kind and on this job, proves nothing.
func (b *Bug) IsNoise(kind fingerprint.Kind, job history.Job) bool {
	return b.causeOn != nil && !history.IsTestOrCrash(kind) && !b.causeOn[job]
}

func (b *Bug) isNoiseHit(h *history.Hit) bool { return b.IsNoise(h.Kind, h.Run.Series.Job) }

// WithoutNoise filters any of the bug's hits, also those from before the window.
func (b *Bug) WithoutNoise(hits history.Hits) history.Hits {
	if b.causeOn == nil {
		return hits
	}
	return hits.Without(b.isNoiseHit)
}
