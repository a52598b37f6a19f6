package state

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

const (
	// revisionSetting changes with any of the facts.
	revisionSetting = "facts' revision"
	// epochSetting changes with a write that may have changed a run and left its version as it was.
	epochSetting = "facts' epoch"
)

// FactsRevision returns a text that changes whenever what [Store.Facts] returns may have. Internal.
func (s *Store) FactsRevision(ctx context.Context) (revision string, err error) {
	err = s.setting(ctx, revisionSetting, &revision)
	return revision, err
}

// Facts returns every run with its hits, and each signature as f makes it from its example.
func (s *Store) Facts(ctx context.Context, f *fingerprint.Fingerprinter) (model.Facts, error) {
	return s.CachedFacts(ctx, f, new(FactsCache))
}

// A FactsCache holds the facts as they were last read. The zero value is empty. It is not safe for concurrent use. Internal.
type FactsCache struct {
	epoch      string
	f          *fingerprint.Fingerprinter
	runs       map[int64]*cachedRun // by key
	signatures map[string]model.Known
	examples   map[string]int64 // the key of each signature's text
}

type cachedRun struct {
	model.RunHits
	version int64
}

// CachedFacts is [Store.Facts], but reads only what differs from the cache, and updates that.
// The hits and the signatures are shared with the cache, and must not be changed. Internal.
func (s *Store) CachedFacts(ctx context.Context, f *fingerprint.Fingerprinter, cache *FactsCache) (model.Facts, error) {
	last, next := *cache, FactsCache{f: f}
	var keys []int64
	err := s.read(ctx, "read the runs", func(r *reader) {
		if next.epoch = settingIn[string](r, epochSetting); next.epoch != last.epoch || f != last.f {
			last = FactsCache{}
		}
		keys = next.readRuns(r, &last)
		next.readSignatures(r, &last)
	})
	if err != nil {
		return model.Facts{}, err
	}
	*cache = next
	facts := model.Facts{Runs: slices.Grow([]model.RunHits(nil), len(keys)), Signatures: next.signatures}
	for _, key := range keys {
		facts.Runs = append(facts.Runs, next.runs[key].RunHits)
	}
	return facts, nil
}

// only returns the condition that a column has one of the keys, or none where that is most rows or too long a list.
func only(column string, keys []int64, rows int) string {
	const maxKeys = 5000
	if len(keys) > min(rows/2, maxKeys) {
		return ""
	}
	list := make([]string, len(keys))
	for i, key := range keys {
		list[i] = strconv.FormatInt(key, 10)
	}
	return ` WHERE ` + column + ` IN (` + strings.Join(list, ",") + `)`
}

// readRuns returns the keys of all runs, in the database's order.
func (c *FactsCache) readRuns(r *reader, last *FactsCache) (keys []int64) {
	c.runs = make(map[int64]*cachedRun, len(last.runs))
	var changed []int64
	var key, version int64
	r.each(`SELECT key, version FROM runs`, nil, []any{&key, &version}, func() {
		keys = append(keys, key)
		if run := last.runs[key]; run != nil && run.version == version {
			c.runs[key] = run
		} else {
			c.runs[key], changed = &cachedRun{version: version}, append(changed, key)
		}
	})
	if len(changed) == 0 {
		return keys
	}
	words, fresh := interner{}, make(map[int64]*model.RunHits, len(changed))
	for _, key := range changed {
		fresh[key] = &c.runs[key].RunHits
	}
	eachRun(r, only("key", changed, len(keys)), func(key int64, stored model.Stored) {
		if to, run := fresh[key], &stored.Run; to != nil {
			words.share(&run.Source, &run.Job, &run.Branch, &run.Repo, (*string)(&run.Result), (*string)(&run.Role), (*string)(&run.Labels))
			to.Run = *run
		}
	})
	readHits(r, only("run", changed, len(keys)), fresh)
	return keys
}

func (c *FactsCache) readSignatures(r *reader, last *FactsCache) {
	c.signatures, c.examples = make(map[string]model.Known, len(last.signatures)), make(map[string]int64, len(last.examples))
	var changed []int64
	var e fingerprint.Failure
	var example int64
	r.each(`SELECT id, example FROM signatures`, nil, []any{&e.Signature, &example}, func() {
		c.examples[e.Signature] = example
		if known, ok := last.signatures[e.Signature]; ok && last.examples[e.Signature] == example {
			c.signatures[e.Signature] = known
		} else {
			changed = append(changed, example)
		}
	})
	if len(changed) == 0 {
		return
	}
	const query = `SELECT s.id, t.kind, t.subject, t.message, t.cause, t.path FROM signatures s JOIN texts t ON t.key = s.example`
	dest := []any{&e.Signature, (*string)(&e.Kind), &e.Subject, &e.Message, &e.Cause, &e.Path}
	r.each(query+only("s.example", changed, len(c.examples)), nil, dest, func() {
		c.signatures[e.Signature] = model.KnownOf(c.f, e.Signature, e)
	})
}

// Runs counts the runs on record.
func (s *Store) Runs(ctx context.Context) (int, error) {
	var n int
	err := s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM runs`).Scan(&n)
	return n, s.failed("count the runs", err)
}

// Failure returns the stored text that a hit points to. It is the zero failure if the text is no longer kept.
func (s *Store) Failure(ctx context.Context, text int64) (fingerprint.Failure, error) {
	var f fingerprint.Failure
	err := s.db.QueryRowContext(ctx, `SELECT signature, kind, subject, message, cause, path, excerpt FROM texts WHERE key = $1`, text).
		Scan(&f.Signature, &f.Kind, &f.Subject, &f.Message, &f.Cause, &f.Path, &f.Excerpt)
	if errors.Is(err, sql.ErrNoRows) {
		return f, nil
	}
	return f, s.failed("read a failure", err)
}
