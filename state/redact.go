package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// Redact applies today's redaction to all that is stored, and leaves no copy of the old text in a SQLite file.
// Internal; the caller must hold the lease.
func (s *Store) Redact(ctx context.Context, f *fingerprint.Fingerprinter) error {
	err := s.write(ctx, s.db, "redact", func(b *batch) {
		recompute(b, f)
		// Entries and the IDs of runs are made from names that sources list, which would only come back.
		for _, name := range []string{"name", "job", "branch", "repo", "url", "log"} {
			rewrite(b, "runs", name, f.Redact)
		}
		rewrite(b, "hits", "file", f.Redact)
		rewrite(b, "former_hits", "file", f.Redact)
		rewrite(b, "entries", "warnings", f.Redact)
		rewriteTitles(b, func(_, title string) string { return f.Redact(title) })
		rewriteBodies(b, "attempts", func(a *model.Attempt) { redactAttempt(a, f) })
	})
	if err != nil {
		return err
	}
	statements := []string{`VACUUM`, `PRAGMA wal_checkpoint(TRUNCATE)`}
	if s.path == "" {
		statements = []string{`VACUUM FULL entries, runs, texts, hits, former_hits, bugs, issues, attempts, journal`}
	}
	for _, statement := range statements {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return s.failed("drop the unredacted pages", err)
		}
	}
	return nil
}

func rewriteTitles(b *batch, edit func(bug, title string) string) {
	rewriteBodies(b, "journal", func(w *model.Write) { w.Title = edit(w.Bug, w.Title) })
	rewriteBodies(b, "attempts", func(a *model.Attempt) { a.Title = edit(a.Bug, a.Title) })
	rewriteBodies(b, "issues", func(t *model.Tracked) { t.Title = edit(cmp.Or(t.Marker, &model.Marker{}).Bug, t.Title) })
}

func redactAttempt(a *model.Attempt, f *fingerprint.Fingerprinter) {
	a.Error = f.Redact(a.Error)
	if a.Note == nil {
		return
	}
	a.Note.Quote = f.Redact(a.Note.Quote)
	for _, line := range slices.Concat(a.Note.Paragraphs, a.Note.Items) {
		for i := range line {
			line[i].Text, line[i].URL = f.Redact(line[i].Text), f.Redact(line[i].URL)
		}
	}
}

func rewriteBodies[T any](b *batch, table string, edit func(*T)) {
	rewrite(b, table, "body", func(old string) string {
		v := decode[T](b.reader, []byte(old))
		edit(&v)
		return b.json(v)
	})
}

// rewrite changes each distinct value of a column. The names are our own constants.
func rewrite(b *batch, table, name string, edit func(string) string) {
	for _, old := range column[string](b.reader, `SELECT DISTINCT `+name+` FROM `+table) {
		if now := edit(old); now != old {
			b.exec(`UPDATE `+table+` SET `+name+` = $2 WHERE `+name+` = $1`, old, now)
		}
	}
}
