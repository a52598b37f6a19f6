package app

import (
	"context"
	"time"

	"github.com/dejabug/dejabug/internal/timeparse"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// Under the real clock, runs may start this far ahead of it: a log's stamps can be in any time zone.
const maxAhead = 24 * time.Hour

// AsOf sets the policy's clock. The zero value stands for the real one.
type AsOf struct {
	Time time.Time
	// Latest takes the time of the newest run.
	Latest bool
}

// Pinned reports whether the clock is not the real one.
func (a AsOf) Pinned() bool { return a.Latest || !a.Time.IsZero() }

// History reads the runs that count at the given clock, and returns that clock's time.
func (a *App) History(ctx context.Context, tools Tools, asOf AsOf) (*history.History, time.Time, error) {
	facts, err := a.Store.Facts(ctx, tools.Fingerprinter)
	if err != nil {
		return nil, time.Time{}, err
	}
	now := asOf.Time
	if asOf.Latest {
		for i := range facts.Runs {
			now = timeparse.Later(now, facts.Runs[i].Run.Started)
		}
	}
	until := now
	if now.IsZero() {
		now = time.Now().Truncate(time.Second)
		until = now.Add(maxAhead)
	}
	return history.New(facts, until), now.UTC(), nil
}
