package state

import "context"

// StopGrowing makes SQLite answer as it does on a full disk.
func (s *Store) StopGrowing(ctx context.Context) error {
	s.db.SetMaxOpenConns(1) // The limit is the connection's.
	_, err := s.db.ExecContext(ctx, `PRAGMA max_page_count = 1`)
	return err
}
