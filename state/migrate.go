package state

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations
var migrations embed.FS

// migrate applies the migrations that the database lacks.
func (s *Store) migrate(ctx context.Context) (err error) {
	dialect, folder := goose.DialectSQLite3, "migrations/sqlite"
	options := []goose.ProviderOption{goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true)}
	if s.path == "" {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return err
		}
		dialect, folder, options = goose.DialectPostgres, "migrations/postgres", append(options, goose.WithSessionLocker(locker))
	}
	files, err := fs.Sub(migrations, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.db, files, options...)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	newest := sources[len(sources)-1].Version

	version, err := s.version(ctx)
	switch {
	case err != nil:
		return err
	case version == newest:
		return nil
	case version > newest:
		return fmt.Errorf("its format is %d, and this dejabug knows only up to %d; use a newer dejabug (nothing was changed)",
			version, newest)
	}
	if s.path != "" {
		release, lockErr := lockFile(ctx, s.path+"-migration.lock")
		if lockErr != nil {
			return lockErr
		}
		defer func() { err = errors.Join(err, release()) }()
		// The journal mode stays with the file.
		if _, err := s.db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
			return err
		}
	}
	_, err = provider.Up(ctx)
	return err
}

// version returns the database's format, or 0 for an empty database. It writes nothing.
func (s *Store) version(ctx context.Context) (version int64, err error) {
	query := `SELECT COUNT(*) FILTER (WHERE name = 'schema_versions'), COUNT(*) FROM sqlite_master`
	if s.path == "" {
		// A server's schema may be shared with tables of other programs.
		query = `SELECT COUNT(to_regclass('schema_versions')), 0`
	}
	var ours, all int
	switch err := s.db.QueryRowContext(ctx, query).Scan(&ours, &all); {
	case err != nil:
		return 0, err
	case ours == 0 && all > 0:
		return 0, errors.New("it belongs to another program; point state.path elsewhere (nothing was changed)")
	case ours == 0:
		return 0, nil
	}
	err = s.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(version_id), 0) FROM schema_versions`).Scan(&version)
	return version, err
}
