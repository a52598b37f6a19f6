package bot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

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
	b.log.Info("serving", "url", "http://"+listener.Addr().String(), "schedule", b.app.Config.Schedule)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		loop(ctx, b.app.Config.Cron(), b.wake, b.scheduled, func(err error) { b.log.Error("the cycle failed", "error", err) })
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
	return group.Wait()
}

// scheduled runs one of Serve's cycles and logs what it did.
func (b *Bot) scheduled(ctx context.Context) error {
	began := time.Now()
	result, err := b.Cycle(ctx)
	for _, a := range result.Actions {
		b.log.Info("wrote to the tracker", "type", a.Type, "bug", a.Bug, "issue", a.Issue, "reason", a.Reason)
	}
	b.log.Info("cycle ended", "new_runs", result.NewRuns, "actions", len(result.Actions), "held", len(result.Held),
		"took", time.Since(began).Round(time.Millisecond).String())
	return err
}
