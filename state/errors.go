package state

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/dejabug/dejabug/internal/model"
)

// failed says what was tried on which database, and what to do where that is known.
func (s *Store) failed(what string, err error) error {
	if err == nil {
		return nil
	}
	if isDiskError(err) {
		return fmt.Errorf("database %s: %s: %w; %w", s.name, what, err, model.ErrDisk)
	}
	return fmt.Errorf("database %s: %s: %w%s", s.name, what, err, advice(err))
}

func isDiskError(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == "53100"
	}
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && (e.Code()&0xff == sqlite3.SQLITE_FULL || e.Code()&0xff == sqlite3.SQLITE_IOERR)
}

func advice(err error) string {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return ""
	}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return "; the file is damaged or is no database, and is left as it is: " +
			"move it aside, then restore a backup or let the next cycle rebuild it from the trackers"
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return "; state.path must name a file in a folder that this user can write to"
	}
	return ""
}
