package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/internal/testkit/trackertest"
)

func TestBacktestListsHitsAsScanDoes(t *testing.T) {
	s := newSite(t, trackertest.New(t, trackertest.Local), "")
	s.add(ciRun{}, ledgerLog, 90, 80, 50, 20)
	s.addUnexplained(ciRun{}, 70, 40, 7)
	var scanned struct {
		Bugs []struct {
			Title       string
			Occurrences []json.RawMessage
		}
	}
	var replayed struct {
		Issues []struct {
			Title string
			Hits  []json.RawMessage
		}
	}
	s.ok(json.Unmarshal([]byte(s.exec(exitDone, "scan", "--json", s.path("logs"))), &scanned))
	s.ok(json.Unmarshal([]byte(s.dejabug("backtest", "--json")), &replayed))
	if len(replayed.Issues) != 2 {
		t.Fatalf("the issues are %s, want two", replayed.Issues)
	}
	test, job, bug := replayed.Issues[0], replayed.Issues[1], scanned.Bugs[0]
	if diff := cmp.Diff(bug.Occurrences, test.Hits); diff != "" || len(test.Hits) != 4 || test.Title != bug.Title {
		t.Errorf("%q has %d hits, and scan calls it %q (-scan +backtest):\n%s", test.Title, len(test.Hits), bug.Title, diff)
	}

	type place struct {
		Run, File string
		Line      int
	}
	got := make([]place, len(job.Hits))
	for i, hit := range job.Hits {
		s.ok(json.Unmarshal(hit, &got[i]))
	}
	var want []place
	for _, n := range []string{"5", "6", "7"} {
		want = append(want, place{Run: "https://ci.example.com/runs/" + n, File: s.path("logs/" + n + "/build.log")})
	}
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(job.Title, "unexplained") {
		t.Errorf("the hits of %q (-want +got):\n%s", job.Title, diff)
	}
}

func TestBacktestWritesItsIssuesToAFolder(t *testing.T) {
	trackertest.Each(t, []trackertest.Kind{trackertest.GitHub, trackertest.Local}, func(t *testing.T, fake trackertest.Fake) {
		s := newSite(t, fake, "")
		s.add(ciRun{}, ledgerLog, 90, 80, 50, 20)
		folder := s.path("preview")
		s.has(s.dejabug("backtest", "--issues", folder), "1 issue from 4 runs")
		read := func() string {
			files, _ := filepath.Glob(filepath.Join(folder, "*.md"))
			if len(files) != 1 {
				t.Fatalf("the folder holds %q, want one issue", files)
			}
			text, err := os.ReadFile(files[0])
			s.ok(err)
			return string(text)
		}
		issue := read()
		s.has(issue, "Hit 3 of 3 runs", "shop_test.go:41: "+ledgerMessage, "Still failing", "https://ci.example.com/runs/4", "instance=backtest")

		s.has(s.exec(exitUsage, "backtest", "--issues", folder, "--config", s.path("dejabug.yaml")), "is not empty")
		if read() != issue {
			t.Error("a refused backtest changed the folder")
		}
		if _, err := os.Stat(s.path("dejabug.db")); err == nil || fake.Writes() != 0 || len(fake.Issues()) != 0 {
			t.Errorf("it made a database (%v), or %d writes to the config's tracker", err == nil, fake.Writes())
		}
	})
}
