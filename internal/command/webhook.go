package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers"
)

const (
	// Slack waits three seconds for a reply, and the trackers longer.
	storeTimeout = 2500 * time.Millisecond
	bodyTimeout  = 10 * time.Second
	// Rights are looked up this many at a time. A command whose turn does not come waits for the schedule.
	mostLookups   = 4
	lookupTimeout = 30 * time.Second
)

type webhooks struct {
	app     *app.App
	log     *slog.Logger
	wake    func()
	lookups chan struct{}
}

// Webhooks handles POST /webhooks/github, /webhooks/jira and /webhooks/slack.
// It calls wake, which must not block, when someone with rights has given a new command.
func Webhooks(a *app.App, log *slog.Logger, wake func()) http.Handler {
	h := &webhooks{app: a, log: log, wake: wake, lookups: make(chan struct{}, mostLookups)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhooks/github", func(w http.ResponseWriter, r *http.Request) { h.tracker(w, r, trackers.GitHub) })
	mux.HandleFunc("POST /webhooks/jira", func(w http.ResponseWriter, r *http.Request) { h.tracker(w, r, trackers.Jira) })
	mux.HandleFunc("POST /webhooks/slack", h.slack)
	return mux
}

// reply answers in plain text, which the tracker's list of deliveries shows to whoever sets the hook up.
func reply(w http.ResponseWriter, status int, format string, args ...any) {
	http.Error(w, fmt.Sprintf(format, args...), status)
}

// broken keeps the cause, which may name a file, for the log.
func (h *webhooks) broken(w http.ResponseWriter, err error) {
	h.log.Error("a webhook could not be taken", "error", err)
	reply(w, http.StatusServiceUnavailable, "dejabug could not take this; its log says why")
}

// body reads a request within the limit, or refuses it.
func body(w http.ResponseWriter, r *http.Request) (data []byte, ok bool) {
	// Where a wrapper hides the connection, the server's own timeouts apply.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	var err error
	if r.ContentLength <= mostBodyBytes {
		data, err = io.ReadAll(http.MaxBytesReader(w, r.Body, mostBodyBytes))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over || r.ContentLength > mostBodyBytes {
		reply(w, http.StatusRequestEntityTooLarge, "a delivery can be %d MiB", mostBodyBytes>>20)
		return nil, false
	}
	if err != nil {
		reply(w, http.StatusBadRequest, "the delivery was cut off")
	}
	return data, err == nil
}

// tracker offers a delivery to each tracker of one type, since each has a secret and a place of its own.
func (h *webhooks) tracker(w http.ResponseWriter, r *http.Request, kind string) {
	var hooked []config.Tracker
	for _, t := range h.app.Config.Trackers {
		if t.Type == kind && t.WebhookSecret().Given() && !h.app.Config.Commands.Disabled {
			hooked = append(hooked, t)
		}
	}
	if len(hooked) == 0 {
		reply(w, http.StatusNotFound, "this webhook is off; it needs a %s tracker with webhook_secret_env, and commands not disabled", kind)
		return
	}
	data, ok := body(w, r)
	if !ok {
		return
	}
	signed := false
	var faults []error
	for _, t := range hooked {
		secret, secretErr := t.WebhookSecret().Read()
		tracker, openErr := h.app.Tracker(t.Name)
		if err := errors.Join(secretErr, openErr); err != nil {
			faults = append(faults, fmt.Errorf("tracker %s: %w", t.Name, err))
			continue
		}
		switch comment, found, err := tracker.Webhook(r.Header, data, secret); {
		case errors.Is(err, trackers.ErrSignature):
		case err != nil:
			reply(w, http.StatusBadRequest, "the delivery is not an event in JSON")
			return
		case found && listens(t):
			h.take(w, r, tracker, newCommand(placeOf(t), comment))
			return
		default:
			signed = true
		}
	}
	switch {
	case faults != nil:
		h.broken(w, errors.Join(faults...))
	case signed:
		reply(w, http.StatusOK, "no command for dejabug")
	default:
		reply(w, http.StatusUnauthorized, "%v", trackers.ErrSignature)
	}
}

func (h *webhooks) take(w http.ResponseWriter, r *http.Request, tracker *trackers.Tracker, c *model.Command) {
	// The trackers sign no time of sending, so the comment's own is all that dates a replay.
	if time.Since(c.Comment.Created) > maxAge {
		reply(w, http.StatusBadRequest, "the comment is over %s old", span(maxAge))
		return
	}
	switch added, err := h.store(r.Context(), c); {
	case err != nil:
		h.broken(w, err)
	case !added:
		reply(w, http.StatusOK, "known already")
	case c.Excess:
		w.Header().Set("Retry-After", strconv.Itoa(int(authorPeriod/time.Second)))
		reply(w, http.StatusTooManyRequests, "%s", excessText())
	default:
		// The reply does not wait for the tracker, which may be slow.
		go h.wakeFor(context.WithoutCancel(r.Context()), tracker, c.Comment.Author)
		reply(w, http.StatusAccepted, "stored")
	}
}

func (h *webhooks) store(ctx context.Context, c *model.Command) (bool, error) {
	tools, err := h.app.Tools()
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return store(ctx, h.app, tools, c)
}

// wakeFor asks for a cycle if the author has rights. It grants none: the cycle looks them up again.
func (h *webhooks) wakeFor(ctx context.Context, tracker *trackers.Tracker, author string) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	select {
	case h.lookups <- struct{}{}:
		defer func() { <-h.lookups }()
	case <-ctx.Done():
		return
	}
	switch may, err := tracker.MayCommand(ctx, author); {
	case err != nil:
		h.log.Warn("a slash command waits for the next cycle", "error", err)
	case may:
		h.wake()
	}
}
