package state

import (
	"context"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// AddCommand stores a command unless its ID is known, and reports whether it
// was new. Before that, admit is told how many commands the same author wrote
// in the given time up to this one, and may change the command. Internal.
func (s *Store) AddCommand(ctx context.Context, c *model.Command, within time.Duration, admit func(earlier int)) (added bool, err error) {
	author, written := storable(c.Place+" "+c.Comment.Author), c.Comment.Created
	err = s.write(ctx, s.db, "store a command", func(b *batch) {
		earlier := column[int](b.reader, `SELECT COUNT(*) FROM commands WHERE author = $1 AND written > $2 AND written <= $3`,
			author, micros(written.Add(-within)), micros(written))
		if b.err != nil {
			return
		}
		admit(earlier[0])
		added = b.exec(`INSERT INTO commands (id, author, written, stage, body) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (id) DO NOTHING`, c.ID, author, micros(written), string(c.Stage), b.json(c)) > 0
	})
	return added && err == nil, err
}

// Commands returns the commands that are unfinished or were written since a time, oldest first.
func (s *Store) Commands(ctx context.Context, since time.Time) ([]model.Command, error) {
	r := &reader{ctx: ctx, from: s.db}
	commands := bodies[model.Command](r,
		`SELECT body FROM commands WHERE stage <> $1 OR written >= $2 ORDER BY written, id`, string(model.Finished), micros(since))
	return commands, s.failed("read the commands", r.err)
}

// UpdateCommand records how far a command got. Internal; the caller must hold the lease.
func (s *Store) UpdateCommand(ctx context.Context, c model.Command) error {
	return s.write(ctx, s.db, "store a command", func(b *batch) {
		b.exec(`UPDATE commands SET stage = $2, body = $3 WHERE id = $1`, c.ID, string(c.Stage), b.json(c))
	})
}

// ForgetCommands drops the finished commands that were written before a time,
// and the given issues, which were read only to answer on them. Internal; the caller must hold the lease.
func (s *Store) ForgetCommands(ctx context.Context, before time.Time, threads []model.Tracked) error {
	return s.write(ctx, s.db, "drop old commands", func(b *batch) {
		b.exec(`DELETE FROM commands WHERE stage = $1 AND written < $2`, string(model.Finished), micros(before))
		for _, t := range threads {
			b.exec(`DELETE FROM issues WHERE tracker = $1 AND id = $2`, t.Tracker, t.ID)
		}
	})
}
