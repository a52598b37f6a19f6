package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// settle looks for the markers of unanswered writes. began is when this sync began to read.
func (s *Session) settle(ctx context.Context, t *target, began time.Time) error {
	for _, a := range s.attemptsOn(t) {
		if a.Status != model.Unanswered {
			continue
		}
		issue, applied, err := s.findWrite(ctx, t, a)
		if err != nil {
			return err
		}
		change := model.Change{Dropped: []string{a.Slot()}}
		switch {
		case applied:
			s.Log.Info("an unanswered write had been applied", "type", a.Type, "issue", issue.URL)
			// The issue was just read, which tells more than the action would.
			change = s.records.Outcome(a, issue.Issue, s.Clock())
			change.Issues = nil
		case a.Type == model.Create && t.incomplete != "", began.Sub(a.Sent) < s.Policy.Settle:
			s.Log.Warn("a write is still unanswered, and is not sent again yet", "type", a.Type, "bug", a.Bug, "tracker", t.Name)
			continue
		}
		if err := s.commit(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

// findWrite reports whether the tracker shows a write, and on which issue.
func (s *Session) findWrite(ctx context.Context, t *target, a model.Attempt) (issue model.Tracked, applied bool, err error) {
	if a.Type == model.Create {
		issues := s.issuesOf(t)
		at := slices.IndexFunc(issues, func(i model.Tracked) bool {
			return i.Marker != nil && i.Marker.Bug == a.Marker.Bug && i.Marker.Follows == a.Marker.Follows
		})
		if at < 0 {
			return issue, false, nil
		}
		return issues[at], true, nil
	}
	if issue, err = s.read(ctx, t, a.Issue); err != nil {
		return issue, false, err
	}
	switch a.Type {
	case model.AddComment:
		applied = issue.HasReceipt(a.Note.Receipt.Key)
	case model.Update:
		applied = a.Marker != nil && same(issue.Marker, a.Marker)
	case model.Close:
		applied = issue.Closed && issue.Reason == a.CloseAs
	case model.Reopen:
		applied = !issue.Closed
	}
	return issue, applied, nil
}
