// Package state keeps what dejabug knows in SQLite or PostgreSQL.
//
// It stores facts (runs and their failures), records (fixed bugs, decisions,
// issues as last read, and writes whose outcome is open) and a few settings.
// Groups, noise and storms are derived from those, and never stored.
//
// Both databases take the same queries; only the migrations differ. No
// transaction spans a call to a source or a tracker.
package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver
)

// A Config says where the database is.
type Config struct {
	// Path is a SQLite file, which is made if it is missing.
	Path string
	// URL is a PostgreSQL connection string. It takes the place of Path.
	URL string
}

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// path is empty for PostgreSQL.
	path string
	// name stands for the database in errors. It holds no password.
	name string
	// writing makes this process's SQLite writers queue, where they would otherwise poll.
	writing chan struct{}
	// scratch is a folder to remove on Close.
	scratch string
}

// Open opens the database and brings its schema up to date.
func Open(ctx context.Context, c Config) (*Store, error) {
	s, err := connect(c)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(s.failed("open", err), s.Close())
	}
	return s, nil
}

func connect(c Config) (*Store, error) {
	if c.URL != "" {
		settings, err := pgx.ParseConfig(c.URL)
		if err != nil {
			// The parser's own message may quote the password.
			return nil, errors.New("the database URL cannot be read; write it as postgres://USER:PASSWORD@HOST:PORT/NAME")
		}
		return &Store{db: stdlib.OpenDB(*settings), name: settings.Database + " on " + settings.Host}, nil
	}
	path, err := filepath.Abs(c.Path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", c.Path, err)
	}
	// Full syncs are for the attempts: one that a power cut lost could be sent twice.
	const options = "_pragma=busy_timeout(30000)&_pragma=synchronous(FULL)&_pragma=secure_delete(FAST)&_txlock=immediate"
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", c.Path, err)
	}
	return &Store{db: db, path: path, name: c.Path, writing: make(chan struct{}, 1)}, nil
}

// Close closes the database.
func (s *Store) Close() error {
	err := s.db.Close()
	if s.scratch != "" {
		err = errors.Join(err, os.RemoveAll(s.scratch))
	}
	return err
}

// failed says what was tried on which database.
func (s *Store) failed(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("database %s: %s: %w", s.name, what, err)
}
