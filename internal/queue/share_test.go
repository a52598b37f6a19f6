package queue

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
	"github.com/dejabug/dejabug/internal/testkit/sourcetest"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

// scans calls check on each database, with a scan of a server whose logs all get the given answer.
func scans(t *testing.T, runs int, answer func(http.ResponseWriter), check func(*testing.T, func() (ingest.Summary, error))) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		server := sourcetest.Jenkins(t)
		server.Config.Concurrency = 4
		started := time.Now().Add(-time.Hour)
		for n := 1; n <= runs; n++ {
			server.Put(sourcetest.Run{N: n, Result: model.Failed, Started: started, Finished: started})
		}
		server.SetFault(func(w http.ResponseWriter, _ *http.Request, log int) bool {
			if log != 0 {
				answer(w)
			}
			return log != 0
		})
		f, err := fingerprint.New(fingerprint.Rules{})
		if err != nil {
			t.Fatal(err)
		}
		in := &ingest.Ingester{Store: statetest.Open(t, where), Fingerprinter: f, Window: 24 * time.Hour}
		var shared []source.Config
		if where.URL != "" {
			shared = append(shared, server.Config)
		}
		q, err := Start(t.Context(), where.URL, shared, func() (*ingest.Ingester, error) { return in, nil }, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		check(t, func() (ingest.Summary, error) { return q.Source(t.Context(), in, server.Config, ingest.Rescan{}) })
		if err := q.Stop(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestRateLimitHoldsOverCycles(t *testing.T) {
	limited := func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	scans(t, 9, limited, func(t *testing.T, scan func() (ingest.Summary, error)) {
		for _, listed := range []int{9, 0} {
			if sum, err := scan(); err != nil || sum.Deferred != listed || time.Until(sum.Throttled) < 5*time.Minute || len(sum.Warnings) != 1 {
				t.Fatalf("got %+v and %v, want %d runs put off for ten minutes, with one warning", sum, err, listed)
			}
		}
	})
}

func TestSourceWhoseRunsAllFailIsDown(t *testing.T) {
	scans(t, maxFailures+10, func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadRequest) }, func(t *testing.T, scan func() (ingest.Summary, error)) {
		if sum, err := scan(); err == nil || !strings.Contains(err.Error(), "gave up") {
			t.Errorf("got %v after %d failures, want the scan to give up", err, sum.Failed)
		}
	})
}
