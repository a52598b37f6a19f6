package bot

import (
	"context"
	"time"

	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage"
)

// watched is a store that tells of each reading before it is saved.
type watched struct {
	ingest.Store
	saving func()
}

func (w watched) Save(ctx context.Context, r model.Reading) error {
	w.saving()
	return w.Store.Save(ctx, r)
}

// catchUp reads what is new in the sources, and returns the history and the policy's clock.
// The history is loaded while the sources are listed, and that is given up at the first new run.
func (c *cycle) catchUp(ctx context.Context, newRuns *int) (history *triage.History, now time.Time, err error) {
	early, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if c.queue.Load() != nil {
		giveUp() // Other replicas save runs too.
	}
	var earlyErr error
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		defer recovered(&earlyErr)
		history, now, earlyErr = c.app.History(early, c.Tools, c.asOf())
	}()
	*newRuns, err = c.ingest(ctx, ingest.Rescan{}, giveUp)
	<-loaded
	switch {
	case err != nil:
		return nil, time.Time{}, err
	case earlyErr == nil && early.Err() == nil:
		return history, now, nil
	}
	return c.app.History(ctx, c.Tools, c.asOf())
}
