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
	// pollEvery is how often an idle server looks whether another process has changed the database.
	pollEvery = 5 * time.Second
	// maxAge bounds how far a snapshot's clock falls behind between rare cycles.
	maxAge = 15 * time.Minute
	// Up to this many runs are read so quickly that a request may as well wait for them.
	fewRuns = 5000
)

// A board keeps a snapshot that follows the database.
//
// Reading the runs is slow, so after a cycle a large database's old snapshot
// serves until the new one is made. Decisions need no runs read, and are never
// missed: a person sees theirs at once, whichever replica answers next.
type board struct {
	app  *app.App
	asOf app.AsOf
	log  *slog.Logger

	latest atomic.Pointer[snapshot]
	// looking is held while the runs are read. It is a channel so that a request can give up.
	looking chan struct{}
	// replacing is held while latest is replaced.
	replacing sync.Mutex
}

func newBoard(a *app.App, asOf app.AsOf, log *slog.Logger) *board {
	return &board{app: a, asOf: asOf, log: log, looking: make(chan struct{}, 1)}
}

// current returns the snapshot for a request.
func (b *board) current(ctx context.Context) (*snapshot, error) {
	now, err := b.app.Store.Revision(ctx)
	if err != nil {
		return nil, err
	}
	if s := b.latest.Load(); s == nil || s.behind(now) && s.RunsOnRecord() <= fewRuns {
		if err := b.look(ctx); err != nil {
			return nil, err
		}
	}
	if s := b.latest.Load(); s.revision.Decisions == now.Decisions {
		return s, nil
	}
	return b.takeInDecisions(ctx)
}

func (s *snapshot) behind(now state.Revision) bool {
	return s.revision.Cycles != now.Cycles || time.Since(s.read) > maxAge
}

// look reads the whole database, unless the snapshot is up to date by the time that its turn comes.
func (b *board) look(ctx context.Context) error {
	select {
	case b.looking <- struct{}{}:
		defer func() { <-b.looking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// The revision is read first, so that a change made meanwhile still counts as news.
	now, err := b.app.Store.Revision(ctx)
	if s := b.latest.Load(); err != nil || s != nil && !s.behind(now) {
		return err
	}
	view, err := service.Look(ctx, b.app, b.asOf)
	if err != nil {
		return err
	}
	s := newSnapshot(view, now, time.Now())
	b.replacing.Lock()
	defer b.replacing.Unlock()
	b.latest.Store(s)
	return nil
}

func (b *board) takeInDecisions(ctx context.Context) (*snapshot, error) {
	b.replacing.Lock()
	defer b.replacing.Unlock()
	old := b.latest.Load()
	now, err := b.app.Store.Revision(ctx)
	if err != nil || old.revision.Decisions == now.Decisions {
		return old, err
	}
	view, err := old.Again(ctx)
	if err != nil {
		return nil, err
	}
	s := newSnapshot(view, state.Revision{Cycles: old.revision.Cycles, Decisions: now.Decisions}, old.read)
	b.latest.Store(s)
	return s, nil
}

// catchUp brings the snapshot up to date. It runs beside the cycles, which a fault here must not end.
func (b *board) catchUp(ctx context.Context) {
	defer func() {
		if p := recover(); p != nil {
			b.log.Error("the page cannot be brought up to date", "error", fmt.Sprintf("a fault in dejabug itself: %v\n%s", p, debug.Stack()))
		}
	}()
	var s *snapshot
	err := b.look(ctx)
	if err == nil {
		s, err = b.current(ctx)
	}
	if err == nil {
		s.warm()
	} else if ctx.Err() == nil {
		b.log.Error("the page cannot be brought up to date", "error", err)
	}
}

func (b *board) follow(ctx context.Context) {
	tick := time.NewTicker(pollEvery)
	defer tick.Stop()
	for ctx.Err() == nil {
		b.catchUp(ctx)
		select {
		case <-ctx.Done():
		case <-tick.C:
		}
	}
}
