package state

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// failed says what was tried on which database, and what to do where that is known.
func (s *Store) failed(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("database %s: %s: %w%s", s.name, what, err, advice(err))
}

func advice(err error) string {
	const full = "; the disk is full: make room or lower state.retention (nothing that was saved is lost)"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "53100" {
		return full
	}
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return ""
	}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return full
	case sqlite3.SQLITE_IOERR:
		return "; check that the disk is sound, local and not full"
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return "; the file is damaged or is no database, and is left as it is: " +
			"move it aside, then restore a backup or let the next cycle rebuild it from the trackers"
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return "; state.path must name a file in a folder that this user can write to"
	}
	return ""
}
