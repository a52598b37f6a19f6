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

	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/model"
)

const (
	// batchSize is how many entries are expanded before their runs are read. It
	// is small against an hour's rate limit, so that every scan saves something.
	batchSize = 200

	noteSampled = "sampled"
	// stampAgain matches no entry, so a run that is saved with it counts, and is read again.
	stampAgain = "again"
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
	sampler *sampler
	// offered holds the entries that were handed to work.
	offered map[string]bool
	// behind is set once a finished run was left unsaved.
	behind bool
}

func (s *scan) list(ctx context.Context, rescan Rescan, work func(context.Context, []Task) error) error {
	defer func() {
		if until := s.summary.Throttled; !until.IsZero() {
			s.summary.Warnings = append(s.summary.Warnings, fmt.Sprintf("%v; the rest is read after that", &ci.ThrottledError{Until: until}))
		}
	}()
	c := s.config
	l := &lister{scan: s, rescan: rescan, work: work, offered: map[string]bool{}}
	l.filters = ci.Digest(c.Type, c.URL, c.Bucket, c.Project, c.Jobs, c.Branches, c.Workflows, c.Repositories())
	cur, err := l.loadCursor(ctx)
	if err != nil {
		return err
	}
	if time.Now().Before(cur.NotBefore) {
		s.summary.Throttled = cur.NotBefore
		return nil
	}
	if err := l.loadStamps(ctx); err != nil {
		return err
	}
	var reachErr error
	if s.Latest {
		reachErr = s.absorb(s.reachBack(ctx))
	}
	findErr := l.offerPage(ctx)

	query := l.query(cur)
	l.since = query.Since
	listing, listErr := s.source.List(ctx, query)
	s.summary.Warnings = append(s.summary.Warnings, listing.Warnings...)
	listErr = cmp.Or(s.absorb(listErr), reachErr)
	if err := l.offer(ctx, listing.Entries); err != nil {
		return errors.Join(listErr, err)
	}
	cur.NotBefore = s.summary.Throttled
	if listErr == nil && !l.behind && !s.throttled() {
		cur = cursor{Filters: l.filters, Since: s.now.Add(-s.window), Window: s.window, Marks: listing.Marks}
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
func (l *lister) saved(e ci.Entry) (saved, sampled bool) {
	stamp, note, _ := strings.Cut(l.stamps[e.Name], " ")
	saved = stamp != "" && stamp == e.Stamp && (note == "" || note == noteSampled || note == l.filters)
	return saved, saved && note == noteSampled
}

// offerPage has the runs at the rescan's URL read, if they are this source's.
func (l *lister) offerPage(ctx context.Context) error {
	page, err := url.Parse(l.rescan.URL)
	if err != nil || page.Host == "" {
		return nil // What is no address is no run of this source.
	}
	entries, err := l.source.Find(ctx, page)
	if err != nil {
		if !errors.Is(err, ci.ErrForeign) {
			l.summary.Warnings = append(l.summary.Warnings, fmt.Sprintf("cannot rescan the run: %v", err))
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
		l.offered[e.Name] = true
		tasks = append(tasks, t)
	}
	if len(tasks) == 0 {
		return nil
	}
	return l.absorb(l.work(ctx, tasks))
}

// offer has the entries read that are new, changed or named by the rescan.
func (l *lister) offer(ctx context.Context, entries []ci.Entry) error {
	entries = slices.DeleteFunc(entries, func(e ci.Entry) bool {
		saved, _ := l.saved(e)
		if saved = saved && !l.wantsAgain(e); saved {
			l.summary.Unchanged++
		}
		return saved
	})
	if l.Progress != nil {
		l.progress.total = len(entries)
		l.progress.report = func(done, total int) { l.Progress(l.config.Name, done, total) }
	}
	l.progress.batch(0, 0)
	for batch := range slices.Chunk(entries, cmp.Or(l.Batch, batchSize)) {
		if err := l.offerBatch(ctx, batch); err != nil {
			return err
		}
	}
	l.progress.batch(0, 0)
	return nil
}

// wantsAgain reports whether the rescan may name the entry. Until its job is known, it may.
func (l *lister) wantsAgain(e ci.Entry) bool {
	return l.rescan.sweeps() && (e.Run.Job == "" || !l.rescan.spares(e.Run))
}

// An expansion is a listed entry's runs.
type expansion struct {
	runs     []ci.Entry
	complete bool
}

func (l *lister) offerBatch(ctx context.Context, batch []ci.Entry) (err error) {
	// Counting the sample takes a pass over all runs, which an idle cycle is spared.
	if l.sampler == nil {
		if l.sampler, err = newSampler(ctx, l.scan); err != nil {
			return err
		}
	}
	expansions := make([]expansion, len(batch))
	err = ci.Each(ctx, ci.Concurrency(l.config), len(batch), func(ctx context.Context, i int) (err error) {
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
		if err := l.absorb(l.work(ctx, tasks)); err != nil {
			return err
		}
	}
	if l.config.Type == "dir" {
		return nil // It has neither groups nor a cursor.
	}
	return l.settle(ctx, batch, expansions)
}

func (l *lister) expand(ctx context.Context, e ci.Entry) (expansion, error) {
	if !e.Group {
		return expansion{[]ci.Entry{e}, true}, nil
	}
	if l.throttled() {
		l.count(func(sum *Summary) { sum.PutOff++ })
		return expansion{}, nil
	}
	found, err := l.source.Expand(ctx, e)
	if err != nil {
		return expansion{}, l.failed(ctx, e, err)
	}
	l.count(func(sum *Summary) {
		l.streak = 0
		sum.Warnings = append(sum.Warnings, found.Warnings...)
		if found.Unfinished {
			sum.PutOff++
		}
	})
	return expansion{slices.DeleteFunc(found.Entries, func(e ci.Entry) bool { return e.Excluded }), !found.Unfinished}, nil
}

// task returns the task for a run, unless there is nothing to do.
func (l *lister) task(e ci.Entry) (Task, bool) {
	if l.offered[e.Name] || l.tooOld(e) {
		return Task{}, false
	}
	t := Task{Source: l.config.Name, Entry: l.reader.entry(e)}
	saved, sampled := l.saved(e)
	switch {
	case !saved:
		t.Sample = l.sampler.take(t.Entry.Run)
	case l.wantsAgain(e):
		t.Sample, t.Again = sampled, &l.rescan
	default:
		l.summary.Unchanged++
		return Task{}, false
	}
	l.offered[e.Name] = true
	return t, true
}

func (l *lister) tooOld(e ci.Entry) bool {
	return !e.Run.Finished.IsZero() && e.Run.Finished.Before(l.since)
}

// settle asks the store what was saved, and records each group whose runs all
// were, so that no later scan spends a request on it.
func (l *lister) settle(ctx context.Context, batch []ci.Entry, expansions []expansion) error {
	if err := l.loadStamps(ctx); err != nil {
		return err
	}
	l.behind = l.behind || l.summary.Failed > 0
	for i, x := range expansions {
		if slices.ContainsFunc(x.runs, func(e ci.Entry) bool { saved, _ := l.saved(e); return !saved && !l.tooOld(e) }) {
			l.behind = true
			continue
		}
		group := batch[i]
		if saved, _ := l.saved(group); saved || !group.Group || !x.complete || slices.ContainsFunc(x.runs, l.tooOld) {
			continue
		}
		if err := l.Store.Save(ctx, model.Reading{Source: l.config.Name, Entry: group.Name, Stamp: group.Stamp + " " + l.filters}); err != nil {
			return fmt.Errorf("save %s: %w", group.Name, err)
		}
	}
	return nil
}
