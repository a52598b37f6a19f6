package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

const (
	// maxFailures is how many entries may fail in a row before the source counts as down.
	maxFailures = 25
	// maxDenied is how many refused entries show that the login is wrong. One
	// run may be closed to a good login, as a GitLab job with a debug trace is.
	maxDenied = 3
)

// A scan is one call's work on one source.
type scan struct {
	*Ingester
	config source.Config
	src    source.Source
	reader *reader
	now    time.Time
	window time.Duration
	// listed holds a folder's entries once it has been listed, and known the runs on record once any of them was read.
	listed map[string]bool
	known  *runIndex

	mu           sync.Mutex
	summary      Summary
	failedInARow int     // entries that failed in a row
	denied       []error // refusals, which a retry will not fix
	nothingRead  bool    // the source was listed, and none of it could be read
	progress     progressMeter
}

func (in *Ingester) start(c source.Config) (*scan, error) {
	s := &scan{Ingester: in, config: c, now: time.Now(), window: in.Window}
	if in.Now != nil {
		s.now = in.Now()
	}
	var err error
	if s.src, s.reader, err = connect(in.Fingerprinter, c, in.Timeout); err == nil {
		s.reader.inspect, s.reader.forGate = in.Inspect, in.Inspect != nil
	}
	return s, err
}

func (s *scan) finish(err error) (Summary, error) {
	s.summary.Warnings = s.reader.allWarnings(s.summary.Warnings)
	if err == nil && (len(s.denied) >= maxDenied || s.nothingRead) {
		err = cmp.Or(s.denied...)
	}
	return s.summary, s.reader.err(withAccessHint(s.config, err))
}

func (s *scan) add(more Summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary.Add(more)
}

// succeeded is add for an entry that was read, which shows that the source is up.
func (s *scan) succeeded(more Summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary.Add(more)
	s.failedInARow = 0
}

func (s *scan) throttled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.summary.Throttled.IsZero()
}

// noteThrottle notes a rate limit, and returns any other error.
func (s *scan) noteThrottle(err error) error {
	throttle, ok := errors.AsType[*httpclient.ThrottledError](err)
	if !ok {
		return err
	}
	s.add(Summary{Throttled: throttle.Until})
	return nil
}

// failed records that an entry could not be read. It returns an error if the scan should stop.
func (s *scan) failed(ctx context.Context, e source.Entry, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if throttle, ok := errors.AsType[*httpclient.ThrottledError](err); ok {
		s.summary.Add(Summary{Deferred: 1, Throttled: throttle.Until})
		return nil
	}
	s.summary.Failed++
	s.summary.warnf("%s: %v; it is tried again in the next cycle", e.Name, err)
	if errors.Is(err, source.ErrDenied) {
		s.denied = append(s.denied, err)
	}
	if s.failedInARow++; s.failedInARow >= maxFailures {
		return fmt.Errorf("gave up after %d runs in a row failed: %w", maxFailures, err)
	}
	return nil
}

// readAll reads and saves the tasks. It stops early only if the store fails,
// the source is down or ctx ends.
func (s *scan) readAll(ctx context.Context, tasks []Task) error {
	if s.config.IsLocal() {
		return s.readFolder(ctx, tasks)
	}
	return source.Each(ctx, s.config.Workers(), len(tasks), func(ctx context.Context, i int) error {
		defer s.progress.step()
		reading, _, err := s.read(ctx, tasks[i])
		if reading == nil {
			return err
		}
		return s.save(ctx, *reading)
	})
}

// read reads a task's files. The reading is nil if there is nothing to save.
func (s *scan) read(ctx context.Context, t Task) (*model.Reading, filesRead, error) {
	if s.throttled() {
		s.add(Summary{Deferred: 1})
		return nil, filesRead{}, nil
	}
	got, err := s.reader.fetch(ctx, s.src, t)
	if err != nil {
		return nil, got, s.failed(ctx, t.Entry, err)
	}
	reading := &model.Reading{Source: s.config.Name, Entry: t.Entry.Name, Stamp: t.Entry.Stamp}
	if !got.excluded {
		reading.Outcomes = s.reader.outcomes(ctx, got, s.config.Name, model.PathID(s.config.Name, t.Entry.Name))
	}
	named := func(o model.Outcome) bool { return !t.Again.excludes(o.Run) }
	// A log that has expired since the first reading must not wipe out what it showed.
	if t.Again != nil && (got.lost || !slices.ContainsFunc(reading.Outcomes, named)) {
		s.add(Summary{Unchanged: 1})
		return nil, got, nil
	}
	if t.Outdated && got.lost { // What the earlier version found in it stays.
		reading.Outcomes, got.Warnings, got.retry = nil, nil, false
	}
	switch {
	case got.retry:
		reading.Stamp = stampRetry
	case t.Sample:
		reading.Stamp += " " + noteSampled
	}
	reading.Warnings = s.reader.warnings(got.Warnings)
	return reading, got, nil
}

func (s *scan) save(ctx context.Context, readings ...model.Reading) error {
	var done Summary
	for _, r := range readings {
		for i := 0; s.Now == nil && !s.Latest && i < len(r.Outcomes); i++ {
			r.Outcomes[i].Run.Seen = time.Now()
		}
		done.Add(Summary{Read: len(r.Outcomes), Warnings: r.Warnings})
	}
	if len(readings) == 0 {
		return nil
	}
	if err := s.Store.SaveAll(ctx, readings); err != nil {
		return err
	}
	s.succeeded(done)
	return nil
}

// withAccessHint adds to a refusal what the source's login needs.
func withAccessHint(c source.Config, err error) error {
	if errors.Is(err, source.ErrDenied) {
		return fmt.Errorf("%w; %s", err, c.Access())
	}
	return err
}
