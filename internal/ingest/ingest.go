// Package ingest carries runs from their sources, through the fingerprinter,
// into the store.
//
// The stamps of what was saved are the truth, and a cursor is only a hint.
// Each run is saved alone, with its stamp, so a scan can be killed anywhere and
// the next one does exactly what is left.
//
// A saved stamp is the source's own, then a space and a note if there is one:
// "sampled" for a passing run whose logs were read, or for a group a hash of
// the filters under which all of its runs were saved.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/model"
)

// A Store keeps what was read. It must be safe for concurrent use.
type Store interface {
	// Stamps maps each entry that was saved to its stamp.
	Stamps(ctx context.Context, source string) (map[string]string, error)
	// Save stores a reading in one transaction, and replaces its runs' failures.
	// A reading with no outcome only records its stamp.
	Save(ctx context.Context, r model.Reading) error
	// Sampled counts, for each job, the passing runs since a time whose logs were read.
	Sampled(ctx context.Context, source string, since time.Time) (map[string]int, error)
	// Cursor returns what SetCursor was last given, or "".
	Cursor(ctx context.Context, source string) (string, error)
	SetCursor(ctx context.Context, source, cursor string) error
}

// An Ingester reads sources into a store.
type Ingester struct {
	Store         Store
	Fingerprinter *fingerprint.Fingerprinter
	// Window is how far back from Now a remote source's first scan goes.
	Window time.Duration
	// Latest counts the window back from each source's newest run, however old that is.
	Latest bool
	// Now is the policy's clock; nil means the real one. Rate limits always keep the real one.
	Now func() time.Time
	// Timeout is how long a silent server is waited for; zero means 20 s.
	Timeout time.Duration
	// Batch is how many entries are read before the next are expanded; zero means 200.
	Batch int
	// Progress, if set, is told how many of the new entries are done. Calls for one source never overlap.
	Progress func(source string, done, total int)
}

// A Rescan names runs to read again. The zero value names none.
type Rescan struct {
	// Job is a job's name or a glob. With Since, a run must meet both.
	Job   string    `json:"job,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// URL is a run's page. It is fetched only if it is the source's own.
	URL string `json:"url,omitempty"`
}

// sweeps reports whether r names runs by job or time.
func (r Rescan) sweeps() bool { return r.Job != "" || !r.Since.IsZero() }

// spares reports whether what is known of a run shows that r does not name it.
func (r Rescan) spares(run model.Run) bool {
	return r.Job != "" && !glob.MatchName([]string{r.Job}, run.Job) || !run.Started.IsZero() && run.Started.Before(r.Since)
}

// A Task is one entry to read. It survives a trip through JSON, holds no
// secret, and is safe to repeat.
type Task struct {
	Source string   `json:"source"`
	Entry  ci.Entry `json:"entry"`
	// Sample asks for a passing run's logs as well as its reports.
	Sample bool `json:"sample,omitempty"`
	// Again is set for an unchanged entry, to the rescan that may name it.
	Again *Rescan `json:"again,omitempty"`
}

// A Summary says what a scan did.
type Summary struct {
	// Read counts the runs that were saved.
	Read int `json:"read"`
	// Unchanged counts the entries that had been read before.
	Unchanged int `json:"unchanged"`
	// PutOff counts the entries that are unfinished or wait for a rate limit,
	// and Failed those that could not be read. The next scan comes back for both.
	PutOff int `json:"put_off"`
	Failed int `json:"failed"`
	// Throttled is when a rate limit that cut the scan short ends.
	Throttled time.Time `json:"throttled,omitzero"`
	// Warnings are sorted, and hold no secret.
	Warnings []string `json:"warnings,omitempty"`
}

// Source reads what is new in a source, and what rescan names. An error means
// that the source, or a part of it, could not be used; what was read is saved.
func (in *Ingester) Source(ctx context.Context, c config.Source, rescan Rescan) (Summary, error) {
	s, err := in.start(c)
	if err != nil {
		return Summary{}, err
	}
	err = s.list(ctx, rescan, s.readAll)
	s.unproven = s.summary.Read+s.summary.Unchanged == 0
	return s.finish(err)
}

// List is the first half of Source: it hands the tasks to work, a batch at a
// time. Work may have them read, or only queue them. Either way the cursor
// moves only when the store shows that every task was saved.
// If work meets a rate limit, it returns the [ci.ThrottledError]: that is no
// fault, and later scans leave the source alone until the limit ends.
func (in *Ingester) List(ctx context.Context, c config.Source, rescan Rescan, work func(context.Context, []Task) error) (Summary, error) {
	s, err := in.start(c)
	if err != nil {
		return Summary{}, err
	}
	return s.finish(s.list(ctx, rescan, work))
}

// Read is the second half of Source: it reads tasks of c and saves them. A task
// that counts as Failed or PutOff need not be retried, as List offers it again.
// It does not warn of a rate limit, which List does once for all.
func (in *Ingester) Read(ctx context.Context, c config.Source, tasks ...Task) (Summary, error) {
	s, err := in.start(c)
	if err != nil {
		return Summary{}, err
	}
	return s.finish(s.readAll(ctx, tasks))
}

const (
	// fuse is how many entries may fail in a row before the source counts as down.
	fuse = 25
	// maxDenied is how many refused entries show that the login is at fault. One
	// run may be closed to a good login, as a GitLab job with a debug trace is.
	maxDenied = 3
)

// A scan is one call's work on one source.
type scan struct {
	*Ingester
	config config.Source
	source ci.Source
	reader *reader
	now    time.Time
	window time.Duration

	mu       sync.Mutex
	summary  Summary
	streak   int     // entries that failed in a row
	denied   []error // refusals, which a retry will not cure
	unproven bool    // the source was listed, and none of it could be read
	progress meter
}

func (in *Ingester) start(c config.Source) (*scan, error) {
	s := &scan{Ingester: in, config: c, now: time.Now(), window: in.Window}
	if in.Now != nil {
		s.now = in.Now()
	}
	var err error
	s.source, s.reader, err = connect(in.Fingerprinter, c, in.Timeout)
	return s, err
}

func (s *scan) finish(err error) (Summary, error) {
	s.summary.Warnings = s.reader.warnings(s.summary.Warnings)
	if err == nil && (len(s.denied) >= maxDenied || s.unproven) {
		err = cmp.Or(s.denied...)
	}
	return s.summary, s.reader.err(ci.Advise(s.config, err))
}

func (s *scan) count(change func(*Summary)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.summary)
}

func (s *scan) throttled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.summary.Throttled.IsZero()
}

// absorb notes a rate limit, and returns any other error.
func (s *scan) absorb(err error) error {
	throttle, ok := errors.AsType[*ci.ThrottledError](err)
	if !ok {
		return err
	}
	s.count(func(sum *Summary) { sum.Throttled = later(sum.Throttled, throttle.Until) })
	return nil
}

// failed records that an entry could not be read. It returns an error if the scan should stop.
func (s *scan) failed(ctx context.Context, e ci.Entry, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if throttle, ok := errors.AsType[*ci.ThrottledError](err); ok {
		s.summary.PutOff++
		s.summary.Throttled = throttle.Until
		return nil
	}
	s.summary.Failed++
	s.summary.Warnings = append(s.summary.Warnings, fmt.Sprintf("%s: %v; it is tried again in the next cycle", e.Name, err))
	if errors.Is(err, ci.ErrDenied) {
		s.denied = append(s.denied, err)
	}
	if s.streak++; s.streak >= fuse {
		return fmt.Errorf("gave up after %d runs in a row failed: %w", fuse, err)
	}
	return nil
}

// readAll reads and saves the tasks. It stops early only if the store fails,
// the source is down or ctx ends.
func (s *scan) readAll(ctx context.Context, tasks []Task) error {
	return ci.Each(ctx, ci.Concurrency(s.config), len(tasks), func(ctx context.Context, i int) error {
		defer s.progress.step()
		return s.read(ctx, tasks[i])
	})
}

func (s *scan) read(ctx context.Context, t Task) error {
	if s.throttled() {
		s.count(func(sum *Summary) { sum.PutOff++ })
		return nil
	}
	got, err := s.reader.fetch(ctx, s.source, t)
	if err != nil {
		return s.failed(ctx, t.Entry, err)
	}
	reading := model.Reading{Source: s.config.Name, Entry: t.Entry.Name, Stamp: t.Entry.Stamp}
	if !got.spared {
		reading.Outcomes = s.reader.outcomes(ctx, got, s.config.Name, model.PathID(s.config.Name, t.Entry.Name))
	}
	// A log that has expired since the first reading must not wipe out what it showed.
	if t.Again != nil && (got.lost || !slices.ContainsFunc(reading.Outcomes, func(o model.Outcome) bool { return !t.Again.spares(o.Run) })) {
		s.count(func(sum *Summary) { sum.Unchanged++ })
		return nil
	}
	switch {
	case got.again:
		reading.Stamp = stampAgain
	case t.Sample:
		reading.Stamp += " " + noteSampled
	}
	reading.Warnings = s.reader.warnings(got.Warnings)
	if err := s.Store.Save(ctx, reading); err != nil {
		return fmt.Errorf("save %s: %w", t.Entry.Name, err)
	}
	s.count(func(sum *Summary) {
		s.streak = 0
		sum.Read += len(reading.Outcomes)
		sum.Warnings = append(sum.Warnings, reading.Warnings...)
	})
	return nil
}

// A meter reports progress in entries, though the work goes in batches of
// tasks whose number is not known ahead. The zero value reports nothing.
type meter struct {
	mu           sync.Mutex
	report       func(done, total int)
	total        int
	before, size int // the entries before this batch, and in it
	tasks, steps int
}

// batch says that the last batch is done, and what the next one holds.
func (m *meter) batch(entries, tasks int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.before, m.size, m.tasks, m.steps = m.before+m.size, entries, tasks, 0
	if m.report != nil && m.total > 0 {
		m.report(m.before, m.total)
	}
}

func (m *meter) step() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.steps++; m.report != nil && m.steps < m.tasks {
		m.report(m.before+m.size*m.steps/m.tasks, m.total)
	}
}
