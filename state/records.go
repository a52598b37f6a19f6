package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// Records returns the fixed bugs, decisions, issues and attempts.
func (s *Store) Records(ctx context.Context) (*model.Records, error) {
	r := &model.Records{}
	return r, s.read(ctx, "read the records", func(q querier) (err error) {
		if r.Bugs, err = readBugs(ctx, q); err != nil {
			return err
		}
		if r.Decisions, err = readDecisions(ctx, q); err != nil {
			return err
		}
		if r.Issues, err = bodies[model.Tracked](ctx, q, `SELECT body FROM issues ORDER BY tracker, id`); err != nil {
			return err
		}
		r.Attempts, err = bodies[model.Attempt](ctx, q, `SELECT body FROM attempts ORDER BY slot`)
		return err
	})
}

func readBugs(ctx context.Context, q querier) ([]model.Bug, error) {
	var bugs []model.Bug
	place := map[string]int{}
	var id, signature string
	var example []byte
	err := each(ctx, q, `SELECT id, example FROM bugs ORDER BY seq`, nil, []any{&id, &example}, func() error {
		place[id] = len(bugs)
		bugs = append(bugs, model.Bug{Member: model.Member{Bug: id}})
		return json.Unmarshal(example, &bugs[place[id]].Example)
	})
	if err != nil {
		return nil, err
	}
	err = each(ctx, q, `SELECT bug, signature FROM pins ORDER BY seq`, nil, []any{&id, &signature}, func() error {
		if at, ok := place[id]; ok {
			bugs[at].Signatures = append(bugs[at].Signatures, signature)
		}
		return nil
	})
	return bugs, err
}

func readDecisions(ctx context.Context, q querier) ([]model.Decision, error) {
	var decisions []model.Decision
	var id int64
	var body []byte
	err := each(ctx, q, `SELECT seq, body FROM decisions ORDER BY seq`, nil, []any{&id, &body}, func() error {
		var d model.Decision
		err := json.Unmarshal(body, &d)
		d.ID = id
		decisions = append(decisions, d)
		return err
	})
	return decisions, err
}

// Commit makes a change to the records, whole or not at all. A new decision whose origin is known already is left out.
func (s *Store) Commit(ctx context.Context, c model.Change) error { return s.commit(ctx, s.durable, c) }

const insertPin = `INSERT INTO pins (signature, bug) VALUES ($1, $2) ON CONFLICT (signature) DO NOTHING`

func (s *Store) commit(ctx context.Context, on beginner, c model.Change) error {
	if c.Empty() {
		return nil
	}
	return s.write(ctx, on, "store the records", func(b *batch) error {
		for _, bug := range c.Bugs {
			b.exec(ctx, `INSERT INTO bugs (id, example) VALUES ($1, $2)
				ON CONFLICT (id) DO UPDATE SET example = excluded.example WHERE bugs.example = $3`,
				bug.Bug, b.json(bug.Example), b.json(fingerprint.Failure{}))
			for _, signature := range bug.Signatures {
				b.exec(ctx, insertPin, signature, bug.Bug)
			}
		}
		for _, m := range c.Moves {
			for _, signature := range m.Signatures {
				b.exec(ctx, `DELETE FROM pins WHERE signature = $1 AND bug <> $2`, signature, m.Bug)
				b.exec(ctx, insertPin, signature, m.Bug)
			}
		}
		for _, d := range c.Decisions {
			if d.ID != 0 {
				b.exec(ctx, `UPDATE decisions SET body = $2 WHERE seq = $1`, d.ID, b.json(d))
				continue
			}
			b.exec(ctx, `INSERT INTO decisions (origin, body) VALUES ($1, $2) ON CONFLICT (origin) DO NOTHING`,
				sql.NullString{String: storable(d.Origin), Valid: d.Origin != ""}, b.json(d))
		}
		for _, tracker := range c.Forget {
			b.exec(ctx, `DELETE FROM issues WHERE tracker = $1`, tracker)
		}
		for _, issue := range c.Issues {
			for _, id := range issue.Former {
				b.exec(ctx, `DELETE FROM issues WHERE tracker = $1 AND id = $2`, issue.Tracker, id)
			}
			b.exec(ctx, `INSERT INTO issues (tracker, id, body) VALUES ($1, $2, $3) ON CONFLICT (tracker, id) DO UPDATE SET body = excluded.body`,
				issue.Tracker, issue.ID, b.json(issue))
		}
		for _, slot := range c.Dropped {
			b.exec(ctx, `DELETE FROM attempts WHERE slot = $1`, slot)
		}
		for _, a := range c.Attempts {
			b.exec(ctx, `INSERT INTO attempts (slot, body) VALUES ($1, $2) ON CONFLICT (slot) DO UPDATE SET body = excluded.body`, a.Slot(), b.json(a))
		}
		for _, w := range c.Writes {
			b.exec(ctx, `INSERT INTO journal (at, bug, body) VALUES ($1, $2, $3)`, micros(w.At), w.Bug, b.json(w))
		}
		return nil
	})
}

// Journal returns the writes made since a time, oldest first: those for one bug, or all if bug is empty.
func (s *Store) Journal(ctx context.Context, bug string, since time.Time) ([]model.Write, error) {
	query, args := `SELECT body FROM journal WHERE at >= $1 ORDER BY seq`, []any{micros(since)}
	if bug != "" {
		query, args = `SELECT body FROM journal WHERE at >= $1 AND bug = $2 ORDER BY seq`, append(args, bug)
	}
	writes, err := bodies[model.Write](ctx, s.db, query, args...)
	return writes, s.failed("read the journal", err)
}

func (s *Store) setting(ctx context.Context, name string, into any) error {
	var body []byte
	err := s.db.QueryRowContext(ctx, `SELECT body FROM settings WHERE name = $1`, name).Scan(&body)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err == nil:
		err = json.Unmarshal(body, into)
	}
	return s.failed("read the "+name, err)
}

const upsertSetting = `INSERT INTO settings (name, body) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = excluded.body`

func (s *Store) setSetting(ctx context.Context, name string, v any) error {
	return s.write(ctx, s.durable, "store the "+name, func(b *batch) error {
		b.exec(ctx, upsertSetting, name, b.json(v))
		return nil
	})
}

// Health returns how the last cycles went, and where each tracker's sync stands.
func (s *Store) Health(ctx context.Context) (model.Health, error) {
	h := model.Health{Sources: map[string]model.Contact{}, Trackers: map[string]model.Sync{}}
	err := s.setting(ctx, "health", &h)
	return h, err
}

// SetHealth replaces the health. Only the holder of the lease may call it.
func (s *Store) SetHealth(ctx context.Context, h model.Health) error {
	return s.setSetting(ctx, "health", h)
}

// Pause returns the pause that is in force; the zero value stands for none.
func (s *Store) Pause(ctx context.Context) (model.Pause, error) {
	var p model.Pause
	err := s.setting(ctx, "pause", &p)
	return p, err
}

// SetPause stops all writes to trackers, or with the zero value lets them go on.
func (s *Store) SetPause(ctx context.Context, p model.Pause) error {
	return s.setSetting(ctx, "pause", p)
}
