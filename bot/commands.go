package bot

import (
	"context"
	"net/http"
	"time"

	"github.com/dejabug/dejabug/internal/reconcile"
	"github.com/dejabug/dejabug/internal/triage"
)

// webhooks handles POST /webhooks/github, /webhooks/jira and /webhooks/slack.
func (b *Bot) webhooks() http.Handler { return http.NotFoundHandler() }

// carryOutCommands polls for commands and carries out those that wait. It returns the history as the rescans left it.
func (c *cycle) carryOutCommands(_ context.Context, _ *reconcile.Session, history *triage.History, now time.Time, _ *int) (*triage.History, time.Time, error) {
	return history, now, nil
}

// answerCommands sends the answers that are owed.
func (c *cycle) answerCommands(context.Context, *reconcile.Session, *triage.History, time.Time) error {
	return nil
}
