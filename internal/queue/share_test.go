package queue

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/citest"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/statetest"
	"github.com/dejabug/dejabug/state"
)

func TestRateLimitOfAJobHoldsOverCycles(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		server := citest.Jenkins(t)
		server.Config.Concurrency = 1
		started := time.Now().Add(-time.Hour)
		for n := 1; n <= 3; n++ {
			server.Put(citest.Run{N: n, Result: model.Failed, Started: started, Finished: started, Log: "error: disk full\n"})
		}
		server.SetFault(func(w http.ResponseWriter, _ *http.Request, log int) bool {
			if log != 0 {
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return log != 0
		})
		f, err := fingerprint.New(fingerprint.Rules{})
		if err != nil {
			t.Fatal(err)
		}
		in := &ingest.Ingester{Store: statetest.Open(t, where), Fingerprinter: f, Window: 24 * time.Hour}
		q := &Queue{}
		if where.URL != "" {
			q, err = Start(t.Context(), where.URL, []config.Source{server.Config}, func() (*ingest.Ingester, error) { return in, nil }, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			defer func() {
				if err := q.Stop(t.Context()); err != nil {
					t.Error(err)
				}
			}()
		}
		for cycle := range 2 {
			sum, err := q.Source(t.Context(), in, server.Config, ingest.Rescan{})
			if err != nil || sum.Read > 0 || time.Until(sum.Throttled) < 5*time.Minute || len(sum.Warnings) != 1 {
				t.Fatalf("cycle %d gave %+v and %v, want a wait of ten minutes and one warning", cycle, sum, err)
			}
			if cur, err := in.Store.Cursor(t.Context(), server.Config.Name); err != nil || !strings.Contains(cur, "not_before") {
				t.Errorf("after cycle %d the cursor is %s (%v), want the end of the limit in it", cycle, cur, err)
			}
			if cycle == 1 && sum.PutOff > 0 {
				t.Errorf("the second cycle listed runs: %+v", sum)
			}
		}
	})
}
