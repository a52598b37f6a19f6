package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/dejabug/dejabug/internal/model"
)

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
	return s.write(ctx, s.durable, "store the "+name, func(b *batch) { b.exec(upsertSetting, name, b.json(v)) })
}

// Health returns how the last cycles went, and where each tracker's sync stands.
func (s *Store) Health(ctx context.Context) (model.Health, error) {
	h := model.Health{Sources: map[string]model.Contact{}, Trackers: map[string]model.Sync{}}
	err := s.setting(ctx, "health", &h)
	return h, err
}

// SetHealth replaces the health. Internal; the caller must hold the lease.
func (s *Store) SetHealth(ctx context.Context, h model.Health) error {
	return s.setSetting(ctx, "health", h)
}

// Pause returns the pause that is in force; the zero value stands for none.
func (s *Store) Pause(ctx context.Context) (model.Pause, error) {
	var p model.Pause
	err := s.setting(ctx, "pause", &p)
	return p, err
}

// SetPause stops all writes to trackers, or with the zero value lets them go on. Internal.
func (s *Store) SetPause(ctx context.Context, p model.Pause) error {
	return s.setSetting(ctx, "pause", p)
}
