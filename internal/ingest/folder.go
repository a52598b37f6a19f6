package ingest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

// Readings are saved once they hold so many runs and failures, or the oldest has waited so long.
// SQLite rewrites each page of an index that a transaction touches, so a larger one costs less for each row.
const (
	maxUnsaved = 10_000
	maxWait    = 2 * time.Second
)

// readFolder reads a folder's entries a batch at a time, and saves some batches while it reads
// the next. It saves them in order, so that what is on record does not depend on timing.
func (s *scan) readFolder(ctx context.Context, tasks []Task) error {
	saving, ctx := errgroup.WithContext(ctx)
	saving.SetLimit(1)
	var unsaved []model.Reading
	rows, since := 0, time.Now()
	save := func() {
		readings := unsaved
		saving.Go(func() error { return s.save(ctx, readings...) })
		unsaved, rows, since = nil, 0, time.Now()
	}
	var err error
	for batch := range slices.Chunk(tasks, batchSize) {
		var readings []model.Reading
		if readings, err = s.readBatch(ctx, batch); err != nil {
			break
		}
		for _, r := range readings {
			for _, o := range r.Outcomes {
				rows += 1 + len(o.Failures)
			}
		}
		if unsaved = append(unsaved, readings...); rows >= maxUnsaved || time.Since(since) >= maxWait {
			save()
		}
	}
	save()
	return cmp.Or(saving.Wait(), err)
}

// readBatch reads all of the entries before it identifies any run, since one may hold what another held before.
func (s *scan) readBatch(ctx context.Context, tasks []Task) (done []model.Reading, _ error) {
	readings, files := make([]*model.Reading, len(tasks)), make([]filesRead, len(tasks))
	err := source.Each(ctx, s.config.Workers(), len(tasks), func(ctx context.Context, i int) (err error) {
		defer s.progress.step()
		readings[i], files[i], err = s.read(ctx, tasks[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	if s.known == nil {
		stored, err := s.Store.Stored(ctx)
		if err != nil {
			return nil, fmt.Errorf("look up the runs on record: %w", err)
		}
		s.known = newRunIndex(stored)
	}
	inBatch := map[string]bool{}
	for _, r := range readings {
		if holdsRun(r) {
			inBatch[r.Entry] = true
		}
	}
	s.known.where = func(r *model.Stored) location { return s.locate(r, inBatch) }

	arrivals, held := make([][]*arrival, len(tasks)), make([][]model.Stored, len(tasks))
	for i, r := range readings {
		if holdsRun(r) {
			arrivals[i], held[i] = s.split(ctx, r, files[i]), s.heldBy(r.Entry)
		}
	}
	s.known.identify(slices.Concat(arrivals...))
	for i, r := range readings {
		if r != nil {
			s.complete(ctx, r, arrivals[i], held[i])
			done = append(done, *r)
		}
	}
	return done, nil
}

// holdsRun reports whether a reading has a run other than saved search results. That is its last.
func holdsRun(r *model.Reading) bool {
	return r != nil && len(r.Outcomes) > 0 && !r.Outcomes[len(r.Outcomes)-1].Run.MatchOnly
}

func entryNames(l source.Listing) map[string]bool {
	names := make(map[string]bool, len(l.Entries)+len(l.Unchanged))
	for _, e := range l.Entries {
		names[e.Name] = true
	}
	for _, name := range l.Unchanged {
		names[name] = true
	}
	return names
}

func (s *scan) locate(r *model.Stored, inBatch map[string]bool) location {
	if r.Run.Source == s.config.Name {
		switch {
		case inBatch[r.Entry]:
			return changing
		case s.listed == nil || s.listed[r.Entry]:
			return inFolder
		}
		return gone
	}
	at := slices.IndexFunc(s.Sources, func(c source.Config) bool { return c.Name == r.Run.Source })
	if at < 0 || r.Entry == "" {
		return gone
	}
	if !s.Sources[at].IsLocal() {
		return remote
	}
	if _, err := os.Lstat(filepath.Join(s.Sources[at].Path, filepath.FromSlash(r.Entry))); err != nil {
		return gone
	}
	return inFolder
}

// heldBy returns the runs that are on record at an entry.
func (s *scan) heldBy(entry string) (runs []model.Stored) {
	for _, r := range s.known.byKey[placeKey(&model.Stored{Entry: entry})] {
		if r.Run.Source == s.config.Name && r.Entry == entry {
			runs = append(runs, r.Stored)
		}
	}
	return runs
}

// archive matches the name of a folder that was packed into one file.
var archive = regexp.MustCompile(`(?i)\.(zip|7z|tgz|tzst|tbz2?|txz|tar(\.\w+)?)$`)

// complete puts an entry's arrivals in its reading, with what becomes of the runs that it held.
func (s *scan) complete(ctx context.Context, r *model.Reading, arrivals []*arrival, held []model.Stored) {
	isCopy := false
	for _, a := range arrivals {
		content := a.storedContent()
		switch {
		case a.was == nil:
		case a.isCopy:
			isCopy = true
			if a.was.Content != "" { // A CI system and a folder may well give the same runs.
				s.add(Summary{Copies: []string{a.Run.Name}})
			}
		default:
			if !a.isAt(a.was) {
				r.Moved = append(r.Moved, a.Run.ID)
			}
			s.inherit(ctx, a)
		}
		r.Outcomes = append(r.Outcomes, model.Outcome{Run: a.Run, Failures: a.failures, Content: content})
	}
	for _, old := range held {
		// A run that gains the URL of one on record is dropped.
		if (!isCopy || old.Run.URL != "") && !slices.ContainsFunc(arrivals, func(a *arrival) bool { return a.Run.ID == old.Run.ID }) {
			r.Displaced = append(r.Displaced, old.Run.ID)
		}
	}
}

// inherit gives an arrival what is on record of it, and its files no longer say.
func (s *scan) inherit(ctx context.Context, a *arrival) {
	was, h := a.was, a.files
	switch {
	case h.NoMetadata && (h.lost || archive.MatchString(a.Entry)) && (was.Entry != a.Entry || was.Content == a.Content):
		// Its metadata is inside the archive.
		h.Run = was.Run
		h.Run.Name, h.Run.LogsRead, h.Run.Outdated = a.Run.Name, a.Run.LogsRead, false
		again := s.arrive(ctx, a.Entry, h)
		a.Run, a.failures = again.Run, again.failures
		a.Run.ID = was.Run.ID
	case was.Content == a.Content && !was.Run.Outdated, was.Content == "" && was.Run.Finished.IsZero() && a.Run.Finished.IsZero():
		// Copying or packing a file may give it a later time.
		if was.Run.Started.Before(a.Run.Started) && (was.Content != "" || h.Run.Started.IsZero()) {
			a.Run.Started, a.Run.Finished = was.Run.Started, was.Run.Finished
		}
	case was.Content != a.Content && was.Content != "":
		s.add(Summary{Replaced: []string{a.Run.Name}})
	}
}
