package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/robfig/cron/v3"
	"golang.org/x/sync/errgroup"

	"github.com/dejabug/dejabug/internal/command"
	"github.com/dejabug/dejabug/internal/server"
)

// shutdownGrace is how long requests may go on once the last cycle has ended.
const shutdownGrace = 5 * time.Second

// Serve runs a cycle at once and then on the schedule, and answers on the
// configured address. When ctx ends it lets a write that is under way finish, and returns nil.
func (b *Bot) Serve(ctx context.Context) error {
	if err := b.app.Config.CheckAllSecrets(); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", b.app.Config.Server.Listen)
	if err != nil {
		return fmt.Errorf("%w; set server.listen to a free address", err)
	}
	defer listener.Close()
	handler, err := server.New(server.Options{
		App: b.app, AsOf: b.asOf(), Listening: listener.Addr(), Wake: b.requestCycle, Log: b.log,
		Webhooks: command.Webhooks(b.app, b.log, b.requestCycle),
	})
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(b.log.Handler(), slog.LevelError), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	b.log.Info("serving", "url", "http://"+listener.Addr().String(), "schedule", b.app.Config.Schedule)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		handler.Follow(ctx)
		return nil
	})
	schedule, runReplica := b.replicate(ctx)
	group.Go(runReplica)
	group.Go(func() error {
		loop(ctx, schedule, b.wake, func() { b.scheduled(ctx, handler) })
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if web.Shutdown(grace) != nil {
			return web.Close()
		}
		return nil
	})
	return group.Wait()
}

func (b *Bot) requestCycle() {
	select {
	case b.wake <- struct{}{}:
	default: // one has been asked for already
	}
}

// scheduled runs one of Serve's cycles and logs what it did.
func (b *Bot) scheduled(ctx context.Context, handler *server.Server) {
	began := time.Now()
	var result Result
	err := func() (err error) {
		defer recovered(&err)
		result, err = b.Cycle(ctx)
		return err
	}()
	took := time.Since(began)
	for _, a := range result.Actions {
		b.log.Info("wrote to the tracker", "type", a.Type, "bug", a.Bug, "issue", a.Issue, "reason", a.Reason)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		b.log.Error("the cycle failed", "error", err)
	}
	handler.CycleEnded(ctx, took, err)
	b.log.Info("cycle ended", "new_runs", result.NewRuns, "actions", len(result.Actions), "held", len(result.Held)+result.MoreHeld,
		"took", took.Round(time.Millisecond).String())
}

// loop runs a cycle at once, and then at each tick and whenever it is woken,
// until ctx ends. Cycles never overlap: ticks that pass during one are dropped,
// and a wake-up during one is kept for when it ends.
func loop(ctx context.Context, schedule cron.Schedule, wake <-chan struct{}, cycle func()) {
	for ctx.Err() == nil {
		cycle()
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(time.Until(schedule.Next(time.Now()))):
		}
	}
}

// recovered, when deferred, turns a panic into an error.
func recovered(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("a bug in dejabug: %v\n%s", p, debug.Stack())
	}
}
