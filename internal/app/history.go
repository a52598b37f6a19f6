package app

import (
	"context"
	"time"

	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/timeparse"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// MaxAhead is how far ahead of the real clock a run may start: a log's stamps can be in any time zone.
// One that is further ahead counts as of when it was first read.
const MaxAhead = 24 * time.Hour

// AsOf sets the policy's clock. The zero value stands for the real one.
type AsOf struct {
	Time time.Time
	// Latest takes the time of the newest run.
	Latest bool
}

// Pinned reports whether the clock is not the real one.
func (a AsOf) Pinned() bool { return a.Latest || !a.Time.IsZero() }

// A cachedHistory is a history with all that it depends on.
type cachedHistory struct {
	*history.History
	revision string
	planner  *triage.Planner
	asOf     AsOf
	// clock is the pinned clock's time, and zero with the real clock.
	clock time.Time
	// expires is when a run that is dated ahead begins to count, or zero.
	expires time.Time
}

// History returns the runs that count at the given clock, and that clock's time. It reads only
// those that have changed since the last call. While none has, the cycles and the page share one history.
func (a *App) History(ctx context.Context, tools Tools, asOf AsOf) (*history.History, time.Time, error) {
	select {
	case a.reading <- struct{}{}:
		defer func() { <-a.reading }()
	case <-ctx.Done():
		return nil, time.Time{}, ctx.Err()
	}
	// The revision is read first, so that a change made meanwhile is picked up next time.
	revision, err := a.Store.FactsRevision(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	if l := a.latest; l == nil || l.revision != revision || l.planner != tools.Planner || l.asOf != asOf ||
		!l.expires.IsZero() && !time.Now().Before(l.expires) {
		a.latest = nil // Two need not be in memory.
		if a.latest, err = a.load(ctx, tools, asOf); err != nil {
			return nil, time.Time{}, err
		}
		a.latest.revision = revision
	}
	now := a.latest.clock
	if now.IsZero() {
		now = time.Now().Truncate(time.Second)
	}
	return a.latest.History, now.UTC(), nil
}

func (a *App) load(ctx context.Context, tools Tools, asOf AsOf) (*cachedHistory, error) {
	facts, err := a.Store.CachedFacts(ctx, tools.Fingerprinter, &a.facts)
	if err != nil {
		return nil, err
	}
	facts.Runs = ingest.MergeUploads(facts.Runs)
	l := &cachedHistory{planner: tools.Planner, asOf: asOf, clock: asOf.Time}
	for i := 0; asOf.Latest && i < len(facts.Runs); i++ {
		l.clock = timeparse.Later(l.clock, facts.Runs[i].Run.Started)
	}
	until := l.clock
	if until.IsZero() {
		until = time.Now().Add(MaxAhead)
		for i := range facts.Runs {
			// The stored time stays, for --as-of.
			r := &facts.Runs[i].Run
			if !r.Seen.IsZero() && r.Started.Sub(r.Seen) > MaxAhead {
				r.Started, r.Finished = r.Seen, time.Time{}
			}
			if counts := r.Started.Add(-MaxAhead); r.Started.After(until) && (l.expires.IsZero() || counts.Before(l.expires)) {
				l.expires = counts
			}
		}
	}
	l.History = tools.Planner.History(facts, until)
	return l, nil
}
