package backtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/internal/backtest"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// A folder holds runs and a config.
type folder struct {
	t    *testing.T
	dir  string
	runs int
}

func newFolder(t *testing.T) *folder { return &folder{t: t, dir: t.TempDir()} }

func (f *folder) write(name, text string) string {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
	return path
}

// run adds a run that takes ten minutes. It passes if no test is named.
func (f *folder) run(start time.Duration, test, message string) {
	f.t.Helper()
	f.runs++
	result, log := "success", "ok  \texample.com/shop\t0.1s\n"
	if test != "" {
		result, log = "failure", fmt.Sprintf("--- FAIL: %s (0.01s)\n    shop_test.go:12: %s\nFAIL\n", test, message)
	}
	at := monday.Add(start)
	f.write(fmt.Sprintf("logs/%d/build.log", f.runs), log)
	f.write(fmt.Sprintf("logs/%d/run.json", f.runs), fmt.Sprintf(`{"job": "unit", "result": %q, "started": %q, "finished": %q}`,
		result, at.Format(time.RFC3339), at.Add(10*time.Minute).Format(time.RFC3339)))
}

func (f *folder) config(more string) *config.Config {
	f.t.Helper()
	c, err := config.Load(f.write("dejabug.yaml", "sources: [{name: ci, type: dir, path: logs}]\n"+
		"trackers: [{name: gh, type: github, repo: acme/shop, token_env: DEJABUG_TEST_UNSET}]\n"+more))
	if err != nil {
		f.t.Fatal(err)
	}
	return c
}

func (f *folder) replay(more string) *backtest.Result {
	f.t.Helper()
	c := f.config(more)
	past, err := backtest.Read(f.t.Context(), c, backtest.Options{})
	if err != nil || len(past.Problems) > 0 {
		f.t.Fatal(err, past)
	}
	tools, err := backtest.Tools(c)
	if err != nil {
		f.t.Fatal(err)
	}
	result, err := backtest.Replay(f.t.Context(), past, tools.Planner, c.Cron(), nil)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

// transcript lists the actions but updates, each with its time since monday.
func transcript(r *backtest.Result) []string {
	var lines []string
	for _, a := range r.Actions {
		if a.Type != model.Update {
			lines = append(lines, fmt.Sprint(a.At.Sub(monday), " ", a.Type))
		}
	}
	return lines
}

func TestABugsLife(t *testing.T) {
	f := newFolder(t)
	for h := range 5 {
		f.run(time.Duration(h)*time.Hour, "TestRenew", "the lease is still held")
	}
	for h := 5; h < 100; h += 5 {
		f.run(time.Duration(h)*time.Hour, "", "")
	}
	f.run(100*time.Hour, "TestRenew", "the lease is still held")
	r := f.replay("")
	want := []string{"2h15m0s create", "3h15m0s comment", "27h15m0s comment", "80h15m0s close", "80h15m0s comment", "100h15m0s reopen", "100h15m0s comment"}
	if diff := cmp.Diff(want, transcript(r)); diff != "" {
		t.Errorf("actions (-want +got):\n%s", diff)
	}
	var open []int
	for _, d := range r.Days {
		open = append(open, d.Open)
	}
	if !slices.Equal(open, []int{1, 1, 1, 0, 1}) || r.NewRuns != 25 || r.Coverage != (service.Coverage{Failed: 6, Explained: 6, Tracked: 6, Share: 1}) {
		t.Errorf("open by day %v, %d runs, %+v", open, r.NewRuns, r.Coverage)
	}
	if entries, _ := os.ReadDir(f.dir); len(entries) != 2 {
		t.Errorf("the folder holds %v, want only the logs and the config", entries)
	}
}

func TestWhatACapHeldBackIsFiledAtTheNextTicks(t *testing.T) {
	f := newFolder(t)
	for _, test := range []string{"TestAlpha", "TestBeta", "TestGamma"} {
		for range 3 {
			f.run(0, test, "expected true")
		}
	}
	r := f.replay("schedule: '0 * * * *'\npolicy: {max_new_per_cycle: 1, max_open: 2}")
	if got, want := transcript(r), []string{"1h0m0s create", "2h0m0s create"}; !slices.Equal(got, want) || len(r.Held) != 1 {
		t.Errorf("got %q with %d held, want %q with 1", got, len(r.Held), want)
	}
	if r := f.replay("policy: {max_new_per_cycle: 0}"); r.Cycles != 1 || len(r.Held) != 3 {
		t.Errorf("with no budget: %d cycles and %d held, want 1 and 3", r.Cycles, len(r.Held))
	}

	d := backtest.Compare(r, f.replay("schedule: '0 * * * *'"))
	if d.Same != 1 || len(d.Moved) != 1 || len(d.OnlyHere) != 0 || len(d.OnlyThere) != 1 {
		t.Errorf("against the default caps: %+v", d)
	}
}

func TestTicksWithoutNewsAreSkipped(t *testing.T) {
	f := newFolder(t)
	for month := range 6 {
		f.run(time.Duration(month)*30*24*time.Hour+time.Second, "", "")
	}
	if r := f.replay("schedule: '@every 2s'"); r.Cycles != 6 || r.From.Sub(monday) != 10*time.Minute+2*time.Second {
		t.Errorf("%d cycles from %v, want 6 from 00:10:02", r.Cycles, r.From)
	}
}

func TestLaterRunsChangeNoEarlierAction(t *testing.T) {
	f := newFolder(t)
	var earlier []model.Write
	for day := range 4 {
		for i := range 12 {
			// One signature whose text varies in a part that titles keep, and one that moves to another test.
			start := time.Duration(24*day+i) * time.Hour
			f.run(start, "TestRenew", fmt.Sprintf("renew the lease of shard %d: it is held by worker %d", 1000-f.runs, f.runs))
			f.run(start, "Test"+strings.Repeat("Again", 4-day), "the manifest's checksum does not match its header")
		}
		// Work that was put off is done after the last run, when a longer history has news.
		end := monday.Add(time.Duration(24*day+12) * time.Hour)
		actions := slices.DeleteFunc(f.replay("").Actions, func(a model.Write) bool { return a.At.After(end) })
		if len(actions) <= len(earlier) {
			t.Fatalf("day %d adds no action", day)
		}
		if diff := cmp.Diff(earlier, actions[:len(earlier)]); day > 0 && diff != "" {
			t.Fatalf("day %d changed the past (-before +after):\n%s", day, diff)
		}
		earlier = actions
	}
}

func TestTheSavedSearchesGiveTheirFiveIssues(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/corpus/openshift-search/results-*.txt")
	if len(files) == 0 {
		t.Skip("the corpus is not here")
	}
	f := newFolder(t)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		f.write(filepath.Join("logs", filepath.Base(file)), string(text))
	}
	if r := f.replay("policy: {window: 30d}"); len(r.Issues) != 5 {
		t.Errorf("filed %+v, want 5 issues", r.Issues)
	}
}
