package state

import (
	"context"
	"time"
)

const (
	horizonSetting = "retention's horizon"
	// The horizon moves in steps of this much, so that most cycles have nothing to prune.
	pruneStep = 24 * time.Hour
)

// Prune drops what is older than the retention, counted back from now or from
// the newest run, whichever is earlier: a source that stops erases nothing.
// Each fixed bug keeps its newest run. keep says which old entries a source still lists.
// Only the holder of the lease may call it.
func (s *Store) Prune(ctx context.Context, now time.Time, retention time.Duration, keep func(source, entry string) bool) error {
	var last time.Time
	if err := s.setting(ctx, horizonSetting, &last); err != nil {
		return err
	}
	var newest int64
	if err := s.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(started), 0) FROM runs`).Scan(&newest); err != nil || newest == 0 {
		return s.failed("find the newest run", err)
	}
	horizon := fromMicros(min(newest, micros(now))).Add(-retention)
	if !last.IsZero() && horizon.Sub(last).Abs() < pruneStep {
		return nil
	}
	return s.write(ctx, s.db, "drop old runs", func(b *batch) error {
		b.exec(ctx, upsertSetting, horizonSetting, b.json(horizon))
		if !last.IsZero() && horizon.Before(last) {
			// The retention grew, so what was dropped is wanted again.
			b.exec(ctx, `DELETE FROM entries WHERE newest < $1 OR EXISTS (SELECT 1 FROM runs r
				WHERE r.source = entries.source AND r.entry = entries.entry AND r.match_only = 1)`, micros(last.Add(pruneStep)))
			return nil
		}
		dropRuns(ctx, b, micros(horizon))
		// A list overlaps the window, which may be as long as the retention.
		return dropEntries(ctx, b, micros(horizon.Add(-pruneStep)), keep)
	})
}

func dropRuns(ctx context.Context, b *batch, before int64) {
	b.exec(ctx, `DELETE FROM journal WHERE at < $1`, before)
	dropped := b.exec(ctx, `DELETE FROM runs WHERE started < $1 AND key NOT IN (
		SELECT run FROM (
			SELECT h.run, ROW_NUMBER() OVER (PARTITION BY p.bug ORDER BY r.started DESC, r.key) AS place
			FROM hits h JOIN pins p ON p.signature = h.signature JOIN runs r ON r.key = h.run
		) AS ranked WHERE place = 1)`, before)
	if dropped == 0 {
		return
	}
	b.exec(ctx, `DELETE FROM hits WHERE NOT EXISTS (SELECT 1 FROM runs WHERE runs.key = hits.run)`)
	b.exec(ctx, `DELETE FROM texts WHERE key IN (SELECT key FROM texts EXCEPT SELECT text FROM hits)`)
	b.exec(ctx, `DELETE FROM signatures`)
	b.exec(ctx, `INSERT INTO signatures (id, example) SELECT signature, MIN(text) FROM hits GROUP BY signature`)
}

func dropEntries(ctx context.Context, b *batch, before int64, keep func(source, entry string) bool) error {
	var old [][2]string
	var source, entry string
	err := each(ctx, b, `SELECT source, entry FROM entries WHERE newest < $1`, []any{before}, []any{&source, &entry}, func() error {
		if !keep(source, entry) {
			old = append(old, [2]string{source, entry})
		}
		return nil
	})
	for _, e := range old {
		b.exec(ctx, `DELETE FROM entries WHERE source = $1 AND entry = $2`, e[0], e[1])
	}
	return err
}
