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

// tables lists all that a copy takes, by the format that added it.
var tables = map[int64][]string{
	1: strings.Fields("entries runs texts signatures hits bugs pins decisions issues attempts journal settings commands"),
	3: {"former_hits"},
}

// numbered lists the tables whose rows the database numbers.
var numbered = []string{"bugs", "pins", "decisions", "journal"}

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
	name := path
	if _, statErr := os.Stat(c.Path); c.URL != "" || c.Path != "" && !errors.Is(statErr, fs.ErrNotExist) {
		original, err := connect(ctx, c)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(original.snapshot(ctx, path), original.Close()); err != nil {
			return nil, err
		}
		name = "copy of " + original.name
	}
	s, err := connect(ctx, Config{Path: path})
	if err != nil {
		return nil, err
	}
	s.name, s.scratch = name, dir
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(s.failed("open", err), s.Close())
	}
	return s, nil
}

// Copy copies one database into another that holds nothing yet. Either may be
// SQLite or PostgreSQL, so this is also how to back up and restore. The original
// may be in use, and is not changed. The copy's notifications start afresh.
func Copy(ctx context.Context, from, to Config) (err error) {
	if _, err := os.Stat(from.Path); from.URL == "" && err != nil {
		return fmt.Errorf("there is no database to copy: %w", err)
	}
	source, err := Scratch(ctx, from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if err := source.dropOutbox(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(to.Path); to.URL == "" && errors.Is(err, fs.ErrNotExist) {
		return source.saveAs(ctx, to.Path)
	}
	target, err := Open(ctx, to)
	if err != nil {
		return err
	}
	return errors.Join(source.copyTo(ctx, target), target.Close())
}

// saveAs makes a new SQLite file appear whole or not at all.
func (s *Store) saveAs(ctx context.Context, path string) (err error) {
	if _, err := os.Stat(path + "-wal"); err == nil {
		return fmt.Errorf("%s-wal is left from another database, and would corrupt this one; move it aside too", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), ".dejabug-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	partial, err := filepath.Abs(filepath.Join(dir, "partial.db"))
	if err != nil {
		return err
	}
	if err := s.snapshot(ctx, partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// snapshot writes the database, as it is at one moment, to a new SQLite file.
func (s *Store) snapshot(ctx context.Context, path string) error {
	if s.path != "" {
		if _, err := s.db.ExecContext(ctx, `VACUUM INTO $1`, path); err != nil {
			return s.failed("copy", err)
		}
		// The copy has lost its journal mode.
		copied, err := openSQLite(path, "FULL")
		if err == nil {
			_, err = copied.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
			err = errors.Join(err, copied.Close())
		}
		return s.failed("copy", err)
	}
	if version, err := s.version(ctx); err != nil || version == 0 {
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
	const anyRow = `SELECT 1 WHERE EXISTS (SELECT 1 FROM entries) OR EXISTS (SELECT 1 FROM bugs) OR EXISTS (SELECT 1 FROM settings)`
	version, err := s.version(ctx)
	if err != nil {
		return s.failed("copy", err)
	}
	return s.read(ctx, "copy", func(r *reader) {
		r.check(to.writeFacts(ctx, to.db, "take the copy", func(b *batch) {
			b.exec(`DELETE FROM settings WHERE name = $1`, pathSetting)
			if len(column[int](b.reader, anyRow)) > 0 {
				b.check(errors.New("it is in use already, and is never overwritten; move it aside or empty it first"))
			}
			for format := range version {
				for _, table := range tables[format+1] {
					b.check(copyTable(ctx, r.from, b, table))
				}
			}
			if to.path == "" {
				for _, table := range numbered {
					b.exec(`SELECT setval(pg_get_serial_sequence('` + table + `', 'seq'), COALESCE(MAX(seq), 0) + 1, false) FROM ` + table)
				}
			}
		}))
	})
}

func copyTable(ctx context.Context, from querier, to *batch, table string) error {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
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
		to.exec(insert, values...)
	}
	return rows.Err()
}
