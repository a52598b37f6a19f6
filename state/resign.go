package state

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/remnant"
)

const versionSetting = "fingerprints' version"

// Resign signs every stored failure again if the algorithm or the rules have
// changed, and reports whether it did. Each fixed bug is carried over through
// its failures, so it keeps its issue.
func (s *Store) Resign(ctx context.Context, f *fingerprint.Fingerprinter) (bool, error) {
	var version string
	if err := s.setting(ctx, versionSetting, &version); err != nil || version == f.Version() {
		return false, err
	}
	return version != "", s.write(ctx, s.db, "sign the failures again", func(b *batch) error { return resign(ctx, b, f) })
}

// resign also redacts, since a new pattern must change stored text as it would a log that is read now.
func resign(ctx context.Context, b *batch, f *fingerprint.Fingerprinter) error {
	bugs, err := readBugs(ctx, b)
	if err != nil {
		return err
	}
	became, err := resignTexts(ctx, b, f)
	if err != nil {
		return err
	}
	if len(became) > 0 {
		b.exec(ctx, `UPDATE hits SET signature = texts.signature, subject = texts.subject FROM texts
			WHERE texts.key = hits.text AND (texts.signature <> hits.signature OR texts.subject <> hits.subject)`)
		b.exec(ctx, `DELETE FROM signatures`)
		b.exec(ctx, `INSERT INTO signatures (id, example) SELECT signature, MIN(key) FROM texts GROUP BY signature`)
	}
	// The old pins stay: markers name them, and the rules may be changed back.
	scrubbed := map[string]scrubbing{}
	for _, bug := range bugs {
		example := redacted(f, bug.Example)
		if s := (scrubbing{titleSource(bug.Example), titleSource(example)}); s.before != s.after {
			scrubbed[bug.Bug] = s
		}
		b.exec(ctx, `UPDATE bugs SET example = $2 WHERE id = $1`, bug.Bug, b.json(example))
		for _, old := range bug.Signatures {
			for _, signature := range became[old] {
				b.exec(ctx, insertPin, signature, bug.Bug)
			}
		}
	}
	b.exec(ctx, upsertSetting, versionSetting, b.json(f.Version()))
	if len(scrubbed) == 0 {
		return nil
	}
	// Only now is the secret still known, of which a title may hold a piece.
	return rewriteTitles(ctx, b, func(bug, title string) string {
		return remnant.Remove(title, scrubbed[bug].before, scrubbed[bug].after)
	})
}

type scrubbing struct{ before, after string }

func titleSource(f fingerprint.Failure) string { return f.Subject + "\n" + f.Message + "\n" + f.Cause }

// resignTexts returns what each signature with a changed text became.
func resignTexts(ctx context.Context, b *batch, f *fingerprint.Fingerprinter) (map[string][]string, error) {
	const page = 1000
	became := map[string][]string{}
	for last := int64(-1); ; {
		changed := map[int64]fingerprint.Failure{}
		var old fingerprint.Failure
		rows := 0
		err := each(ctx, b, `SELECT key, signature, kind, subject, message, cause, path, excerpt FROM texts WHERE key > $1 ORDER BY key LIMIT $2`,
			[]any{last, page}, []any{&last, &old.Signature, &old.Kind, &old.Subject, &old.Message, &old.Cause, &old.Path, &old.Excerpt}, func() error {
				rows++
				if now := redacted(f, old); now != old {
					changed[last] = now
					if !slices.Contains(became[old.Signature], now.Signature) {
						became[old.Signature] = append(became[old.Signature], now.Signature)
					}
				}
				return nil
			})
		for text, t := range changed {
			b.exec(ctx, `UPDATE texts SET signature = $2, subject = $3, message = $4, cause = $5, path = $6, excerpt = $7 WHERE key = $1`,
				text, t.Signature, t.Subject, t.Message, t.Cause, t.Path, t.Excerpt)
		}
		if err != nil || rows < page {
			return became, err
		}
	}
}

func redacted(f *fingerprint.Fingerprinter, failure fingerprint.Failure) fingerprint.Failure {
	if failure.Kind == "" {
		return failure
	}
	for _, text := range []*string{&failure.Subject, &failure.Message, &failure.Cause, &failure.Path, &failure.Excerpt} {
		*text = f.Redact(*text)
	}
	failure.Signature = f.Sign(failure).ID
	return failure
}

// Redact applies today's redaction to all that is stored, and leaves no copy of the old text in a SQLite file.
func (s *Store) Redact(ctx context.Context, f *fingerprint.Fingerprinter) error {
	err := s.write(ctx, s.db, "redact", func(b *batch) error {
		if err := resign(ctx, b, f); err != nil {
			return err
		}
		// Entries and the IDs of runs are made from names that sources list, which would only come back.
		for _, c := range []struct{ table, column string }{
			{"runs", "name"}, {"runs", "job"}, {"runs", "branch"}, {"runs", "repo"}, {"runs", "url"}, {"hits", "file"}, {"entries", "warnings"},
		} {
			if err := rewrite(ctx, b, c.table, c.column, func(old string) (string, error) { return f.Redact(old), nil }); err != nil {
				return err
			}
		}
		return redactRecords(ctx, b, f)
	})
	if err != nil {
		return err
	}
	statements := []string{`VACUUM`, `PRAGMA wal_checkpoint(TRUNCATE)`}
	if s.path == "" {
		statements = []string{`VACUUM FULL entries, runs, texts, hits, bugs, issues, attempts, journal`}
	}
	for _, statement := range statements {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return s.failed("drop the unredacted pages", err)
		}
	}
	return nil
}

func rewriteTitles(ctx context.Context, b *batch, edit func(bug, title string) string) error {
	if err := rewriteBodies(ctx, b, "journal", func(w *model.Write) { w.Title = edit(w.Bug, w.Title) }); err != nil {
		return err
	}
	if err := rewriteBodies(ctx, b, "attempts", func(a *model.Attempt) { a.Title = edit(a.Bug, a.Title) }); err != nil {
		return err
	}
	return rewriteBodies(ctx, b, "issues", func(t *model.Tracked) { t.Title = edit(cmp.Or(t.Marker, &model.Marker{}).Bug, t.Title) })
}

func redactRecords(ctx context.Context, b *batch, f *fingerprint.Fingerprinter) error {
	if err := rewriteTitles(ctx, b, func(_, title string) string { return f.Redact(title) }); err != nil {
		return err
	}
	return rewriteBodies(ctx, b, "attempts", func(a *model.Attempt) {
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
	})
}

func rewriteBodies[T any](ctx context.Context, b *batch, table string, edit func(*T)) error {
	return rewrite(ctx, b, table, "body", func(old string) (string, error) {
		var v T
		if err := json.Unmarshal([]byte(old), &v); err != nil {
			return "", err
		}
		edit(&v)
		return b.json(v), nil
	})
}

// rewrite changes each distinct value of a column. The names are our own constants.
func rewrite(ctx context.Context, b *batch, table, column string, edit func(string) (string, error)) error {
	changed := map[string]string{}
	var old string
	err := each(ctx, b, `SELECT DISTINCT `+column+` FROM `+table, nil, []any{&old}, func() error {
		now, err := edit(old)
		if now != old {
			changed[old] = now
		}
		return err
	})
	for old, now := range changed {
		b.exec(ctx, `UPDATE `+table+` SET `+column+` = $2 WHERE `+column+` = $1`, old, now)
	}
	return err
}
