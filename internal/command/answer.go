package command

import (
	"context"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
)

// Answer sends the pending answers, updates the comments on pull requests, and deletes expired commands.
func (c *Cycle) Answer(ctx context.Context) error {
	waiting, err := c.waiting(ctx, model.CarriedOut)
	if err != nil {
		return err
	}
	c.cachedView, c.unanswered = nil, map[thread]bool{}
	var guests []*model.Command
	for i := range waiting {
		command := &waiting[i]
		switch {
		case command.Guest:
			guests = append(guests, command)
		case command.Place == slackPlace:
			err = c.answerInSlack(ctx, command)
		default:
			err = c.answerInThread(ctx, command)
		}
		if err != nil {
			return err
		}
	}
	if err := c.updatePulls(ctx, guests); err != nil {
		return err
	}
	leftovers, err := c.Session.Leftovers(ctx, func(issue *model.Tracked) bool {
		ids := append([]string{issue.ID}, issue.Former...)
		return slices.ContainsFunc(ids, func(id string) bool { return c.unanswered[thread{issue.Tracker, id}] })
	})
	if err != nil {
		return err
	}
	return c.App.Store.ForgetCommands(ctx, time.Now().Add(-retention), leftovers)
}

func (c *Cycle) paused(ctx context.Context) (bool, error) {
	pause, err := c.App.Store.Pause(ctx)
	return !pause.At.IsZero() && !c.Session.DryRun, err
}

func (c *Cycle) answerInThread(ctx context.Context, command *model.Command) error {
	at := thread{command.Comment.Tracker, command.Comment.Issue}
	// Answers keep their order.
	if c.unanswered[at] {
		return nil
	}
	defer func() { c.unanswered[at] = command.Stage != model.Finished }()
	if paused, err := c.paused(ctx); paused || err != nil || c.Session.Busy(at.tracker, at.id) {
		return err
	}
	on, err := c.openThread(ctx, command)
	if on == nil || err != nil {
		return err
	}
	a, err := c.composeAnswer(ctx, command)
	if err != nil {
		return err
	}
	a.Tracker, a.Issue, a.Title = on.Tracker, on.ID, on.Title
	if sent, err := c.Session.Answer(ctx, a); !sent || err != nil {
		return err
	}
	return c.finish(ctx, command)
}

func (c *Cycle) answerInSlack(ctx context.Context, command *model.Command) error {
	if time.Since(command.Received) > slackMaxWait || !isSlackURL(c.App.Config.Commands.Slack, command.ReplyURL) {
		c.Log.Warn("a slash command was carried out, but Slack no longer takes its answer", "author", command.Comment.Author)
		return c.finish(ctx, command)
	}
	if paused, err := c.paused(ctx); paused || err != nil {
		return err
	}
	a, err := c.composeAnswer(ctx, command)
	if err != nil {
		return err
	}
	// The channel learns what changed. What was only asked, or went wrong, is for the author.
	public := slices.ContainsFunc(command.Effects, func(e model.Effect) bool { return e.Decision != nil || e.Scan != nil })
	linksOnly := slices.ContainsFunc(c.App.Config.Trackers, func(t config.Tracker) bool { return t.LinksOnly })
	unsent := *command
	if err := c.finish(ctx, command); err != nil {
		return err
	}
	if !c.Session.DryRun {
		if again, err := postToSlack(context.WithoutCancel(ctx), unsent.ReplyURL, newSlackMessage(*a.Note, public, linksOnly)); err != nil {
			c.Log.Warn("an answer may not have reached Slack", "author", command.Comment.Author, "again", again, "error", err)
			if again {
				return c.save(ctx, &unsent)
			}
			return nil
		}
	}
	c.Session.Writes = append(c.Session.Writes, model.Write{Type: a.Type, Bug: a.Bug, Title: "Slack", Reason: a.Reason, At: a.At})
	return nil
}
