package bot

import (
	"context"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/upgrade"
	"github.com/dejabug/dejabug/state"
)

// retryRunsFor is how long an upgrade waits for single runs that a working source does not hand out.
const retryRunsFor = time.Hour

// carryOver gives the bugs that an earlier algorithm pinned their new signatures.
// It reports whether it ended an upgrade, and whether one still waits for a source.
func (c *cycle) carryOver(ctx context.Context, lease *state.Lease, runs *history.History, now time.Time) (ended, waits bool, err error) {
	store := c.app.Store
	in := upgrade.Input{Planner: c.Planner, Fingerprinter: c.Fingerprinter, History: runs, Now: now, Window: c.Policy.Window}
	if in.Records, err = store.Records(ctx); err != nil {
		return false, false, err
	}
	if in.Upgrade, err = store.Upgrade(ctx); err != nil {
		return false, false, err
	}
	pending := func(b model.Bug) bool { return b.Carry.Stage == model.CarryPending }
	if in.Upgrade.Began.IsZero() && slices.ContainsFunc(in.Records.Bugs, pending) { // from an earlier version's markers
		in.Upgrade.Began = time.Now().UTC()
		if err := store.SetUpgrade(ctx, in.Upgrade); err != nil {
			return false, false, err
		}
	}
	if in.Upgrade.Began.IsZero() {
		return false, false, lease.Commit(ctx, upgrade.Carry(in).Change)
	}
	if c.upgradeWaits(in.Upgrade) {
		return false, true, nil
	}
	if err := c.loadForUpgrade(ctx, &in); err != nil {
		return false, false, err
	}
	if c.upgradeWaits(in.Upgrade) {
		return false, true, nil
	}
	result := upgrade.Carry(in)
	if err := lease.Commit(ctx, result.Change); err != nil {
		return false, false, err
	}
	c.log.Info("the bugs of an earlier version were carried over", "bugs", len(result.Change.Carried), "merged", len(result.Change.Decisions))
	for _, issue := range result.Orphans {
		c.log.Warn("this version no longer finds the issue's failure in its runs; close it if it is of no use", "issue", issue.URL)
	}
	if len(c.Policy.Decisions) > 0 {
		c.log.Warn("to keep the config's decisions through a lost database, replace them with what `dejabug bugs export` prints now")
	}
	return true, false, store.SetUpgrade(ctx, model.Upgrade{})
}

// upgradeWaits reports whether a source has runs that are still to be read again, and says so.
func (c *cycle) upgradeWaits(u model.Upgrade) (waits bool) {
	for _, source := range c.app.Config.Sources {
		if c.health.Sources[source.Name].Error != "" || c.failedRuns[source.Name] > 0 && time.Since(u.Began) < retryRunsFor {
			c.log.Warn("nothing is written until the upgrade has read this source's runs again", "source", source.Name)
			waits = true
		}
	}
	return waits
}

// loadForUpgrade gives in every run on record, also those that the policy's clock leaves out. For
// a bug that has no run in the window, it first has the newest ones read again by their addresses.
func (c *cycle) loadForUpgrade(ctx context.Context, in *upgrade.Input) (err error) {
	if in.Former, err = c.app.Store.Former(ctx); err != nil {
		return err
	}
	if in.History, _, err = c.app.History(ctx, c.Tools, app.AsOf{Latest: true}); err != nil {
		return err
	}
	pages, before := upgrade.Unread(*in), c.read
	for _, source := range c.app.Config.Sources {
		if len(pages[source.Name]) > 0 && !source.IsLocal() {
			summary, err := c.ingester(c.Tools).Pages(ctx, source, pages[source.Name])
			c.recordSource(source.Name, summary, err)
		}
	}
	if c.read > before {
		in.History, _, err = c.app.History(ctx, c.Tools, app.AsOf{Latest: true})
	}
	return err
}
