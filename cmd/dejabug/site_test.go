package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/testkit/trackertest"
)

const (
	ledgerMessage = "ledger checksum differs from the journal after compaction"
	ledgerLog     = "=== RUN   TestLedger\n    shop_test.go:41: " + ledgerMessage + "\n--- FAIL: TestLedger (0.31s)\nFAIL\nFAIL\texample.com/shop\t0.402s\n"
	passingLog    = "ok  \texample.com/shop\t0.4s\n"
)

// A site is a folder of runs with a config and a tracker.
type site struct {
	*testing.T

	dir  string
	runs int
}

// A ciRun is a run's metadata. Its zero value is a failed run of "unit" on main.
type ciRun struct {
	Job      string    `json:"job"`
	Result   string    `json:"result"`
	Branch   string    `json:"branch"`
	Change   string    `json:"change,omitempty"`
	TimedOut bool      `json:"timed_out"`
	Started  time.Time `json:"started"`
	URL      string    `json:"url"`
}

func newSite(t *testing.T, tracker trackertest.Fake, policy string) *site {
	t.Helper()
	s := &site{T: t, dir: t.TempDir()}
	s.put("dejabug.yaml", fmt.Sprintf("sources: [{name: ci, type: dir, path: logs}]\ntrackers:\n  - %s\npolicy: {%s}\n", tracker.YAML(), policy))
	return s
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) put(name, text string) {
	s.Helper()
	s.ok(os.MkdirAll(filepath.Dir(s.path(name)), 0o750))
	s.ok(os.WriteFile(s.path(name), []byte(text), 0o600))
}

// add adds a run with this log for each number of hours ago.
func (s *site) add(r ciRun, log string, hoursAgo ...int) {
	s.Helper()
	for field, value := range map[*string]string{&r.Job: "unit", &r.Result: "failure", &r.Branch: "main"} {
		if *field == "" {
			*field = value
		}
	}
	for _, hours := range hoursAgo {
		s.runs++
		r.Started, r.URL = time.Now().Add(-time.Duration(hours)*time.Hour), fmt.Sprintf("https://ci.example.com/runs/%d", s.runs)
		meta, err := json.Marshal(r)
		s.ok(err)
		s.put(fmt.Sprintf("logs/%d/run.json", s.runs), string(meta))
		s.put(fmt.Sprintf("logs/%d/build.log", s.runs), log)
	}
}

// dejabug runs a command with the site's config, and returns its output.
func (s *site) dejabug(args ...string) string {
	s.Helper()
	return s.exec(exitDone, append(args, "--config", s.path("dejabug.yaml"))...)
}

// exec returns the output of a command that ends with this status, or its errors if that is a failure's.
func (s *site) exec(status int, args ...string) string {
	s.Helper()
	var out, errs bytes.Buffer
	if got := run(s.Context(), args, nil, &out, &errs); got != status {
		s.Fatalf("%v: exit status %d, want %d:\n%s%s", args, got, status, &out, &errs)
	}
	if status != exitDone {
		return errs.String()
	}
	return out.String()
}

// bug returns the id of the bug with this text in its title.
func (s *site) bug(title string) string {
	s.Helper()
	var list struct{ Bugs []struct{ ID, Title string } }
	s.ok(json.Unmarshal([]byte(s.dejabug("bugs", "list", "--json")), &list))
	for _, b := range list.Bugs {
		if strings.Contains(b.Title, title) {
			return b.ID
		}
	}
	s.Fatalf("no bug has %q in its title: %+v", title, list.Bugs)
	return ""
}

func (s *site) onlyIssue(tracker trackertest.Fake) trackertest.Issue {
	s.Helper()
	issues := tracker.Issues()
	if len(issues) != 1 {
		s.Fatalf("%d issues, want 1: %+v", len(issues), issues)
	}
	return issues[0]
}

// plain undoes line wrapping and the escapes of a tracker's markup.
func plain(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer(`\`, "", "\u200b", "").Replace(text)), " ")
}

func (s *site) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(plain(text), part) {
			s.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *site) lacks(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if strings.Contains(plain(text), part) {
			s.Errorf("%q is in:\n%s", part, text)
		}
	}
}
