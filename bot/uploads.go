package bot

import (
	"context"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/source"
)

// countRuns leaves out uploads, which may arrive at any moment and are counted by takeUploads.
func (c *cycle) countRuns(ctx context.Context) (int, error) {
	if slices.ContainsFunc(c.app.Config.Sources, source.Config.IsUpload) {
		return c.app.Store.PolledRuns(ctx)
	}
	return c.app.Store.Runs(ctx)
}

// takeUploads adds to an upload source's summary what has arrived since the last cycle, and returns how many runs are new.
func (c *cycle) takeUploads(ctx context.Context, name string, summary *ingest.Summary) (int, error) {
	taken, err := c.app.Store.TakeUploads(ctx, name)
	if err != nil {
		return 0, err
	}
	for _, run := range taken.Runs {
		c.noteSaved(run)
	}
	summary.Add(ingest.Summary{Read: len(taken.Runs), Warnings: taken.Warnings})
	// Such a source is never down, and its silence closes nothing, so nothing else would tell of a broken step.
	if len(taken.Runs) == 0 && !taken.Newest.IsZero() && !c.asOf().Pinned() && time.Since(taken.Newest) > c.Policy.Window {
		c.warn(name, "its newest run is from "+humanize.Date(taken.Newest)+"; check that the pipelines still upload")
	}
	return taken.New, nil
}
