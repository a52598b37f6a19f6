package state

import (
	"context"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// cursorSetting is followed by a source's name.
const cursorSetting = "cursor "

// Cursors returns the cursor of every source that was ever read, by its name. Internal.
func (s *Store) Cursors(ctx context.Context) (map[string]string, error) {
	cursors := map[string]string{}
	var name string
	var body []byte
	r := &reader{ctx: ctx, from: s.db}
	r.each(`SELECT name, body FROM settings WHERE name LIKE $1`, []any{cursorSetting + "%"}, []any{&name, &body}, func() {
		cursors[strings.TrimPrefix(name, cursorSetting)] = decode[string](r, body)
	})
	return cursors, s.failed("read the cursors", r.err)
}

// RenameSources gives the runs, entries and cursor of each source in the map to its new name. Internal; the caller must hold the lease.
func (s *Store) RenameSources(ctx context.Context, renames map[string]string) error {
	return s.writeFacts(ctx, s.db, "rename a source", func(b *batch) {
		rename := func(from, to string) {
			b.exec(`DELETE FROM entries WHERE source = $1`, to)
			b.exec(`DELETE FROM settings WHERE name = $1`, cursorSetting+to)
			b.exec(`UPDATE entries SET source = $2 WHERE source = $1`, from, to)
			b.exec(`UPDATE runs SET source = $2 WHERE source = $1`, from, to)
			b.exec(`UPDATE settings SET name = $2 WHERE name = $1`, cursorSetting+from, cursorSetting+to)
		}
		// Two sources may have swapped their names.
		const temporary = "\n"
		for from := range renames {
			rename(from, temporary+from)
		}
		for from, to := range renames {
			rename(temporary+from, to)
		}
	})
}

// Stamps returns what each of a source's entries looked like when it was saved. Internal.
func (s *Store) Stamps(ctx context.Context, source string) (map[string]string, error) {
	stamps := map[string]string{}
	var entry, stamp string
	r := &reader{ctx: ctx, from: s.db}
	r.each(`SELECT entry, stamp FROM entries WHERE source = $1`, []any{source}, []any{&entry, &stamp}, func() {
		stamps[entry] = stamp
	})
	return stamps, s.failed("read the entries", r.err)
}

// Sampled counts, for each of a source's jobs, the passing runs since a time whose logs were read. Internal.
func (s *Store) Sampled(ctx context.Context, source string, since time.Time) (map[string]int, error) {
	counts := map[string]int{}
	var job string
	var n int
	r := &reader{ctx: ctx, from: s.db}
	r.each(`SELECT job, COUNT(*) FROM runs WHERE source = $1 AND result = $2 AND logs_read = 1 AND started >= $3 GROUP BY job`,
		[]any{source, string(model.Passed), micros(since)}, []any{&job, &n}, func() { counts[job] = n })
	return counts, s.failed("count the sampled runs", r.err)
}

// Stored returns the runs on record, without their hits. Internal.
func (s *Store) Stored(ctx context.Context) ([]model.Stored, error) {
	var all []model.Stored
	r := &reader{ctx: ctx, from: s.db}
	eachRun(r, "", func(_ int64, run model.Stored) { all = append(all, run) })
	return all, s.failed("read the runs", r.err)
}

// Cursor returns the hint that a source left for its next listing. Internal.
func (s *Store) Cursor(ctx context.Context, source string) (string, error) {
	var cursor string
	err := s.setting(ctx, cursorSetting+source, &cursor)
	return cursor, err
}

// SetCursor stores a source's hint for its next listing. Internal.
func (s *Store) SetCursor(ctx context.Context, source, cursor string) error {
	return s.setSetting(ctx, cursorSetting+source, cursor)
}
