package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
)

// ingest reads the remote sources concurrently and the folders in turn, and returns how many runs are new.
func (c *cycle) ingest(ctx context.Context, rescan ingest.Rescan) (int, error) {
	before, err := c.countRuns(ctx)
	if err != nil {
		return 0, err
	}
	in, shared := c.ingester(c.Tools), c.queue.Load()
	var mu sync.Mutex
	store := &notifyingStore{Store: in.Store, saving: func(r model.Reading) {
		mu.Lock()
		defer mu.Unlock()
		for _, o := range r.Outcomes {
			if !slices.Contains(r.Moved, o.Run.ID) {
				c.noteSaved(o.Run)
			}
		}
	}}
	in.Store = store
	sources := c.app.Config.Sources
	summaries, errs := make([]ingest.Summary, len(sources)), make([]error, len(sources))
	read := func(i int) {
		defer recovered(&errs[i])
		if shared != nil {
			summaries[i], errs[i] = shared.Source(ctx, in, sources[i], rescan)
		} else {
			summaries[i], errs[i] = in.Source(ctx, sources[i], rescan)
		}
	}
	var wg sync.WaitGroup
	for i, source := range sources {
		if !source.IsLocal() {
			wg.Go(func() { read(i) })
		}
	}
	for i, source := range sources {
		if source.IsLocal() {
			read(i)
		}
	}
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// To go on would report some of the new runs now, and the rest in a second comment.
	if err := store.diskErr.Load(); err != nil {
		return 0, *err
	}
	uploaded := 0
	for i, source := range sources {
		if source.IsUpload() {
			n, err := c.takeUploads(ctx, source.Name, &summaries[i])
			if err != nil {
				return 0, err
			}
			uploaded += n
		}
		c.recordSource(source.Name, summaries[i], errs[i])
	}
	after, err := c.countRuns(ctx)
	return max(0, after-before) + uploaded, err
}

func (b *Bot) ingester(tools app.Tools) *ingest.Ingester {
	in := &ingest.Ingester{Store: b.app.Store, Fingerprinter: tools.Fingerprinter, Window: tools.Policy.Window,
		Sources: b.app.Config.Sources, Latest: b.options.AsOfLatest, Progress: b.options.Progress}
	if asOf := b.options.AsOf; !asOf.IsZero() {
		in.Now = func() time.Time { return asOf }
	}
	return in
}

// followRenames gives what is on record of a source that was renamed to its new name.
func (c *cycle) followRenames(ctx context.Context) error {
	cursors, err := c.app.Store.Cursors(ctx)
	if err != nil {
		return err
	}
	renames := ingest.Renames(cursors, c.app.Config.Sources)
	if len(renames) == 0 {
		return nil
	}
	contacts := maps.Clone(c.health.Sources)
	for from, to := range renames {
		c.log.Info("the source was renamed, and keeps its runs", "source", to, "was", from)
		c.health.Sources[to] = contacts[from]
	}
	for i, w := range c.health.Warnings {
		c.health.Warnings[i].Source = cmp.Or(renames[w.Source], w.Source)
	}
	return c.app.Store.RenameSources(ctx, renames)
}

// prune drops the runs that are older than the retention. A folder's entry is
// remembered for as long as its files are there, or they would be read again.
func (c *cycle) prune(ctx context.Context) error {
	folders := map[string]string{}
	for _, source := range c.app.Config.Sources {
		folders[source.Name] = source.Path
	}
	now := c.options.AsOf
	if now.IsZero() {
		now = time.Now()
	}
	return c.app.Store.Prune(ctx, now, c.app.Config.State.Retention, func(source, entry string) bool {
		_, err := os.Lstat(filepath.Join(folders[source], filepath.FromSlash(entry)))
		return folders[source] != "" && err == nil
	})
}

// recordSource reports a scan. A source that was not read to its end counts as down, since its silence proves nothing.
func (c *cycle) recordSource(name string, summary ingest.Summary, err error) {
	for _, warning := range summary.Warnings {
		c.log.Warn(warning, "source", name)
	}
	if len(summary.Warnings) > 0 {
		c.keepWarning(name, humanize.FirstOf(summary.Warnings))
	}
	for _, notice := range summary.Notices() {
		c.warn(name, notice)
	}
	c.read += summary.Read
	c.failedRuns[name] += summary.Failed
	contact := c.health.Sources[name]
	switch {
	case err != nil:
		contact.Error = c.Fingerprinter.Redact(err.Error())
		// A rescan gets the same error again.
		problem := fmt.Errorf("source %s: %s", name, contact.Error)
		if !slices.ContainsFunc(c.problems, func(known error) bool { return known.Error() == problem.Error() }) {
			c.problems = append(c.problems, problem)
		}
	case !summary.Throttled.IsZero():
		contact.Error = "a rate limit is in force until " + summary.Throttled.UTC().Format(time.RFC3339)
	default:
		contact.Error, contact.LastGood = "", time.Now().UTC()
	}
	c.health.Sources[name] = contact
}

// notifyingStore is a store that calls saving before each save, and keeps the error of a full disk.
type notifyingStore struct {
	ingest.Store
	saving  func(model.Reading)
	diskErr atomic.Pointer[error]
}

func (w *notifyingStore) SaveAll(ctx context.Context, readings []model.Reading) error {
	for _, r := range readings {
		w.saving(r)
	}
	err := w.Store.SaveAll(ctx, readings)
	if errors.Is(err, model.ErrDisk) {
		w.diskErr.Store(&err)
	}
	return err
}
