package state_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

// testdata/format-1.db is the example logs' database, after a cycle, a mute, a merge that was undone, and a pause.
// It stands for what users have stored, so it is never made again.
func TestTheFirstFormatOpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/format-1.db")
	must(t, err)
	stored := state.Config{Path: filepath.Join(t.TempDir(), "dejabug.db")}
	must(t, os.WriteFile(stored.Path, data, 0o600))
	statetest.Each(t, func(t *testing.T, where state.Config) {
		if where.URL == "" {
			must(t, os.WriteFile(where.Path, data, 0o600))
		} else {
			must(t, state.Copy(t.Context(), stored, where))
		}
		s, f := statetest.Open(t, where), fingerprinter(t, fingerprint.Rules{})
		_, err := s.RecomputeSignatures(t.Context(), f)
		must(t, err)
		c := contentsOf(t, s, f)
		health, err := s.Health(t.Context())
		must(t, err)
		runs, err := s.Runs(t.Context())
		must(t, err)
		var decisions []string
		for _, d := range c.Records.Decisions {
			decisions = append(decisions, fmt.Sprint(d.Type, " by ", d.Author, " undone by ", d.UndoneBy))
		}
		got := fmt.Sprintf("%d runs, %d bugs, %d issues, %d writes, %q, paused by %s, as of %s", runs, len(c.Records.Bugs),
			len(c.Records.Issues), len(c.Journal), decisions, c.Pause.Author, health.AsOf.Format(time.DateOnly))
		const want = `31 runs, 6 bugs, 4 issues, 5 writes, ["mute by lead undone by " "merge by lead undone by lead"], paused by lead, as of 2026-03-08`
		if got != want || !strings.Contains(c.Runs, "still held by") {
			t.Errorf("got  %s\nwant %s\nruns: %s", got, want, c.Runs)
		}
		pinned := map[string]model.Bug{}
		for _, b := range c.Records.Bugs {
			pinned[b.Bug] = b
		}
		for _, issue := range c.Records.Issues {
			if b := pinned[issue.Marker.Bug]; len(b.Signatures) == 0 || b.Signatures[0] != issue.Marker.Signatures[0] || b.Example.Cause == "" {
				t.Errorf("issue %s has the bug %+v", issue.Key, b)
			}
		}
	})
}

// A copy or a dry run reads a database without migrating it.
func TestTheFirstFormatOnPostgreSQL(t *testing.T) {
	where := statetest.Postgres(t)
	schema, err := os.ReadFile("migrations/postgres/0001_schema.sql")
	must(t, err)
	db, err := sql.Open("pgx", where.URL)
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), string(schema)+`
		CREATE TABLE schema_versions (id SERIAL, version_id BIGINT, is_applied BOOLEAN, tstamp TIMESTAMP DEFAULT now());
		INSERT INTO schema_versions (version_id, is_applied) VALUES (0, true), (1, true);
		INSERT INTO runs VALUES (1, 'a', 'ci', 'a', 'a', 'e2e', 'failure', 1, 2, 'main', '', '', '', '', 0, 1)`)
	must(t, err)
	backup := state.Config{Path: filepath.Join(t.TempDir(), "backup.db")}
	must(t, state.Copy(t.Context(), where, backup))
	for _, c := range []state.Config{backup, where} {
		facts, err := statetest.Open(t, c).Facts(t.Context(), fingerprinter(t, fingerprint.Rules{}))
		if err != nil || len(facts.Runs) != 1 || facts.Runs[0].Run.Job != "e2e" {
			t.Errorf("%+v holds %+v, %v", c, facts.Runs, err)
		}
	}
}

func TestARunsDetailsSurviveACopy(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		f := fingerprinter(t, fingerprint.Rules{})
		r := reading(f, "a", "the ledger is sealed")
		run := &r.Outcomes[0].Run
		run.Role, run.TimedOut, run.Log = model.TopicBranch, true, "console.log"
		must(t, statetest.Open(t, where).Save(t.Context(), r))
		backup := state.Config{Path: filepath.Join(t.TempDir(), "backup.db")}
		must(t, state.Copy(t.Context(), where, backup))
		facts, err := statetest.Open(t, backup).Facts(t.Context(), f)
		must(t, err)
		if got := facts.Runs[0].Run; got.Role != run.Role || !got.TimedOut || got.Log != run.Log {
			t.Errorf("the copy has %+v, want %+v", got, *run)
		}
	})
}
