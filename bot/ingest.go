package bot

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dejabug/dejabug/internal/ingest"
)

// ingest reads all sources side by side, and returns how many runs are new.
func (c *cycle) ingest(ctx context.Context, rescan ingest.Rescan) (int, error) {
	before, err := c.app.Store.Runs(ctx)
	if err != nil {
		return 0, err
	}
	in := &ingest.Ingester{Store: c.app.Store, Fingerprinter: c.Fingerprinter, Window: c.Policy.Window, Progress: c.options.Progress}
	if asOf := c.options.AsOf; !asOf.IsZero() {
		in.Now = func() time.Time { return asOf }
	}
	sources := c.app.Config.Sources
	summaries, errs := make([]ingest.Summary, len(sources)), make([]error, len(sources))
	var wg sync.WaitGroup
	for i, source := range sources {
		wg.Go(func() {
			defer recovered(&errs[i])
			summaries[i], errs[i] = in.Source(ctx, source, rescan)
		})
	}
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	for i, source := range sources {
		c.noteSource(source.Name, summaries[i], errs[i])
	}
	after, err := c.app.Store.Runs(ctx)
	return max(0, after-before), err
}

// noteSource reports a scan. A source that was not read to its end counts as down, since its silence proves nothing.
func (c *cycle) noteSource(name string, summary ingest.Summary, err error) {
	for _, warning := range summary.Warnings {
		c.log.Warn(warning, "source", name)
	}
	c.read += summary.Read
	contact := c.health.Sources[name]
	switch {
	case err != nil:
		contact.Error = c.Fingerprinter.Redact(err.Error())
		c.problems = append(c.problems, fmt.Errorf("source %s: %s", name, contact.Error))
	case !summary.Throttled.IsZero():
		contact.Error = "a rate limit is in force until " + summary.Throttled.UTC().Format(time.RFC3339)
	default:
		contact.Error, contact.LastGood = "", time.Now().UTC()
	}
	c.health.Sources[name] = contact
}
