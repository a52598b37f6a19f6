package state

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"github.com/dejabug/dejabug/internal/model"
)

const lockPoll = 50 * time.Millisecond

// A Lease is the right to plan and deliver. One process has it at a time, and it ends when that process dies.
type Lease struct {
	store *Store
	// conn holds PostgreSQL's lock. Commits go through it, so that they fail once the lock is lost.
	conn    *sql.Conn
	release func() error
}

// Lease waits until no other process has the lease, and takes it.
func (s *Store) Lease(ctx context.Context) (*Lease, error) {
	if s.path != "" {
		release, err := lockFile(ctx, s.path+"-cycle.lock")
		if err != nil {
			return nil, s.failed("take the lease", err)
		}
		return &Lease{store: s, release: release}, nil
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.failed("take the lease", err)
	}
	// Ending the session is the one way to let go that cannot fail.
	release := func() error {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		return nil
	}
	// The lock is for this schema, so that two bots can share a database.
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock(hashtextextended('dejabug ' || current_schema(), 0))`); err != nil {
		return nil, s.failed("take the lease", errors.Join(err, release()))
	}
	return &Lease{store: s, conn: conn, release: release}, nil
}

// Release gives the lease up.
func (l *Lease) Release() error { return l.release() }

// Commit is [Store.Commit] for as long as the lease holds.
func (l *Lease) Commit(ctx context.Context, c model.Change) error {
	if l.conn == nil {
		return l.store.Commit(ctx, c)
	}
	return l.store.commit(ctx, l.conn, c)
}

func lockFile(ctx context.Context, path string) (release func() error, err error) {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	return lock.Unlock, nil
}
