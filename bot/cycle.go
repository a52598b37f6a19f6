package bot

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reconcile"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/lifecycle"
	"github.com/dejabug/dejabug/state"
)

// A cycle waits at least this long for another process's to end, before it leaves the work to that one.
const minLeaseWait = time.Minute

const maxHeld = 100

// An Action is a write to a tracker.
type Action = model.Write

// A Result says what a cycle did.
type Result struct {
	// NewRuns counts the runs that were not on record before.
	NewRuns int `json:"new_runs"`
	// Actions lists the writes that were made, or that a dry run would make.
	Actions []Action `json:"actions"`
	// Held lists the bugs that are worth filing, but that a cap, a tracker or a missing approval holds back.
	// It has the 100 with the most impact, and MoreHeld counts the rest.
	Held     []Held `json:"held"`
	MoreHeld int    `json:"more_held,omitempty"`
	// Notifications lists those that were sent, or that a dry run would send.
	Notifications []Notification `json:"notifications,omitempty"`
	// Paused is set when writes are stopped.
	Paused bool `json:"paused,omitempty"`
}

// Held is a bug that waits to be filed.
type Held struct {
	Bug    string `json:"bug"`
	Title  string `json:"title"`
	Reason string `json:"reason"`
}

// A cycle holds what its steps share.
type cycle struct {
	*Bot
	app.Tools
	health model.Health
	// problems holds the sources and trackers that could not be used.
	problems []error
	// began is when the cycle first looked for runs, and read counts those that it has saved, new or not.
	began time.Time
	read  int
	// saved holds the runs that this process has saved, but for those that were only moved.
	saved []savedRun
	// failedRuns counts, for each source, the runs that could not be read.
	failedRuns map[string]int
}

// leased is the store, with its commits tied to the lease.
type leased struct {
	*state.Store
	lease *state.Lease
}

func (l leased) Commit(ctx context.Context, c model.Change) error { return l.lease.Commit(ctx, c) }

func (b *Bot) newSession(lease *state.Lease, tools app.Tools, health model.Health) *reconcile.Session {
	return reconcile.Begin(reconcile.Setup{
		Store: leased{b.app.Store, lease}, Targets: b.app.Targets(), Policy: tools.Policy, Planner: tools.Planner,
		Fingerprinter: tools.Fingerprinter, Syncs: health.Trackers, Clock: time.Now, Log: b.log, DryRun: b.options.DryRun,
	})
}

// Cycle runs one whole cycle. The result is valid also when there is an error:
// if a source or tracker cannot be used, the rest is done and saved.
func (b *Bot) Cycle(ctx context.Context) (result Result, err error) {
	result = Result{Actions: []Action{}, Held: []Held{}}
	c := &cycle{Bot: b, failedRuns: map[string]int{}}
	if c.Tools, err = b.app.Tools(); err != nil {
		return result, err
	}
	wait, cancel := context.WithTimeout(ctx, max(c.Policy.Settle, minLeaseWait))
	defer cancel()
	lease, err := b.app.Store.Lease(wait)
	if err != nil {
		if ctx.Err() == nil && wait.Err() != nil {
			b.log.Warn("another dejabug is still in its cycle on this database; leaving the work to it")
			return result, nil
		}
		return result, err
	}
	defer func() { err = errors.Join(err, lease.Release()) }()
	err = c.run(ctx, lease, &result)
	return result, errors.Join(append(c.problems, err)...)
}

func (c *cycle) run(ctx context.Context, lease *state.Lease, result *Result) (err error) {
	store := c.app.Store
	if again, err := store.RecomputeSignatures(ctx, c.Fingerprinter); err != nil {
		return err
	} else if again {
		c.log.Info("the rules or the algorithm changed, so all stored signatures were recomputed; filed bugs keep their issues")
	}
	if err := store.Compact(ctx); err != nil {
		c.log.Warn("the database's files may still hold text that was redacted; the next cycle tries again", "error", err)
	}
	if c.health, err = store.Health(ctx); err != nil {
		return err
	}
	if err := c.followRenames(ctx); err != nil {
		return err
	}
	if err := c.prune(ctx); err != nil {
		return err
	}
	if err := c.openOutbox(ctx, lease); err != nil {
		return err
	}
	c.began = time.Now()
	if result.NewRuns, err = c.ingest(ctx, ingest.Rescan{}); err != nil {
		return err
	}
	runs, now, err := c.app.History(ctx, c.Tools, c.asOf())
	if err != nil {
		return err
	}
	c.warnOfDates(runs, now)

	session := c.newSession(lease, c.Tools, c.health)
	session.NewRuns = result.NewRuns > 0
	if session.RetryAsked, err = c.app.Store.RetryAsked(ctx); err != nil {
		return err
	}
	defer func() {
		result.Actions = append(result.Actions, session.Writes...)
		c.problems = append(c.problems, session.Errors...)
		err = errors.Join(err, c.finish(context.WithoutCancel(ctx), now, err == nil))
	}()
	if err := session.Sync(ctx); err != nil {
		return err
	}
	upgraded, waits, err := c.carryOver(ctx, lease, runs, now)
	if err != nil || waits {
		return err
	}
	if upgraded {
		if runs, now, err = c.app.History(ctx, c.Tools, c.asOf()); err != nil {
			return err
		}
	}
	if runs, now, err = c.carryOutCommands(ctx, session, runs, now, &result.NewRuns); err != nil {
		return err
	}
	down := map[string]bool{}
	for name, source := range c.health.Sources {
		down[name] = source.Error != ""
	}
	plan, err := session.Deliver(ctx, triage.Input{History: runs, Now: now, Conditions: lifecycle.Conditions{Down: down}})
	if err != nil {
		return err
	}
	var held []service.Verdict
	held, result.MoreHeld = service.BugsOf(plan).Top(maxHeld, bugstate.Held, bugstate.Waiting, bugstate.Due)
	for _, v := range held {
		result.Held = append(result.Held, Held{v.ID, v.Title, v.Reason})
	}
	if err := c.answerCommands(ctx, session, runs, now); err != nil {
		return err
	}
	if result.Notifications, err = c.notify(ctx, lease, service.BugsOf(plan), now); err != nil {
		return err
	}
	pause, err := store.Pause(ctx)
	if result.Paused = !pause.At.IsZero(); result.Paused {
		c.log.Warn("writes are paused; `dejabug resume` lets them go on", "by", pause.Author)
	}
	return err
}

// finish records how the cycle went.
func (c *cycle) finish(ctx context.Context, now time.Time, complete bool) error {
	h := &c.health
	h.LastCycle, h.AsOf = time.Now().UTC(), time.Time{}
	if complete && len(c.problems) == 0 {
		h.LastGood = h.LastCycle
	}
	if c.asOf().Pinned() {
		h.AsOf = now
	}
	maps.DeleteFunc(h.Sources, func(name string, _ model.Contact) bool {
		return !slices.ContainsFunc(c.app.Config.Sources, func(s config.Source) bool { return s.Name == name })
	})
	h.Warnings = slices.DeleteFunc(h.Warnings, func(w model.Warning) bool { return time.Since(w.At) > c.Policy.Window })
	return c.app.Store.SetHealth(ctx, *h)
}
