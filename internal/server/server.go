// Package server answers the HTTP requests of "dejabug serve": the triage page,
// the JSON API, the probes and the metrics.
//
// Pages are rendered from a snapshot of all bugs that is kept in memory and
// follows the database. They work without script, and load nothing from
// outside. Like every user of package service, the server writes to no tracker:
// it stores a decision and asks for a cycle.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/client"
	"github.com/dejabug/dejabug/internal/server/login"
	"github.com/dejabug/dejabug/state"
)

// The limits on a request's body, in bytes. The webhooks have limits of their own.
const (
	maxBody = 64 << 10
	maxLog  = 16 << 20
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options are what a server depends on.
type Options struct {
	App  *app.App
	AsOf app.AsOf
	// Listening is the address that the server answers on.
	Listening net.Addr
	// Webhooks takes everything under /webhooks/, with no login.
	Webhooks http.Handler
	// Wake asks for a cycle. It must not block.
	Wake func()
	Log  *slog.Logger
}

// A Server is the handler for all routes.
type Server struct {
	app  *app.App
	wake func()
	log  *slog.Logger

	mux     *http.ServeMux
	guard   *login.Guard
	origins *http.CrossOriginProtection
	cache   *cache
	metrics *metrics
	// matchSlots bounds the logs that are held in memory and read at one time.
	matchSlots chan struct{}
	// The gate has limits of its own, so that no job waits behind uploads.
	uploads, gates *limits
	checks         *checks
}

// New returns a server. Run [Server.Follow] in a goroutine of its own.
func New(o Options) (*Server, error) {
	s := &Server{
		app: o.App, wake: o.Wake, log: o.Log, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(),
		cache:      &cache{app: o.App, asOf: o.AsOf, log: o.Log, reloading: make(chan struct{}, 1)},
		matchSlots: make(chan struct{}, 2), checks: &checks{latest: map[string]*check{}},
		uploads: newLimits(uploadsPerSecond, uploadRetryAfter), gates: newLimits(gatesPerSecond, gateRetryAfter),
	}
	s.metrics = newMetrics(s.cache)
	c := &o.App.Config.Server
	var err error
	if s.guard, err = login.New(c, o.Listening); err != nil {
		return nil, err
	}
	if s.guard.AdmitsNobody() {
		s.log.Warn("nobody can open the page at this address; set server.oidc, server.trusted_proxy or server.public_read")
	}
	if c.URL != "" {
		// A proxy may change the Host header, by which older browsers' requests are judged.
		if err := s.origins.AddTrustedOrigin(c.URL); err != nil {
			return nil, fmt.Errorf("server.url: %w", err)
		}
	}
	s.routes(o.Webhooks)
	return s, nil
}

func (s *Server) routes(webhooks http.Handler) {
	s.mux.Handle("/webhooks/", webhooks)
	s.mux.Handle("GET /metrics", s.metrics.handler())
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	s.mux.HandleFunc("GET /readyz", s.ready)
	s.mux.HandleFunc("GET /static/{name}", serveAsset)

	s.handle("GET /{$}", reader, showInbox)
	s.handle("GET /bugs/{id}", reader, showBug)
	s.handle("GET /bugs/{id}/issue", reader, showIssue)
	s.handle("GET /tests", reader, showTests)
	s.handle("GET /tests/{name...}", reader, showTest)
	s.handle("GET /week", reader, showWeek)
	s.handle("GET /week/{list}", reader, showWeek)
	s.handle("GET /outages/{id}", reader, showOutage)
	s.handle("GET /history", reader, showHistory)
	s.handle("GET /health", reader, showHealth)
	s.handle("GET /match", reader, showMatchForm)
	s.handle("POST /match", matcher, showMatches)
	s.handle("POST /decide", writer, decideOrPreview)
	s.handle("POST /undo", writer, formHandler(undoForm))
	s.handle("POST /scan", writer, formHandler(scanForm))
	s.handle("POST /pause", writer, formHandler(pauseForm))

	s.handle("GET /api/v1/bugs", reader, jsonHandler(http.StatusOK, apiBugs))
	s.handle("GET /api/v1/bugs/{id}", reader, jsonHandler(http.StatusOK, apiBug))
	s.handle("GET /api/v1/bugs/{id}/runs", reader, jsonHandler(http.StatusOK, apiRuns))
	s.handle("GET /api/v1/tests", reader, jsonHandler(http.StatusOK, apiTests))
	s.handle("GET /api/v1/tests/{name...}", reader, jsonHandler(http.StatusOK, apiTest))
	s.handle("GET /api/v1/decisions", reader, jsonHandler(http.StatusOK, apiDecisions))
	s.handle("GET /api/v1/week", reader, jsonHandler(http.StatusOK, apiWeek))
	s.handle("GET /api/v1/health", reader, jsonHandler(http.StatusOK, apiHealth))
	s.handle("POST /api/v1/match", matcher, jsonHandler(http.StatusOK, apiMatch))
	s.handle("POST /api/v1/decisions", writer, jsonHandler(http.StatusCreated, apiDecide))
	s.handle("POST /api/v1/decisions/{id}/undo", writer, jsonHandler(http.StatusOK, apiUndo))
	s.handle("POST /api/v1/scan", writer, jsonHandler(http.StatusAccepted, apiScan))
	s.handle("POST "+client.RunsPath, uploader, jsonHandler(http.StatusOK, apiUpload))
	s.handle("POST "+client.GatePath, asker, jsonHandler(http.StatusOK, apiGate))

	s.handle("/", anyone, noRoute)
	if s.guard.OIDC != nil {
		s.handle("GET "+loginPath, anyone, beginLogin)
		s.handle("GET "+login.CallbackPath, anyone, finishLogin)
		s.handle("POST /auth/logout", anyone, logout)
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	s.mux.ServeHTTP(w, r)
}

// Follow keeps the pages up to date with what other processes store, until ctx ends.
func (s *Server) Follow(ctx context.Context) {
	for tick := time.Tick(pollInterval); ctx.Err() == nil; {
		s.cache.refresh(ctx)
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
}

// CycleEnded counts a cycle, and returns once the pages show what it did.
func (s *Server) CycleEnded(ctx context.Context, took time.Duration, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	s.metrics.cycles.WithLabelValues(result).Inc()
	s.metrics.duration.Observe(took.Seconds())
	s.cache.refresh(ctx)
}

// ready depends on no source or tracker: while one is down, the page must be there to say so.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	switch _, err := s.cache.current(ctx); {
	case errors.Is(err, state.ErrReplaced):
		http.Error(w, "database: "+state.ErrReplaced.Error(), http.StatusServiceUnavailable)
	case err != nil:
		http.Error(w, "the database has not been read; see the log", http.StatusServiceUnavailable)
	default:
		_, _ = fmt.Fprintln(w, "ok")
	}
}

// noRoute distinguishes a wrong method from a wrong address, which the mux cannot once it has a catch-all.
func noRoute(v *request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		other := v.r.Clone(v.r.Context())
		other.Method = method
		if _, pattern := v.mux.Handler(other); pattern != v.r.Pattern {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return httpErrorf(http.StatusNotFound, "there is nothing at this address")
	}
	v.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return httpErrorf(http.StatusMethodNotAllowed, "this address takes only %s", strings.Join(allowed, " and "))
}
