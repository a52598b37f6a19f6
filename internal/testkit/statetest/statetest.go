// Package statetest gives tests an empty database of each kind.
package statetest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dejabug/dejabug/state"
)

// Each runs test once on SQLite and once on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, c state.Config)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, state.Config{Path: filepath.Join(t.TempDir(), "dejabug.db")}) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres returns a new schema on the server that DEJABUG_TEST_DATABASE_URL names. Without one it skips the test.
func Postgres(tb testing.TB) state.Config {
	tb.Helper()
	address := os.Getenv("DEJABUG_TEST_DATABASE_URL")
	if address == "" {
		tb.Skip("set DEJABUG_TEST_DATABASE_URL to a PostgreSQL URL to run this test; .ci/run does")
	}
	u, err := url.Parse(address)
	if err != nil {
		tb.Fatal("DEJABUG_TEST_DATABASE_URL is not a URL")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	exec := func(statement string) {
		ctx := context.WithoutCancel(tb.Context())
		conn, err := pgx.Connect(ctx, address)
		if err != nil {
			tb.Fatal(err)
		}
		_, err = conn.Exec(ctx, statement)
		if err := errors.Join(err, conn.Close(ctx)); err != nil {
			tb.Error(err)
		}
	}
	exec("CREATE SCHEMA " + schema)
	tb.Cleanup(func() { exec("DROP SCHEMA " + schema + " CASCADE") })
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return state.Config{URL: u.String()}
}

// Open opens a database for the length of a test.
func Open(tb testing.TB, c state.Config) *state.Store {
	tb.Helper()
	s, err := state.Open(tb.Context(), c)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

// YAML returns a config's state line for a database.
func YAML(tb testing.TB, c state.Config) string {
	tb.Helper()
	if c.URL == "" {
		return "state: {path: '" + c.Path + "'}\n"
	}
	file := filepath.Join(tb.TempDir(), "database-url")
	if err := os.WriteFile(file, []byte(c.URL), 0o600); err != nil {
		tb.Fatal(err)
	}
	return "state: {url_file: '" + file + "'}\n"
}
