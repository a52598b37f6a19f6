package bot

import (
	"context"
	"time"

	"github.com/dejabug/dejabug/internal/command"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reconcile"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// carryOutCommands polls for commands and carries out those that wait. It adds
// what their rescans find to newRuns, and returns the history as they left it.
func (c *cycle) carryOutCommands(ctx context.Context, session *reconcile.Session, runs *history.History, now time.Time,
	newRuns *int) (*history.History, time.Time, error) {
	stale := false
	commands := &command.Cycle{App: c.app, Tools: c.Tools, Session: session, Log: c.log}
	commands.Runs = func(ctx context.Context) (*history.History, time.Time, error) {
		if stale {
			fresh, clock, err := c.app.History(ctx, c.Tools, c.asOf())
			if err != nil {
				return nil, now, err
			}
			runs, now, stale = fresh, clock, false
		}
		return runs, now, nil
	}
	commands.Rescan = func(ctx context.Context, what ingest.Rescan, received time.Time) (scan model.Scan, err error) {
		// For a bare rescan, any ingest that began after it is enough.
		if what != (ingest.Rescan{}) || received.After(c.began) {
			before := c.read
			c.began = time.Now()
			found, err := c.ingest(ctx, what)
			if err != nil {
				return scan, err
			}
			*newRuns += found
			scan.Again = max(0, c.read-before-found)
			stale = stale || c.read > before || found > 0
		}
		scan.New = *newRuns
		for _, source := range c.app.Config.Sources {
			if c.health.Sources[source.Name].Error != "" {
				scan.Down = append(scan.Down, source.Name)
			}
		}
		return scan, nil
	}
	if err := commands.CarryOut(ctx); err != nil {
		return runs, now, err
	}
	return commands.Runs(ctx)
}

// answerCommands sends the pending answers.
func (c *cycle) answerCommands(ctx context.Context, session *reconcile.Session, runs *history.History, now time.Time) error {
	commands := &command.Cycle{App: c.app, Tools: c.Tools, Session: session, Log: c.log}
	commands.Runs = func(context.Context) (*history.History, time.Time, error) { return runs, now, nil }
	return commands.Answer(ctx)
}
