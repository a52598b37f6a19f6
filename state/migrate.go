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

	// A missing table reads as version 0; a worse fault shows again below.
	var version int64
	_ = s.db.QueryRowContext(ctx, `SELECT MAX(version_id) FROM schema_versions`).Scan(&version)
	switch {
	case version == newest:
		return nil
	case version > newest:
		return fmt.Errorf("its format is %d, and this dejabug knows only up to %d; use a newer dejabug (nothing was changed)", version, newest)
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
