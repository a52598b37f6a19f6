package state_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

const day = 24 * time.Hour

func TestPrune(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s, f := statetest.Open(t, where), fingerprinter(t, fingerprint.Rules{})
		for _, r := range []struct {
			id, cause string
			age       time.Duration
		}{{"filed-older", "no route", 60 * day}, {"filed-old", "no route", 50 * day}, {"listed", "bad input", 40 * day}, {"old", "disk full", 40 * day}, {"new", "disk full", 0}} {
			saved := reading(f, r.id, r.cause)
			saved.Outcomes[0].Run.Started = noon.Add(-r.age)
			must(t, s.Save(t.Context(), saved))
		}
		filed := reading(f, "", "no route").Outcomes[0].Failures[0]
		must(t, s.Commit(t.Context(), model.Change{Bugs: []model.Bug{{Member: model.Member{Bug: "bug", Signatures: []string{filed.Signature}}}}}))
		entries := func() string {
			stamps, err := s.Stamps(t.Context(), "ci")
			must(t, err)
			return fmt.Sprint(stamps)
		}
		stillListed := func(_, entry string) bool { return entry == "listed" }

		// A year with no runs must not empty the database.
		must(t, s.Prune(t.Context(), noon.AddDate(1, 0, 0), 30*day, stillListed))
		if runs := summary(t, s, f); runs != "filed-old > no route; new > disk full" || entries() != "map[listed:1 new:1]" {
			t.Errorf("left %q and %s", runs, entries())
		}
		facts, err := s.Facts(t.Context(), f)
		must(t, err)
		if len(facts.Signatures) != 2 {
			t.Errorf("signatures: %v", facts.Signatures)
		}

		must(t, s.Prune(t.Context(), noon, 90*day, stillListed))
		if entries() != "map[new:1]" {
			t.Errorf("with a longer retention, %s would not be read again", entries())
		}
	})
}

// fill stores something in every table that the records and facts are read from.
func fill(t *testing.T, s *state.Store, f *fingerprint.Fingerprinter) {
	t.Helper()
	r := reading(f, "a", "disk full", "no route")
	must(t, s.Save(t.Context(), r))
	failure := r.Outcomes[0].Failures[0].Failure
	must(t, s.Commit(t.Context(), model.Change{
		Bugs:      []model.Bug{{Member: model.Member{Bug: "bug", Signatures: []string{failure.Signature}}, Example: failure}},
		Decisions: []model.Decision{{Type: model.Mute, Bug: "bug", At: noon}},
		Issues:    []model.Tracked{{Issue: model.Issue{Tracker: "t", ID: "1"}}},
		Attempts:  []model.Attempt{{Action: model.Action{Type: model.Create, Bug: "bug"}, Status: model.Unanswered}},
		Writes:    []model.Write{{Type: model.Create, Bug: "bug", At: noon}},
	}))
	must(t, s.SetPause(t.Context(), model.Pause{Author: "lead", At: noon}))
}

type contents struct {
	Runs    string
	Records *model.Records
	Journal []model.Write
	Pause   model.Pause
}

func contentsOf(t *testing.T, s *state.Store, f *fingerprint.Fingerprinter) contents {
	t.Helper()
	c := contents{Runs: summary(t, s, f)}
	var err error
	c.Records, err = s.Records(t.Context())
	must(t, err)
	c.Journal, err = s.Journal(t.Context(), "", time.Time{})
	must(t, err)
	c.Pause, err = s.Pause(t.Context())
	must(t, err)
	return c
}

func TestCopy(t *testing.T) {
	statetest.Each(t, func(t *testing.T, from state.Config) {
		f, original := fingerprinter(t, fingerprint.Rules{}), statetest.Open(t, from)
		fill(t, original, f)
		want := contentsOf(t, original, f)
		statetest.Each(t, func(t *testing.T, to state.Config) {
			must(t, state.Copy(t.Context(), from, to))
			copied := statetest.Open(t, to)
			if diff := cmp.Diff(want, contentsOf(t, copied, f)); diff != "" {
				t.Errorf("the copy (-want +got):\n%s", diff)
			}
			// New rows must be numbered after the copied ones.
			must(t, copied.Commit(t.Context(), model.Change{
				Bugs: []model.Bug{{Member: model.Member{Bug: "next", Signatures: []string{"s"}}}}, Decisions: []model.Decision{{}}, Writes: []model.Write{{}},
			}))
			if err := state.Copy(t.Context(), from, to); err == nil || !strings.Contains(err.Error(), "never overwritten") {
				t.Errorf("a second copy gave %v", err)
			}
		})
	})
}

func TestAFileThatIsNotOursIsNeverChanged(t *testing.T) {
	run := func(t *testing.T, path, statement string) {
		t.Helper()
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.ExecContext(t.Context(), statement)
		must(t, err)
		must(t, db.Close())
	}
	ours := func(t *testing.T, path string) {
		t.Helper()
		s, err := state.Open(t.Context(), state.Config{Path: path})
		must(t, err)
		must(t, s.Close())
	}
	for want, prepare := range map[string]func(t *testing.T, path string){
		"is no database": func(t *testing.T, path string) {
			t.Helper()
			must(t, os.WriteFile(path, []byte(strings.Repeat("notes\n", 999)), 0o600))
		},
		"is damaged": func(t *testing.T, path string) {
			t.Helper()
			ours(t, path)
			must(t, os.Truncate(path, 5000))
		},
		"use a newer dejabug": func(t *testing.T, path string) {
			t.Helper()
			ours(t, path)
			run(t, path, `INSERT INTO schema_versions (version_id, is_applied) VALUES (999, 1)`)
		},
		"belongs to another program": func(t *testing.T, path string) {
			t.Helper()
			run(t, path, `CREATE TABLE recipes (name TEXT)`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			bad, good := state.Config{Path: filepath.Join(t.TempDir(), "odd ?#% name.db")}, state.Config{Path: filepath.Join(t.TempDir(), "good.db")}
			plain := filepath.Join(t.TempDir(), "plain.db")
			prepare(t, plain)
			must(t, os.Rename(plain, bad.Path))
			ours(t, good.Path)
			before, err := os.ReadFile(bad.Path)
			must(t, err)
			_, openErr := state.Open(t.Context(), bad)
			for what, err := range map[string]error{
				"open": openErr, "restore into": state.Copy(t.Context(), good, bad), "restore from": state.Copy(t.Context(), bad, state.Config{Path: plain}),
			} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: %v", what, err)
				}
			}
			if after, _ := os.ReadFile(bad.Path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	s, f := statetest.Open(t, state.Config{Path: filepath.Join(t.TempDir(), "dejabug.db")}), fingerprinter(t, fingerprint.Rules{})
	fill(t, s, f)
	want := contentsOf(t, s, f)
	must(t, s.StopGrowing(t.Context()))
	big := reading(f, "b", "too much")
	big.Outcomes[0].Failures[0].Excerpt = strings.Repeat("x", 1<<20)
	if err := s.Save(t.Context(), big); err == nil || !strings.Contains(err.Error(), "make room") {
		t.Errorf("Save gave %v", err)
	}
	if diff := cmp.Diff(want, contentsOf(t, s, f)); diff != "" {
		t.Errorf("afterwards (-want +got):\n%s", diff)
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, url := range []string{"postgres://bot:hunter2@127.0.0.1:notaport/x", "host=/nonexistent password=hunter2"} {
		if _, err := state.Open(t.Context(), state.Config{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open gave %v", err)
		}
	}
}
