package command

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reconcile"
	"github.com/dejabug/dejabug/internal/service"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A Cycle is one cycle's work on commands. Its caller holds the lease. Its
// methods return an error only for the store or the context.
type Cycle struct {
	App   *app.App
	Tools app.Tools
	// Session has been synced.
	Session *reconcile.Session
	Log     *slog.Logger
	// Runs returns the runs on record, and the policy's clock.
	Runs func(ctx context.Context) (*history.History, time.Time, error)
	// Rescan reads the sources for a command that was received at the given time.
	Rescan func(ctx context.Context, what ingest.Rescan, received time.Time) (model.Scan, error)

	// cachedView is nil until a view is needed, and again once it is out of date.
	cachedView *service.View
	// permissions holds the permission of each author who was looked up.
	permissions map[author]permission
	// rescans counts those within the limit's period that read runs again.
	rescans int
	// unanswered holds the threads that still wait for an answer.
	unanswered map[thread]bool
}

type (
	author     struct{ tracker, login string }
	permission struct{ may, known bool }
	thread     struct{ tracker, id string }
)

func (c *Cycle) view(ctx context.Context) (*service.View, error) {
	if c.cachedView != nil {
		return c.cachedView, nil
	}
	history, now, err := c.Runs(ctx)
	if err == nil {
		c.cachedView, err = service.LookAt(ctx, c.App, c.Tools, history, now)
	}
	return c.cachedView, err
}

// save outlives a shutdown, since it may record what was done.
func (c *Cycle) save(ctx context.Context, command *model.Command) error {
	return c.App.Store.UpdateCommand(context.WithoutCancel(ctx), *command)
}

func (c *Cycle) finish(ctx context.Context, command *model.Command) error {
	finish(command)
	return c.save(ctx, command)
}

// trackerOf returns the tracker that the config now has for a command's place.
func (c *Cycle) trackerOf(command *model.Command) (config.Tracker, bool) {
	for _, t := range c.App.Config.Trackers {
		if t.Place().Name == command.Place && acceptsCommands(t) {
			return t, true
		}
	}
	return config.Tracker{}, false
}

// waiting returns the commands at a stage, in the order of writing. It gives up those that can no longer be answered.
func (c *Cycle) waiting(ctx context.Context, stage model.Stage) ([]model.Command, error) {
	// A rescan may be carried out long after it was written, so this cannot be limited to rescanPeriod.
	all, err := c.App.Store.Commands(ctx, time.Now().Add(-retention))
	if err != nil {
		return nil, err
	}
	c.rescans = 0
	var waiting []model.Command
	for _, command := range all {
		for _, e := range command.Effects {
			if e.Scan != nil && e.Scan.Targeted && time.Since(e.Scan.At) < rescanPeriod {
				c.rescans++
			}
		}
		if command.Stage != stage {
			continue
		}
		t, known := c.trackerOf(&command)
		command.Comment.Tracker = t.Name
		if (known || command.Place == slackPlace) && time.Since(command.Received) < maxWait && !c.App.Config.Commands.Disabled {
			waiting = append(waiting, command)
			continue
		}
		c.Log.Warn("a slash command is given up: it has waited too long, or the config no longer takes it",
			"place", command.Place, "author", command.Comment.Author)
		if err := c.finish(ctx, &command); err != nil {
			return nil, err
		}
	}
	// A tracker's times may be no finer than a second, but its IDs increase.
	slices.SortStableFunc(waiting, func(x, y model.Command) int {
		a, b := x.Comment, y.Comment
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	return waiting, nil
}

// CarryOut polls the trackers for commands, and carries out all that wait.
func (c *Cycle) CarryOut(ctx context.Context) error {
	for _, t := range c.App.Config.Trackers {
		if !acceptsCommands(t) || c.App.Config.Commands.Disabled {
			continue
		}
		if err := c.poll(ctx, t); err != nil {
			return err
		}
	}
	waiting, err := c.waiting(ctx, model.Received)
	if err != nil {
		return err
	}
	c.permissions = map[author]permission{}
	// A thread that could not be read is not tried again for a later command, or "mute" could overtake "unmute".
	held := map[thread]bool{}
	for i := range waiting {
		command := &waiting[i]
		on := thread{command.Comment.Tracker, command.Comment.Issue}
		r := c.permissionOf(ctx, command)
		if held[on] || !r.known {
			continue
		}
		if err := c.process(ctx, command, r.may); err != nil {
			return err
		}
		held[on] = command.Stage == model.Received
	}
	return ctx.Err()
}

// process carries a command out, drops it, or leaves it for the next cycle.
func (c *Cycle) process(ctx context.Context, command *model.Command, may bool) error {
	instructions := parse(command.Comment.Text)
	switch {
	case !may && !command.Excess && command.Comment.Change != "" && slices.ContainsFunc(instructions, asksAboutPull):
		command.Guest, command.Stage = true, model.CarriedOut
		return c.save(ctx, command)
	case !may:
		c.Log.Info("ignored a slash command from someone without rights", "place", command.Place, "author", command.Comment.Author)
		return c.finish(ctx, command)
	}
	if command.Place != slackPlace {
		if on, err := c.openThread(ctx, command); on == nil || err != nil {
			return err
		}
		// Reading the thread may have shown what the view does not know.
		c.cachedView = nil
	}
	if command.Excess {
		instructions = nil
	}
	for i, in := range instructions {
		effect, err := c.execute(ctx, command, i, in)
		if err != nil {
			return err
		}
		command.Effects = append(command.Effects, effect)
	}
	command.Stage = model.CarriedOut
	return c.save(ctx, command)
}

func asksAboutPull(in instruction) bool { return in.verb == why && in.bug == "" }

func (c *Cycle) permissionOf(ctx context.Context, command *model.Command) permission {
	who := author{command.Comment.Tracker, command.Comment.Author}
	if command.Place == slackPlace {
		return permission{slices.Contains(c.App.Config.Commands.Slack.Users, who.login), true}
	}
	r, asked := c.permissions[who]
	if !asked && len(c.permissions) < maxAuthors {
		r.may, r.known = c.Session.MayCommand(ctx, who.tracker, who.login)
		c.permissions[who] = r
	}
	return r
}

func receiptKey(command *model.Command) string {
	return reconcile.AnswerPrefix + digest(command.Comment.ID)
}

// openThread returns a command's thread if it can be read and lacks the answer.
// Where the answer is there, or the thread is not, it finishes the command.
func (c *Cycle) openThread(ctx context.Context, command *model.Command) (*model.Tracked, error) {
	on, err := c.Session.Thread(ctx, command.Comment.Tracker, command.Comment.Issue)
	if on == nil || err != nil {
		return nil, err
	}
	if !on.Gone.IsZero() || on.HasReceipt(receiptKey(command)) {
		return nil, c.finish(ctx, command)
	}
	command.Comment.Issue = on.ID
	return on, nil
}
