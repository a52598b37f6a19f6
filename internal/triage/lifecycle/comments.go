package lifecycle

import (
	"fmt"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// note gives a comment a receipt, whose key is unique to its kind and to what it is about, and lists the newest of some runs.
func (p *bugPlan) note(n model.Note, kind identity.CommentKind, about string, hits history.Hits) *model.Note {
	const listed = 5
	n.Receipt = model.Receipt{Key: string(kind) + "-" + digest(about), Bug: p.bug.ID, At: p.Window.Now.Truncate(time.Second).UTC()}
	var runs []model.Run
	for _, h := range hits.Newest(listed) {
		runs = append(runs, h.Run.Run)
	}
	n.Items = present.RunList(runs, len(hits)-len(runs))
	return &n
}

// closeTime makes a comment's key unique to one close of the bug's issue.
func (p *bugPlan) closeTime() string { return fmt.Sprint(p.bug.Issue.ClosedAt.Unix()) }

func (p *bugPlan) total() present.Total {
	hits := p.bug.InWindow
	return present.Total{Hits: len(hits), Runs: hits.Denominator(p.Window.ByJob).Runs, Window: p.Policy.Window}
}

// comment plans a comment, unless the issue has it already.
func (p *bugPlan) comment(issue *model.Tracked, note *model.Note, why string) bool {
	return !issue.HasReceipt(note.Receipt.Key) && p.write(issue, model.Action{Type: model.AddComment, Note: note, Reason: why})
}

// followUp makes the comment that a close or reopen still owes, unless we have
// said more of the bug since, as when the database is a backup from in between.
func (p *bugPlan) followUp(issue *model.Tracked, t model.ActionType) bool {
	a := p.Issues.Attempt(t, issue)
	if a == nil || a.Status != model.Done || a.Note == nil {
		return false
	}
	_, last := identity.LastComment(issue)
	return !last.At.After(a.Note.Receipt.At) && p.comment(issue, a.Note, a.Reason)
}

// did reports whether we carried out this very close or reopen before.
func (p *bugPlan) did(t model.ActionType, issue *model.Tracked, note *model.Note) bool {
	a := p.Issues.Attempt(t, issue)
	return a != nil && a.Status == model.Done && a.Note != nil && a.Note.Receipt.Key == note.Receipt.Key
}
