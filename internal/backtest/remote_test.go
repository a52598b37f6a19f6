package backtest_test

import (
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/backtest"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/sourcetest"
)

func TestARemoteSourceIsReplayedWithASampleOfEachDay(t *testing.T) {
	const runs, day = 120, 24 * time.Hour
	start := time.Now().Add(-11 * day).Truncate(day)
	for name, serve := range sourcetest.Systems {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serve(t)
			for n := 1; n <= runs; n++ {
				at := start.Add(time.Duration(n) * 2 * time.Hour)
				run := sourcetest.Run{N: n, Result: model.Passed, Started: at, Finished: at.Add(10 * time.Minute), Log: "ok  \texample.com/shop\t0.1s\n"}
				if n%10 == 0 {
					run.Result, run.Log = model.Failed, "--- FAIL: TestTill (0.01s)\n    shop_test.go:12: the drawer is still locked\nFAIL\n"
				}
				server.Put(run)
			}
			c := newFolder(t).config("")
			c.Sources = []config.Source{server.Config}
			past, err := backtest.Read(t.Context(), c, backtest.Options{Since: 30 * day})
			if err != nil || len(past.Problems) > 0 || len(past.Runs) != runs {
				t.Fatalf("Read: %v, %+v", err, past)
			}
			sampled := map[time.Time]int{}
			for _, r := range past.Runs {
				if r.Run.Result == model.Passed && r.Run.LogsRead {
					sampled[r.Run.Started.Truncate(day)]++
				}
			}
			if len(sampled) < 10 {
				t.Errorf("passing runs were read on %d days, want all 10", len(sampled))
			}
			tools, err := backtest.Tools(c)
			if err != nil {
				t.Fatal(err)
			}
			result, err := backtest.Replay(t.Context(), past, tools.Planner, c.Cron(), nil)
			if err != nil {
				t.Fatal(err)
			}
			if want := start.Add(60*time.Hour + 15*time.Minute); len(result.Issues) != 1 || !result.Issues[0].Filed.Equal(want) {
				t.Errorf("filed %+v, want one issue at %s, after the third failure", result.Issues, want)
			}
		})
	}
}
