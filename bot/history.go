package bot

import (
	"context"
	"time"

	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// notifyingStore is a store that calls saving before each save.
type notifyingStore struct {
	ingest.Store
	saving func()
}

func (w notifyingStore) Save(ctx context.Context, r model.Reading) error {
	w.saving()
	return w.Store.Save(ctx, r)
}

// catchUp reads what is new in the sources, and returns the history and the policy's clock.
// The history is loaded while the sources are listed, and that load is cancelled at the first new run.
func (c *cycle) catchUp(ctx context.Context, newRuns *int) (runs *history.History, now time.Time, err error) {
	early, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.queue.Load() != nil {
		cancel() // Other replicas save runs too.
	}
	var earlyErr error
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		defer recovered(&earlyErr)
		runs, now, earlyErr = c.app.History(early, c.Tools, c.asOf())
	}()
	*newRuns, err = c.ingest(ctx, ingest.Rescan{}, cancel)
	<-loaded
	switch {
	case err != nil:
		return nil, time.Time{}, err
	case earlyErr == nil && early.Err() == nil:
		return runs, now, nil
	}
	return c.app.History(ctx, c.Tools, c.asOf())
}
