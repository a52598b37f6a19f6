package state

import (
	"context"
	"database/sql"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// The statements of Save.
const (
	upsertEntry = `INSERT INTO entries (source, entry, stamp, warnings, newest) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (source, entry) DO UPDATE SET stamp = excluded.stamp, warnings = excluded.warnings, newest = excluded.newest`
	upsertRun = `INSERT INTO runs (key, id, source, entry, name, job, result, started, finished,
			branch, revision, change, repo, url, match_only, logs_read, role, timed_out, log, content, seen, excused, labels, version)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24)
		ON CONFLICT (key) DO UPDATE SET version = excluded.version,
			source = excluded.source, entry = excluded.entry, name = excluded.name, job = excluded.job,
			result = excluded.result, started = excluded.started, finished = excluded.finished, branch = excluded.branch,
			revision = excluded.revision, change = excluded.change, repo = excluded.repo, url = excluded.url,
			match_only = excluded.match_only, logs_read = excluded.logs_read, excused = excluded.excused, labels = excluded.labels,
			role = excluded.role, timed_out = excluded.timed_out, log = excluded.log, content = excluded.content, outdated = 0,
			seen = CASE WHEN excluded.result = runs.result AND excluded.started = runs.started
				AND (runs.seen <> 0 OR runs.started < excluded.seen) THEN runs.seen ELSE excluded.seen END
		WHERE excluded.match_only < runs.match_only
			OR excluded.match_only = 0 AND runs.match_only = 0 AND (excluded.logs_read >= runs.logs_read OR excluded.result <> runs.result)
			OR excluded.match_only = 1 AND runs.match_only = 1 AND (excluded.source = runs.source AND excluded.entry = runs.entry
				OR (CAST($25 AS BIGINT), runs.source, runs.entry)
					> ((SELECT COUNT(*) FROM hits WHERE hits.run = runs.key), excluded.source, excluded.entry))`
	runsOfEntry = `SELECT key FROM runs WHERE source = $1 AND entry = $2 AND match_only = 0`
	deleteHits  = `DELETE FROM hits WHERE run = $1`
	insertHit   = `INSERT INTO hits (run, seq, text, signature, kind, subject, file, line, rank, flaky, end_line, guess)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`
	insertText = `INSERT INTO texts (key, signature, kind, subject, message, cause, path, excerpt) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (key) DO NOTHING`
	upsertSignature = `INSERT INTO signatures (id, example) VALUES ($1, $2)
			ON CONFLICT (id) DO UPDATE SET example = excluded.example WHERE excluded.example < signatures.example`
)

// prepareSave prepares them once: SQLite takes as long to parse them as to run them.
func (s *Store) prepareSave(ctx context.Context) (err error) {
	s.saving = map[string]*sql.Stmt{}
	for _, query := range []string{s.upsertEntry(), upsertRun, deleteHits, insertHit, insertText, upsertSignature, runsOfEntry, upsertSetting} {
		if s.saving[query], err = s.db.PrepareContext(ctx, query); err != nil {
			return err
		}
	}
	return nil
}

// Save stores a reading whole. It replaces the failures of each run in it, so reading a run again changes no count. Internal.
func (s *Store) Save(ctx context.Context, r model.Reading) error {
	return s.SaveAll(ctx, []model.Reading{r})
}

// SaveAll is Save for each of the readings, in their order. Internal.
func (s *Store) SaveAll(ctx context.Context, readings []model.Reading) error {
	// SQLite writes each page that a transaction has touched. In PostgreSQL, two long transactions could deadlock.
	together := max(len(readings), 1)
	if s.path == "" {
		together = 1
	}
	for some := range slices.Chunk(readings, together) {
		err := s.writeRuns(ctx, s.db, "save "+some[0].Entry, func(b *batch) {
			b.ready = s.saving
			texts := map[int64]*fingerprint.Failure{}
			for _, r := range some {
				moveRuns(b, r)
				b.exec(s.upsertEntry(), r.Source, r.Entry, r.Stamp, strings.Join(r.Warnings, "\n"), newest(r))
				dropRenamed(b, r)
				saveRuns(b, r, texts)
			}
			saveTexts(b, texts)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) upsertEntry() string {
	if s.path == "" { // An entry's name may be too long for PostgreSQL's index, which has a hash of it.
		return strings.Replace(upsertEntry, "ON CONFLICT (source, entry)", "ON CONFLICT (source, md5(entry))", 1)
	}
	return upsertEntry
}

// saveRuns adds the texts of the failures that it saves to texts.
func saveRuns(b *batch, r model.Reading, texts map[int64]*fingerprint.Failure) {
	for i := range r.Outcomes {
		saveRun(b, r, &r.Outcomes[i], texts)
	}
}

func newest(r model.Reading) (at int64) {
	if len(r.Outcomes) == 0 {
		return micros(time.Now())
	}
	for _, o := range r.Outcomes {
		at = max(at, micros(o.Run.Started), micros(o.Run.Finished))
	}
	return at
}

// moveRuns forgets the entries that runs have left, so that one is read again if it comes back.
func moveRuns(b *batch, r model.Reading) {
	for _, id := range r.Moved {
		b.exec(`DELETE FROM entries WHERE (source, entry) IN (SELECT source, entry FROM runs WHERE key = $1)`, model.Key(id))
		b.exec(`UPDATE runs SET source = $2, entry = $3, version = $4 WHERE key = $1`, model.Key(id), r.Source, r.Entry, rand.Int64())
	}
	for _, id := range r.Displaced {
		b.exec(`UPDATE runs SET entry = '' WHERE key = $1 AND source = $2 AND entry = $3`, model.Key(id), r.Source, r.Entry)
	}
}

// dropRenamed removes the run that an entry held before, if it now goes by
// another ID, as when it turns out to be one that another source gave. Saved search results that
// are overwritten with newer ones keep their history.
func dropRenamed(b *batch, r model.Reading) {
	if len(r.Outcomes) == 0 {
		return
	}
	for _, old := range column[int64](b.reader, runsOfEntry, storable(r.Source), storable(r.Entry)) {
		if !slices.ContainsFunc(r.Outcomes, func(o model.Outcome) bool { return model.Key(o.Run.ID) == old }) {
			b.exec(deleteHits, old)
			b.exec(`DELETE FROM runs WHERE key = $1`, old)
		}
	}
}

// saveRun keeps the fuller version of a run that two sources saw: a whole run
// beats a search's match, and one with logs beats one without. Of two copies of
// a match the one with more failures wins, then the first by name, in any order of saving.
func saveRun(b *batch, r model.Reading, o *model.Outcome, texts map[int64]*fingerprint.Failure) {
	run, runKey := &o.Run, model.Key(o.Run.ID)
	saved := b.exec(upsertRun,
		runKey, run.ID, r.Source, r.Entry, run.Name, run.Job, string(run.Result), micros(run.Started), micros(run.Finished),
		run.Branch, run.Commit, run.Change, run.Repo, run.URL, bit(run.MatchOnly), bit(run.LogsRead),
		string(run.Role), bit(run.TimedOut), run.Log, o.Content, micros(run.Seen), bit(run.Excused), string(run.Labels),
		rand.Int64(), len(o.Failures))
	if saved == 0 {
		return
	}
	b.exec(deleteHits, runKey)
	for i := range o.Failures {
		f := &o.Failures[i]
		text := model.HitOf(f).Text
		texts[text] = &f.Failure
		b.exec(insertHit,
			runKey, i, text, f.Signature, string(f.Kind), f.Subject, f.File, f.Line, f.Rank, bit(f.Flaky), f.EndLine, bit(f.Guess))
	}
}

// saveTexts writes rows in one order, so that two replicas cannot deadlock.
func saveTexts(b *batch, texts map[int64]*fingerprint.Failure) {
	examples := map[string]int64{}
	for _, text := range slices.Sorted(maps.Keys(texts)) {
		f := texts[text]
		b.exec(insertText, text, f.Signature, string(f.Kind), f.Subject, f.Message, f.Cause, f.Path, f.Excerpt)
		if _, ok := examples[f.Signature]; !ok {
			examples[f.Signature] = text
		}
	}
	for _, id := range slices.Sorted(maps.Keys(examples)) {
		b.exec(upsertSignature, id, examples[id])
	}
}
