package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dejabug/dejabug/bot"
	"github.com/dejabug/dejabug/internal/testkit/trackertest"
)

// copyLogs returns a folder with the files that a glob matches, and skips the test if there are none.
func copyLogs(t *testing.T, glob string) string {
	t.Helper()
	names, _ := filepath.Glob(glob)
	if len(names) == 0 {
		t.Skipf("no logs at %s", glob)
	}
	dir := t.TempDir()
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(name)), data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// filesOnce checks that each kind of tracker gets want issues from the logs, and then no further write.
func filesOnce(t *testing.T, logs string, want int) {
	t.Helper()
	trackertest.Each(t, trackertest.Kinds, func(t *testing.T, fake trackertest.Fake) {
		path := filepath.Join(t.TempDir(), "dejabug.yaml")
		text := fmt.Sprintf("sources: [{type: dir, path: %q}]\ntrackers:\n  - %s\npolicy: {threshold: 3, window: 3650d, max_new_per_cycle: 50}\n", logs, fake.YAML())
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		dejabug := func(args ...string) []byte {
			var out, errs bytes.Buffer
			if status := run(t.Context(), append(args, "--config", path), nil, &out, &errs); status != exitDone {
				t.Fatalf("%v: exit status %d:\n%s%s", args, status, &out, &errs)
			}
			return out.Bytes()
		}
		cycle := func(flags ...string) (result bot.Result) {
			if err := json.Unmarshal(dejabug(append(flags, "run", "--as-of=latest", "--json")...), &result); err != nil {
				t.Fatal(err)
			}
			return result
		}

		dejabug("check")
		if dry := cycle("--dry-run=true"); len(dry.Actions) != want || fake.Writes() != 0 {
			t.Errorf("a dry run plans %d actions and makes %d writes, want %d and 0", len(dry.Actions), fake.Writes(), want)
		}
		if first := cycle(); len(first.Actions) != want || len(fake.Issues()) != want {
			t.Errorf("%d issues, want %d; the actions were %+v", len(fake.Issues()), want, first.Actions)
		}
		writes := fake.Writes()
		if second := cycle(); second.NewRuns != 0 || len(second.Actions) != 0 || fake.Writes() != writes {
			t.Errorf("the second cycle did %+v, with %d writes", second, fake.Writes()-writes)
		}
	})
}

func TestEachTrackerGetsTheExamples(t *testing.T) {
	logs, err := filepath.Abs("../../examples/logs")
	if err != nil {
		t.Fatal(err)
	}
	filesOnce(t, logs, 4)
}

func TestEachTrackerGetsTheSavedSearches(t *testing.T) {
	filesOnce(t, copyLogs(t, "../../../shared/corpus/openshift-search/results-*.txt"), 5)
}
