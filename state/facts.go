package state

import (
	"context"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// Facts returns every run with its hits, and each signature as f makes it from its example.
func (s *Store) Facts(ctx context.Context, f *fingerprint.Fingerprinter) (model.Facts, error) {
	facts := model.Facts{Signatures: map[string]model.Known{}}
	err := s.read(ctx, "read the runs", func(q querier) error {
		words := interner{}
		place, err := readRuns(ctx, q, &facts, words)
		if err != nil {
			return err
		}
		if err := readHits(ctx, q, facts.Runs, place, words); err != nil {
			return err
		}
		var id string
		var e fingerprint.Failure
		return each(ctx, q, `SELECT s.id, t.kind, t.subject, t.message, t.cause, t.path FROM signatures s JOIN texts t ON t.key = s.example`,
			nil, []any{&id, &e.Kind, &e.Subject, &e.Message, &e.Cause, &e.Path}, func() error {
				e.Signature = id
				signature := f.Sign(e)
				signature.ID = id
				facts.Signatures[id] = model.Known{Signature: signature, Example: e}
				return nil
			})
	})
	return facts, err
}

// An interner keeps one copy of each string that many rows repeat.
type interner map[string]string

func (in interner) share(words ...*string) {
	for _, w := range words {
		if known, ok := in[*w]; ok {
			*w = known
		} else {
			in[*w] = *w
		}
	}
}

// readRuns returns each run's place in facts.Runs, by its key.
func readRuns(ctx context.Context, q querier, facts *model.Facts, words interner) (map[int64]int, error) {
	place := map[int64]int{}
	var r model.Run
	var runKey, started, finished, matchOnly, logsRead int64
	var result string
	err := each(ctx, q, `SELECT key, id, source, name, job, result, started, finished, branch, revision, change, repo, url, match_only, logs_read FROM runs`,
		nil, []any{&runKey, &r.ID, &r.Source, &r.Name, &r.Job, &result, &started, &finished, &r.Branch, &r.Commit, &r.Change, &r.Repo, &r.URL, &matchOnly, &logsRead},
		func() error {
			words.share(&r.Source, &r.Job, &r.Branch, &r.Repo, &result)
			r.Result, r.Started, r.Finished = model.Result(result), fromMicros(started), fromMicros(finished)
			r.MatchOnly, r.LogsRead = matchOnly != 0, logsRead != 0
			place[runKey] = len(facts.Runs)
			facts.Runs = append(facts.Runs, model.RunHits{Run: r})
			return nil
		})
	return place, err
}

func readHits(ctx context.Context, q querier, runs []model.RunHits, place map[int64]int, words interner) error {
	var h model.Hit
	var runKey, line, rank, flaky int64
	var kind, file string
	return each(ctx, q, `SELECT run, text, signature, kind, subject, file, line, rank, flaky FROM hits`,
		nil, []any{&runKey, &h.Text, &h.Signature, &kind, &h.Subject, &h.File, &line, &rank, &flaky}, func() error {
			// A run's hits come together, and most are from one file.
			if h.File != file {
				file = h.File
			}
			h.File = file
			words.share(&h.Signature, &kind, &h.Subject)
			h.Kind, h.Line, h.Rank, h.Flaky = fingerprint.Kind(kind), int(line), int(rank), flaky != 0
			if at, ok := place[runKey]; ok {
				runs[at].Hits = append(runs[at].Hits, h)
			}
			return nil
		})
}

// Runs counts the runs on record.
func (s *Store) Runs(ctx context.Context) (int, error) {
	var n int
	err := s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM runs`).Scan(&n)
	return n, s.failed("count the runs", err)
}
