package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

const (
	// batchSize is how many entries are expanded before their runs are read. Batches
	// double from firstBatchSize, so that a scan with little quota left saves something.
	batchSize, firstBatchSize = 200, 25

	noteSampled = "sampled"
	// stampRetry matches no entry, so a run that is saved with it counts, and is read again.
	stampRetry = "again"
)

// A lister works out the tasks of one scan.
type lister struct {
	*scan
	rescan Rescan
	work   func(context.Context, []Task) error
	since  time.Time
	stamps map[string]string
	// filters changes with the keys that choose among a source's runs.
	filters string
	sampler sampler
	// dispatched holds the entries that were handed to work.
	dispatched map[string]bool
	// incomplete is set once a finished run was left unsaved.
	incomplete bool
}

func (s *scan) newLister(rescan Rescan, work func(context.Context, []Task) error) *lister {
	return &lister{scan: s, rescan: rescan, work: work, filters: s.config.Filters(), dispatched: map[string]bool{}}
}

func (s *scan) list(ctx context.Context, rescan Rescan, work func(context.Context, []Task) error) error {
	defer func() {
		if until := s.summary.Throttled; !until.IsZero() {
			s.summary.warnf("%v; the rest is read after that", &httpclient.ThrottledError{Until: until})
		}
	}()
	l := s.newLister(rescan, work)
	cur, err := l.loadCursor(ctx)
	if err != nil {
		return err
	}
	if s.config.IsUpload() {
		return l.saveCursor(ctx, cur) // There is nothing to list, but a new name is known by its cursor.
	}
	if time.Now().Before(cur.NotBefore) {
		s.summary.Throttled = cur.NotBefore
		return nil
	}
	if err := l.loadStamps(ctx); err != nil {
		return err
	}
	var extendErr error
	if s.Latest {
		extendErr = s.noteThrottle(s.extendWindow(ctx))
	}
	findErr := l.dispatchPage(ctx, rescan.URL)

	query := l.query(cur)
	l.since = query.Since
	if !rescan.byJobOrTime() {
		query.Saved = func(name, stamp string) bool {
			saved, _ := l.saved(source.Entry{Name: name, Stamp: stamp})
			return saved
		}
	}
	listing, listErr := s.src.List(ctx, query)
	s.summary.Warnings = append(s.summary.Warnings, listing.Warnings...)
	s.summary.Unchanged += len(listing.Unchanged)
	listErr = cmp.Or(s.noteThrottle(listErr), extendErr)
	if s.config.IsLocal() && listErr == nil && len(listing.Entries) > 0 {
		s.listed = entryNames(listing)
	}
	if err := l.dispatch(ctx, listing.Entries); err != nil {
		return errors.Join(listErr, err)
	}
	cur.NotBefore = s.summary.Throttled
	if listErr == nil && !l.incomplete && !s.throttled() {
		cur = cursor{Filters: l.filters, Since: s.now.Add(-s.window), Window: s.window, Marks: listing.Marks, Algorithm: l.algorithm()}
	}
	return errors.Join(findErr, listErr, l.saveCursor(ctx, cur))
}

func (l *lister) loadStamps(ctx context.Context) (err error) {
	if l.stamps, err = l.Store.Stamps(ctx, l.config.Name); err != nil {
		return fmt.Errorf("look up what was read: %w", err)
	}
	return nil
}

// saved reports whether the store holds the entry as it is now, and whether with sampled logs.
func (l *lister) saved(e source.Entry) (saved, sampled bool) {
	stamp, note, _ := strings.Cut(l.stamps[e.Name], " ")
	saved = stamp != "" && stamp == e.Stamp && (note == "" || note == noteSampled || note == l.filters)
	return saved, saved && note == noteSampled
}

// outdated reports whether an earlier algorithm read the entry as it is now, and whether with sampled logs.
func (l *lister) outdated(e source.Entry) (outdated, sampled bool) {
	stamp, note, _ := strings.Cut(l.stamps[e.Name], " ")
	return stamp == model.OutdatedStamp+e.Stamp, note == noteSampled
}

// dispatchPage has the runs at an address read, if they are this source's.
func (l *lister) dispatchPage(ctx context.Context, address string) error {
	page, err := url.Parse(address)
	if err != nil || page.Host == "" {
		return nil // Without an address there is no run to find.
	}
	entries, err := l.src.Find(ctx, page)
	if err != nil {
		if err := l.noteThrottle(err); err != nil && !errors.Is(err, source.ErrOtherSource) {
			l.summary.warnf("cannot rescan the run: %v", err)
		}
		return nil
	}
	var tasks []Task
	for _, e := range entries {
		if e.Excluded {
			continue
		}
		t := Task{Source: l.config.Name, Entry: l.reader.entry(e), Sample: e.Run.Result == model.Passed}
		if saved, _ := l.saved(e); saved {
			t.Again = &Rescan{}
		}
		t.Outdated, _ = l.outdated(e)
		l.dispatched[e.Name] = true
		tasks = append(tasks, t)
	}
	if len(tasks) == 0 {
		return nil
	}
	return l.noteThrottle(l.work(ctx, tasks))
}

// dispatch has the entries read that are new, changed or named by the rescan.
func (l *lister) dispatch(ctx context.Context, entries []source.Entry) error {
	entries = slices.DeleteFunc(entries, func(e source.Entry) bool {
		saved, _ := l.saved(e)
		if saved = saved && !l.mayRescan(e); saved {
			l.summary.Unchanged++
		}
		return saved
	})
	if l.Progress != nil {
		l.progress.total = len(entries)
		l.progress.report = func(done, total int) { l.Progress(l.config.Name, done, total) }
	}
	l.progress.batch(0, 0)
	for size := firstBatchSize; len(entries) > 0; size = min(2*size, batchSize) {
		n := min(cmp.Or(l.Batch, size), len(entries))
		if l.config.IsLocal() {
			n = len(entries) // There is nothing to expand.
		}
		if err := l.dispatchBatch(ctx, entries[:n]); err != nil {
			return err
		}
		entries = entries[n:]
	}
	l.progress.batch(0, 0)
	return nil
}

// mayRescan reports whether the rescan may name the entry. Until its job is known, it may.
func (l *lister) mayRescan(e source.Entry) bool {
	return l.rescan.byJobOrTime() && (e.Run.Job == "" || !l.rescan.excludes(e.Run))
}

// An expansion is a listed entry's runs.
type expansion struct {
	runs     []source.Entry
	complete bool
}

func (l *lister) dispatchBatch(ctx context.Context, batch []source.Entry) (err error) {
	// Counting the sample takes a pass over all runs, which an idle cycle can skip. A folder's logs are all read.
	if l.sampler == nil && !l.config.IsLocal() {
		if l.sampler, err = newSampler(ctx, l.scan); err != nil {
			return err
		}
	}
	expansions := make([]expansion, len(batch))
	err = source.Each(ctx, l.config.Workers(), len(batch), func(ctx context.Context, i int) (err error) {
		expansions[i], err = l.expand(ctx, batch[i])
		return err
	})
	if err != nil {
		return err
	}
	var tasks []Task
	for _, x := range expansions {
		for _, e := range x.runs {
			if t, ok := l.task(e); ok {
				tasks = append(tasks, t)
			}
		}
	}
	l.progress.batch(len(batch), len(tasks))
	if len(tasks) > 0 {
		if err := l.noteThrottle(l.work(ctx, tasks)); err != nil {
			return err
		}
	}
	if l.config.IsLocal() {
		return nil // It has no groups.
	}
	return l.recordGroups(ctx, batch, expansions)
}

func (l *lister) expand(ctx context.Context, e source.Entry) (expansion, error) {
	if !e.Group {
		return expansion{[]source.Entry{e}, true}, nil
	}
	if l.throttled() {
		l.add(Summary{Deferred: 1})
		return expansion{}, nil
	}
	found, err := l.src.Expand(ctx, e)
	if err != nil {
		return expansion{}, l.failed(ctx, e, err)
	}
	done := Summary{Warnings: found.Warnings}
	if found.Unfinished {
		done.Deferred = 1
	}
	l.succeeded(done)
	return expansion{slices.DeleteFunc(found.Entries, func(e source.Entry) bool { return e.Excluded }), !found.Unfinished}, nil
}

// task returns the task for a run, unless there is nothing to do.
func (l *lister) task(e source.Entry) (Task, bool) {
	if l.dispatched[e.Name] || l.tooOld(e) {
		return Task{}, false
	}
	t := Task{Source: l.config.Name, Entry: l.reader.entry(e)}
	saved, sampled := l.saved(e)
	switch outdated, wasSampled := l.outdated(e); {
	case outdated:
		t.Outdated, t.Sample = true, wasSampled
	case !saved:
		t.Sample = l.sampler.take(t.Entry.Run)
	case l.mayRescan(e):
		t.Sample, t.Again = sampled, &l.rescan
	default:
		l.summary.Unchanged++
		return Task{}, false
	}
	l.dispatched[e.Name] = true
	return t, true
}

func (l *lister) tooOld(e source.Entry) bool {
	return !e.Run.Finished.IsZero() && e.Run.Finished.Before(l.since)
}

// recordGroups asks the store what was saved, and records each group whose runs all
// were, so that no later scan spends a request on it.
func (l *lister) recordGroups(ctx context.Context, batch []source.Entry, expansions []expansion) error {
	if err := l.loadStamps(ctx); err != nil {
		return err
	}
	l.incomplete = l.incomplete || l.summary.Failed > 0
	for i, x := range expansions {
		if slices.ContainsFunc(x.runs, func(e source.Entry) bool { saved, _ := l.saved(e); return !saved && !l.tooOld(e) }) {
			l.incomplete = true
			continue
		}
		group := batch[i]
		if saved, _ := l.saved(group); saved || !group.Group || !x.complete || slices.ContainsFunc(x.runs, l.tooOld) {
			continue
		}
		reading := model.Reading{Source: l.config.Name, Entry: group.Name, Stamp: group.Stamp + " " + l.filters}
		if err := l.Store.SaveAll(ctx, []model.Reading{reading}); err != nil {
			return fmt.Errorf("save %s: %w", group.Name, err)
		}
	}
	return nil
}
