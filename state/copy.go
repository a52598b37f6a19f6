package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// tables lists all that a copy takes.
var tables = []string{"entries", "runs", "texts", "signatures", "hits", "bugs", "pins", "decisions", "issues", "attempts", "journal", "settings", "commands"}

// Scratch returns a copy of the database that is removed when it is closed. The
// original is neither made, migrated nor changed. The zero Config gives an empty one.
func Scratch(ctx context.Context, c Config) (_ *Store, err error) {
	dir, err := os.MkdirTemp("", "dejabug-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch database: %w", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	path := filepath.Join(dir, "scratch.db")
	if _, statErr := os.Stat(c.Path); c.URL != "" || c.Path != "" && !errors.Is(statErr, fs.ErrNotExist) {
		original, err := connect(c)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(original.snapshot(ctx, path), original.Close()); err != nil {
			return nil, err
		}
	}
	s, err := Open(ctx, Config{Path: path})
	if err != nil {
		return nil, err
	}
	s.scratch = dir
	// A copy made by VACUUM INTO has lost its journal mode.
	if _, err := s.db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
		return nil, errors.Join(s.failed("open", err), s.Close())
	}
	return s, nil
}

// snapshot writes the database, as it is at one moment, to a new SQLite file.
func (s *Store) snapshot(ctx context.Context, path string) error {
	if s.path != "" {
		_, err := s.db.ExecContext(ctx, `VACUUM INTO $1`, path)
		return s.failed("copy", err)
	}
	var made bool
	if err := s.db.QueryRowContext(ctx, `SELECT to_regclass('settings') IS NOT NULL`).Scan(&made); err != nil || !made {
		return s.failed("copy", err)
	}
	to, err := Open(ctx, Config{Path: path})
	if err != nil {
		return err
	}
	return errors.Join(s.copyTo(ctx, to), to.Close())
}

// copyTo copies every row into an empty database.
func (s *Store) copyTo(ctx context.Context, to *Store) error {
	return s.read(ctx, "copy", func(q querier) error {
		return to.write(ctx, to.db, "take the copy", func(b *batch) error {
			for _, table := range tables {
				if err := copyTable(ctx, q, b, table); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func copyTable(ctx context.Context, from querier, to *batch, table string) error {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports what matters.
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, dest, marks := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range columns {
		dest[i], marks[i] = &values[i], fmt.Sprintf("$%d", i+1)
	}
	insert := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, strings.Join(columns, ", "), strings.Join(marks, ", "))
	for rows.Next() && to.err == nil {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		to.exec(ctx, insert, values...)
	}
	return rows.Err()
}
