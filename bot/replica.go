package bot

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/queue"
)

// leaderSchedule ticks only on the leader. A replica that becomes leader is woken, and so asks for its next tick again.
type leaderSchedule struct {
	cron.Schedule
	leading atomic.Bool
}

func (s *leaderSchedule) Next(t time.Time) time.Time {
	if !s.leading.Load() {
		return t.AddDate(100, 0, 0)
	}
	return s.Schedule.Next(t)
}

// replicate joins the other replicas on a PostgreSQL database. It returns the
// schedule to keep, and a function that runs this replica until ctx ends.
func (b *Bot) replicate(ctx context.Context) (cron.Schedule, func() error) {
	where, err := app.Database(b.app.Config)
	if err != nil || where.URL == "" || b.options.DryRun {
		return b.app.Config.Cron(), func() error { return err }
	}
	q, err := queue.Start(ctx, where.URL, b.app.Config.Sources, func() (*ingest.Ingester, error) {
		tools, err := b.app.Tools()
		if err != nil {
			return nil, err
		}
		return b.ingester(tools), nil
	}, b.log)
	if err != nil {
		b.log.Warn("this replica reads its runs alone", "error", err)
	} else {
		b.queue.Store(q)
	}
	schedule := &leaderSchedule{Schedule: b.app.Config.Cron()}
	return schedule, func() error {
		b.runElection(ctx, &schedule.leading)
		if q := b.queue.Swap(nil); q != nil {
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			if err := q.Stop(grace); err != nil {
				b.log.Warn("the queue did not stop in time", "error", err)
			}
		}
		return nil
	}
}

// runElection becomes leader whenever there is none, until ctx ends.
func (b *Bot) runElection(ctx context.Context, leading *atomic.Bool) {
	const retry = 2 * time.Second
	for ctx.Err() == nil {
		err := b.app.Store.Lead(ctx, func() {
			leading.Store(true)
			b.log.Info("this replica leads")
			b.requestCycle()
		})
		leading.Store(false)
		select {
		case <-ctx.Done():
		case <-time.After(retry):
			b.log.Warn("trying to become leader again", "error", err)
		}
	}
}
