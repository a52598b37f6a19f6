package evidence

import (
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A job's unexplained failures are a bug once they are one in this many of its runs.
const unexplainedOneIn = 10

// isSecondary reports whether a run counts for something other than this hit. A
// run counts for its failed tests, crashes and events; with no failed test or
// crash, also for its time-out, or else for the likeliest error that is not noise.
func (a *assessment) isSecondary(h *history.Hit) bool {
	if history.IsTestOrCrash(h.Kind) || h.Kind == fingerprint.KindEvent {
		return false
	}
	if h.Run.FailedTests {
		return true
	}
	if h == h.Run.Textless {
		return !h.Run.TimedOut && a.isExplained(h.Run)
	}
	best := a.likeliest(h.Run, false)
	return h.Run.TimedOut || best == nil || a.bugOf(best) != a.bugOf(h)
}

// mayBeSecondary is false if all of the bug's hits are failed tests or crashes, so that isSecondary need not be called for each.
func (b *Bug) mayBeSecondary() bool {
	return slices.ContainsFunc(b.Signatures, func(s *history.Signature) bool { return s.HasOtherKinds })
}

// isExplained reports whether a run has a failure that is not noise. The last lines
// of a log with no error explain it only if enough runs end in the same ones to file them.
func (a *assessment) isExplained(r *history.Run) bool {
	best := a.likeliest(r, true)
	return best != nil && (!best.Guess || a.bugOf(best).isFiled() || a.bugOf(best).InWindow.Independent() >= a.Policy.Threshold)
}

// likeliest returns a run's best-ranked failure that is not noise, or nil.
func (a *assessment) likeliest(r *history.Run, orEvent bool) *history.Hit {
	var best *history.Hit
	for i := range r.Hits {
		h := &r.Hits[i]
		if (best == nil || h.Rank < best.Rank) && !h.Flaky && (orEvent || h.Kind != fingerprint.KindEvent) && !a.bugOf(h).isNoiseHit(h) {
			best = h
		}
	}
	return best
}

// narrowTextless drops a textless bug's hits in runs that an error explains. Any job loses a run
// now and then, so it drops all hits of unexplained failures that are rare, unless their bug is pinned.
func (a *assessment) narrowTextless(b *Bug) {
	b.All = b.All.Without(func(h *history.Hit) bool { return h == h.Run.Textless && a.isSecondary(h) })
	b.InWindow = b.All.From(a.window.From)
	if len(b.Pinned) > 0 || len(b.All) > 0 && b.All.Last().TimedOut {
		return
	}
	counts, oneIn := b.InWindow.JobCounts(a.window.ByJob), unexplainedOneIn
	if counts.Failed == counts.Runs { // The source may list only failed runs.
		oneIn = 2
	}
	if len(b.InWindow) < a.Policy.Threshold || oneIn*len(b.InWindow) < counts.Runs {
		b.All, b.InWindow = nil, nil
	}
}
