package server

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/state"
)

const (
	// pollInterval is how often an idle server checks whether another process has changed the database.
	pollInterval = 5 * time.Second
	// maxAge bounds how far a snapshot's clock falls behind while nothing happens.
	maxAge = 15 * time.Minute
	// Up to this many runs are read so quickly that a request may as well wait for them.
	maxRunsToWaitFor = 5000
	// With more, uploads wait this long to be shown, or a busy CI would have the runs read without a pause.
	uploadDelay = time.Minute
)

// A cache holds a snapshot, and keeps it up to date with the database.
//
// Reading the runs is slow, so after a cycle a large database's old snapshot
// serves until the new one is made. Decisions need no runs read, and are never
// missed: a person sees theirs at once, whichever replica answers next.
type cache struct {
	app  *app.App
	asOf app.AsOf
	log  *slog.Logger

	latest atomic.Pointer[snapshot]
	// reloading is held while the runs are read. It is a channel so that a request can give up.
	reloading chan struct{}
	// replacing is held while latest is replaced.
	replacing sync.Mutex
}

// current returns the snapshot for a request.
func (c *cache) current(ctx context.Context) (*snapshot, error) {
	now, err := c.app.Store.Revision(ctx)
	if err != nil {
		return nil, err
	}
	if s := c.latest.Load(); s == nil || s.isStale(now) && s.RunsOnRecord() <= maxRunsToWaitFor {
		if err := c.reload(ctx); err != nil {
			return nil, err
		}
	}
	if s := c.latest.Load(); s.revision.Decisions == now.Decisions {
		return s, nil
	}
	return c.applyDecisions(ctx)
}

func (s *snapshot) isStale(now state.Revision) bool {
	uploaded := s.revision.Uploads != now.Uploads && (s.RunsOnRecord() <= maxRunsToWaitFor || time.Since(s.read) > uploadDelay)
	return uploaded || s.revision.Cycles != now.Cycles || time.Since(s.read) > maxAge
}

// reload reads what has changed, unless the snapshot is up to date by the time that its turn comes.
func (c *cache) reload(ctx context.Context) error {
	select {
	case c.reloading <- struct{}{}:
		defer func() { <-c.reloading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// The revision is read first, so that a change made meanwhile is picked up next time.
	now, err := c.app.Store.Revision(ctx)
	old := c.latest.Load()
	if err != nil || old != nil && !old.isStale(now) {
		return err
	}
	var last *service.View
	if old != nil && time.Since(old.read) <= maxAge {
		last = old.View
	}
	view, err := service.LookSince(ctx, c.app, c.asOf, last)
	if err != nil {
		return err
	}
	var s *snapshot
	if last != nil && view.SharesPlan(last) {
		s = new(*old)
		s.View, s.revision = view, now
	} else {
		s = newSnapshot(view, now, time.Now())
	}
	c.replacing.Lock()
	defer c.replacing.Unlock()
	c.latest.Store(s)
	return nil
}

func (c *cache) applyDecisions(ctx context.Context) (*snapshot, error) {
	c.replacing.Lock()
	defer c.replacing.Unlock()
	old := c.latest.Load()
	now, err := c.app.Store.Revision(ctx)
	if err != nil || old.revision.Decisions == now.Decisions {
		return old, err
	}
	view, err := old.Again(ctx)
	if err != nil {
		return nil, err
	}
	s := newSnapshot(view, state.Revision{Cycles: old.revision.Cycles, Decisions: now.Decisions, Uploads: old.revision.Uploads}, old.read)
	c.latest.Store(s)
	return s, nil
}

// refresh brings the snapshot up to date. It runs beside the cycles, which a panic here must not stop.
func (c *cache) refresh(ctx context.Context) {
	const failed = "the page cannot be brought up to date"
	defer func() {
		if p := recover(); p != nil {
			c.log.Error(failed, "error", fmt.Sprintf("a bug in dejabug: %v\n%s", p, debug.Stack()))
		}
	}()
	var s *snapshot
	err := c.reload(ctx)
	if err == nil {
		s, err = c.current(ctx)
	}
	if err == nil {
		s.warm()
	} else if ctx.Err() == nil {
		c.log.Error(failed, "error", err)
	}
}
