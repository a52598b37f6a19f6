package lifecycle

import (
	"math"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

const (
	// A bug is gone when its silence is less likely than this.
	silenceLevel = 0.01
	// Not even a bug that hit every run is taken to be gone after one pass.
	maxRate = 0.75
	// A person who commented this lately is taken to be working on the issue.
	activeFor = 7 * history.Day
)

// closeIfSilent closes the issue of a bug that is gone, unless a person is working on it.
func (p *bugPlan) closeIfSilent() bool {
	b, issue, now := p.bug, p.bug.Issue, p.Window.Now
	silence, gone := p.isGone(b, time.Time{})
	if !gone || !p.Policy.Close {
		return false
	}
	note := p.note(present.ClosingComment(silence, p.Policy.Reopen), identity.ClosingComment, b.All.Last().Hash, nil)
	requested := b.Approved != nil && now.Sub(b.Approved.At) < activeFor
	// If we have closed it for this silence before, a person has reopened it since.
	reopened := issue.HasReceipt(note.Receipt.Key) || p.did(model.Close, issue, note)
	if issue.InProgress || requested || reopened || now.Sub(issue.Touched) < activeFor {
		b.because(reason.InProgress{Silence: silence})
		return false
	}
	return p.write(issue, model.Action{Type: model.Close, CloseAs: model.Completed, Note: note, Reason: present.Clause(silence)})
}

// isGone is the closing rule: the silence since the last hit, or since notBefore
// if that is later, has lasted CloseAfter and is too long for chance.
func (r *Rules) isGone(b *Bug, notBefore time.Time) (reason.Silence, bool) {
	if len(b.All) == 0 {
		return reason.Silence{}, false
	}
	since := b.All.Last().Started
	if notBefore.After(since) {
		since = notBefore
	}
	if r.Window.Now.Sub(since) < r.Policy.CloseAfter {
		return reason.Silence{}, false
	}
	s := r.measureSilence(b, since)
	return reason.Silence{Runs: s.clean, Since: since, Level: silenceLevel}, !s.sourceDown && s.chance < silenceLevel
}

// WhenClosed says when the bug's issue will be closed. It returns nil if closing is switched off.
func (r *Rules) WhenClosed(b *Bug) reason.Reason {
	if !r.Policy.Close {
		return nil
	}
	if len(b.All) > 0 {
		if s := r.measureSilence(b, b.All.Last().Started); s.needed > 0 {
			return reason.ClosesAfter{Runs: s.needed, Wait: r.Policy.CloseAfter}
		}
	}
	return reason.NeverCloses
}

// A silence is the time since a bug's last hit, measured in runs of the jobs that it hit.
type silence struct {
	// clean counts the runs that could have shown the bug and did not.
	clean int
	// chance is that of as many clean runs, taken as Bernoulli trials at the bug's past rate.
	chance float64
	// needed is about how many clean runs it takes, or 0 where none can tell.
	needed     int
	sourceDown bool
}

func (r *Rules) measureSilence(b *Bug, since time.Time) (s silence) {
	last := b.All.Last().Started
	// The rate is that of the bug's last window, as an older one may no longer hold.
	past := b.All.From(last.Add(-r.Policy.Window))
	// An outage's runs would make a rare flake look common, and so soon gone. An issue may be about the outage itself.
	if len(b.OutsideOutages) > 0 && (b.Issue == nil || b.Represents == nil) {
		past = b.OutsideOutages
	}
	// The stretch begins and ends with a hit, which overstates the rate by one hit.
	first, correction := past.First().Started, float64(len(past)-1)/float64(len(past))
	if len(past) == 1 {
		first, correction = last.Add(-r.Policy.Window), 0.5
	}
	for _, h := range past {
		s.sourceDown = s.sourceDown || r.Down[h.Run.Source]
	}
	// Whole numbers add up the same in any order; these are millionths of a negative log-likelihood.
	const unit = 1e6
	var sum, pastSum, pastRuns int64
	for series, hits := range past.BySeries() {
		runs := max(len(series.Runs.Between(first, last)), hits)
		perRun := int64(-unit * math.Log1p(-min(correction*float64(hits)/float64(runs), maxRate)))
		pastSum, pastRuns = pastSum+perRun*int64(runs), pastRuns+int64(runs)
		for _, run := range series.Runs.After(since) {
			if couldShow(run, b) {
				s.clean, sum = s.clean+1, sum+perRun
			}
		}
	}
	s.chance = math.Exp(-float64(sum) / unit)
	if pastSum > 0 {
		s.needed = int(math.Ceil(-math.Log(silenceLevel) * unit * float64(pastRuns) / float64(pastSum)))
	}
	return s
}

// couldShow reports whether a run without the bug says anything about it. One
// whose logs are gone does not, nor one that broke before it got that far.
func couldShow(r *history.Run, b *Bug) bool {
	switch {
	case r.Result == model.Passed:
		return true
	case !r.LogsRead:
		return false
	case b.Anchor.Example.Kind == fingerprint.KindTest:
		return r.Has(fingerprint.KindTest)
	}
	return len(r.Hits) > 0 && !r.Has(fingerprint.KindBuild)
}
