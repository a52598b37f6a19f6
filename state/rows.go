package state

import (
	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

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

func eachRun(q *reader, where string, visit func(runKey int64, run model.Stored)) {
	var stored model.Stored
	r := &stored.Run
	var runKey, started, finished, seen int64
	const query = `SELECT key, entry, content, id, source, name, job, result, started, finished,
		branch, revision, change, repo, url, match_only, logs_read, role, timed_out, log, outdated, seen, excused, labels FROM runs`
	dest := []any{&runKey, &stored.Entry, &stored.Content, &r.ID, &r.Source, &r.Name, &r.Job, (*string)(&r.Result), &started, &finished,
		&r.Branch, &r.Commit, &r.Change, &r.Repo, &r.URL, &r.MatchOnly, &r.LogsRead, (*string)(&r.Role), &r.TimedOut, &r.Log, &r.Outdated,
		&seen, &r.Excused, (*string)(&r.Labels)}
	q.each(query+where, nil, dest, func() {
		r.Started, r.Finished, r.Seen = fromMicros(started), fromMicros(finished), fromMicros(seen)
		visit(runKey, stored)
	})
}

// readHits gives the runs their hits.
func readHits(r *reader, where string, runs map[int64]*model.RunHits) {
	var h model.Hit
	var runKey, line, endLine, rank, flaky, guess int64 // Other types are scanned by reflection.
	var file string
	// A run's hits come together as a rule, so they are gathered before the run is looked up.
	var gathered []model.Hit
	var owner int64
	flush := func() {
		if run := runs[owner]; run != nil && len(gathered) > 0 {
			run.Hits = append(run.Hits, gathered...)
		}
		gathered, owner = gathered[:0], runKey
	}
	// Most hits have the same signature, kind and subject as many others, and the same file as the one before.
	type words struct{ signature, kind, subject string }
	var w words
	shared := map[words]words{}
	r.each(`SELECT run, text, signature, kind, subject, file, line, rank, flaky, end_line, guess FROM hits`+where,
		nil, []any{&runKey, &h.Text, &w.signature, &w.kind, &w.subject, &file, &line, &rank, &flaky, &endLine, &guess}, func() {
			if runKey != owner {
				flush()
			}
			if file != h.File {
				h.File = file
			}
			first, ok := shared[w]
			if !ok {
				first, shared[w] = w, w
			}
			h.Signature, h.Kind, h.Subject = first.signature, fingerprint.Kind(first.kind), first.subject
			h.Line, h.EndLine, h.Rank, h.Flaky, h.Guess = int(line), int(endLine), int(rank), flaky != 0, guess != 0
			gathered = append(gathered, h)
		})
	flush()
}
