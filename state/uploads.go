package state

import (
	"context"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// An upload's stamp says what a cycle has yet to learn of it.
const (
	stampNew      = "upload: new"
	stampReplaced = "upload: replaced"
	stampTaken    = "upload"
)

// uploadSetting holds the time of the last upload, by which a server notices those that another process took.
const uploadSetting = "last upload"

// isUpload is [model.Run.Uploaded] in SQL.
const isUpload = `(id LIKE 'upload/%' AND id NOT LIKE '%:%')`

// The lock on the texts, which uploads share. It keeps them from a cycle that drops or rewrites texts. SQLite has one writer anyway.
const textsLock = `(hashtextextended('dejabug texts ' || current_schema(), 0))`

func excludeUploads(b *batch) {
	if b.postgres {
		b.exec(`SELECT pg_advisory_xact_lock` + textsLock)
	}
}

// SaveUpload stores a reading of one uploaded run in place of what its entry held, and reports whether it held any.
// version is that of the fingerprinter that read it. It waits for the disk, since the run cannot be read again. Internal.
func (s *Store) SaveUpload(ctx context.Context, r model.Reading, version string) (replaced bool, err error) {
	run := r.Outcomes[0].Run
	err = s.writeRuns(ctx, s.durable, "save an upload", func(b *batch) {
		if b.postgres {
			b.exec(`SELECT pg_advisory_xact_lock_shared` + textsLock)
			b.exec(`SELECT pg_advisory_xact_lock($1)`, model.Key(r.Entry)) // Two copies that arrive at once take turns.
		}
		var old, started, finished, seen int64
		var id, result, was string
		stamp := stampNew
		b.each(`SELECT r.key, r.id, r.result, r.started, r.finished, r.seen, COALESCE(e.stamp, '') FROM runs r
			LEFT JOIN entries e ON e.source = r.source AND e.entry = r.entry`+s.entryHash()+` WHERE r.source = $1 AND r.entry = $2`,
			[]any{r.Source, r.Entry}, []any{&old, &id, &result, &started, &finished, &seen, &was}, func() { replaced = true })
		if replaced {
			// It stays the run that an issue may have reported: the source may have had another name, and the clock has moved on.
			if run.ID = id; result == string(run.Result) && run.Started.After(fromMicros(started)) {
				run.Started, run.Finished, run.Seen = fromMicros(started), fromMicros(finished), fromMicros(seen)
			}
			if !strings.HasSuffix(was, stampNew) {
				stamp = stampReplaced
			}
			b.exec(deleteHits, old)
			b.exec(`DELETE FROM runs WHERE key = $1`, old)
		}
		r.Outcomes = []model.Outcome{{Run: run, Failures: r.Outcomes[0].Failures}}
		b.exec(s.upsertEntry(), r.Source, r.Entry, stamp, strings.Join(r.Warnings, "\n"), newest(r))
		texts := map[int64]*fingerprint.Failure{}
		saveRuns(b, r, texts)
		saveTexts(b, texts)
		b.exec(upsertSetting, uploadSetting, b.json(time.Now()))
		// A process with other rules read the run, so the next cycle must sign the failures again.
		if stored := settingIn[string](b.reader, versionSetting); stored != "" && stored != version {
			b.exec(upsertSetting, versionSetting, b.json(model.Algorithm(stored)+"-mixed"))
		}
	})
	return replaced, err
}

// entryHash lets PostgreSQL use its index to join entries e to runs r.
func (s *Store) entryHash() string {
	if s.path == "" {
		return ` AND md5(e.entry) = md5(r.entry)`
	}
	return ""
}

// TakeUploads returns what has been uploaded to a source since the last call. Internal; the caller must hold the lease.
func (s *Store) TakeUploads(ctx context.Context, source string) (model.Uploads, error) {
	var taken model.Uploads
	err := s.write(ctx, s.db, "look for uploads", func(b *batch) {
		var entries []string
		var entry, stamp, warnings, name string
		var started int64
		b.each(`SELECT e.entry, e.stamp, e.warnings, r.name, r.started FROM entries e JOIN runs r ON r.source = e.source AND r.entry = e.entry
			WHERE e.source = $1 AND e.stamp LIKE '%upload: %'`, []any{source}, []any{&entry, &stamp, &warnings, &name, &started}, func() {
			entries, taken.Runs = append(entries, entry), append(taken.Runs, model.Run{Source: source, Name: name, Started: fromMicros(started)})
			if strings.HasSuffix(stamp, stampNew) {
				taken.New++
			}
			if warnings != "" {
				taken.Warnings = append(taken.Warnings, strings.Split(warnings, "\n")...)
			}
		})
		update := `UPDATE entries SET stamp = $3 WHERE source = $1 AND entry = $2`
		if b.postgres {
			update += ` AND md5(entry) = md5($2)`
		}
		for _, entry := range entries {
			b.exec(update, source, entry, stampTaken)
		}
		for _, at := range column[int64](b.reader, `SELECT COALESCE(MAX(newest), 0) FROM entries WHERE source = $1`, source) {
			taken.Newest = fromMicros(at)
		}
	})
	return taken, err
}

// PolledRuns counts the runs on record that were not uploaded. Internal.
func (s *Store) PolledRuns(ctx context.Context) (int, error) {
	var n int
	err := s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM runs WHERE NOT `+isUpload).Scan(&n)
	return n, s.failed("count the runs", err)
}

// KeepOnlyUploads forgets all that can be read from a source again. Internal; it is for a scratch copy.
func (s *Store) KeepOnlyUploads(ctx context.Context) error {
	return s.writeFacts(ctx, s.db, "keep only the uploads", func(b *batch) {
		b.exec(`DELETE FROM runs WHERE NOT ` + isUpload)
		b.exec(`UPDATE runs SET seen = 0, outdated = 0`)
		b.exec(`DELETE FROM hits WHERE NOT EXISTS (SELECT 1 FROM runs WHERE runs.key = hits.run)`)
		b.exec(`DELETE FROM entries`)
		b.exec(`DELETE FROM settings WHERE name LIKE $1`, cursorSetting+"%")
		dropUnusedTexts(b)
	})
}
