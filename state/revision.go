package state

import "context"

// A Revision tells, cheaply, whether anyone has changed the database. Its fields are only for comparison.
type Revision struct {
	// Cycles changes when a cycle writes to a tracker, and when it ends.
	Cycles string
	// Decisions changes with each decision, undo, pause and resume.
	Decisions string
}

// Revision returns the database's revision.
func (s *Store) Revision(ctx context.Context) (Revision, error) {
	var r Revision
	// A decision is never deleted, and an undo only adds to its body.
	err := s.db.QueryRowContext(ctx, `SELECT
		(SELECT CAST(COALESCE(MAX(seq), 0) AS TEXT) FROM journal) || COALESCE((SELECT body FROM settings WHERE name = 'health'), ''),
		(SELECT CAST(COALESCE(SUM(LENGTH(body)), 0) AS TEXT) FROM decisions)
			|| COALESCE((SELECT body FROM settings WHERE name = 'pause'), '')`).
		Scan(&r.Cycles, &r.Decisions)
	return r, s.failed("read the revision", err)
}
