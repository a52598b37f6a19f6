package ingest

import (
	"cmp"
	"context"
	"path"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/source"
	"github.com/dejabug/dejabug/internal/timeparse"
)

// earliest is before any run.
var earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// extendWindow lengthens the scan's window, so that it holds a whole one before the source's newest run.
func (s *scan) extendWindow(ctx context.Context) error {
	switch s.config.Type {
	case "dir": // It is read whole.
		return nil
	case "ci-search": // It bounds the age itself, and one search costs less than two.
		s.window = s.now.Sub(earliest)
		return nil
	}
	newest, err := s.newestStart(ctx)
	if !newest.IsZero() && newest.Before(s.now) {
		s.window += s.now.Sub(newest)
	}
	return err
}

// newestStart returns when the newest finished run started, or the zero time if there is none.
func (s *scan) newestStart(ctx context.Context) (newest time.Time, err error) {
	listing, err := s.src.List(ctx, source.Query{Since: earliest, Now: s.now, NewestOnly: true})
	// Entries are in order only within a job or repository, which is their names' folder.
	tries := map[string]int{}
	for _, e := range listing.Entries {
		folder := path.Dir(e.Name)
		if tries[folder]++; tries[folder] > checkEntries {
			continue
		}
		started, err := s.startOf(ctx, e)
		// Any other error concerns one run, and the scan itself reports it.
		if httpclient.IsThrottled(err) || ctx.Err() != nil {
			return newest, err
		}
		if !started.IsZero() {
			newest, tries[folder] = timeparse.Later(newest, started), checkEntries
		}
	}
	return newest, err
}

// startOf returns when an entry's newest finished run started, or the zero time. It reads no log.
func (s *scan) startOf(ctx context.Context, e source.Entry) (time.Time, error) {
	if e.Group {
		runs, err := s.src.Expand(ctx, e)
		if err != nil || len(runs.Entries) == 0 {
			return time.Time{}, err
		}
		e = runs.Entries[0]
	}
	if !e.Run.Started.IsZero() {
		return e.Run.Started, nil
	}
	c, err := s.src.Open(ctx, e)
	if c.Release != nil {
		c.Release()
	}
	return cmp.Or(c.Run.Started, c.Run.Finished), err
}
