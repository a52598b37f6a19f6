package triage

import (
	"fmt"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// A person who commented this lately is taken to be working on the issue.
const attention = 7 * day

// A filing is a bug that should get an issue, if the budget allows.
type filing struct {
	bug     *bug
	why     string
	follows *model.Tracked
}

// tend sets the bug's state and plans the writes to its issues. It returns a filing if the bug needs a new one.
func (p *Plan) tend(b *bug) *filing {
	for _, issue := range b.own {
		if issue != b.issue {
			p.tendTwin(b, issue)
		}
	}
	if a := p.pendingCreate(b); a != nil && a.Status == model.Unanswered {
		b.set(Held, "its issue was sent to %s at %s with no answer, and dejabug looks for it before sending it again", a.Tracker, date(a.Sent))
		return nil
	}
	var f *filing
	switch issue := b.issue; {
	case issue == nil:
		f = p.judge(b)
	case !issue.Gone.IsZero():
		f = p.tendGone(b)
	case issue.Closed:
		f = p.tendClosed(b)
	case issue.Marker == nil:
		p.tendAdopted(b)
	default:
		p.tendOpen(b)
	}
	if b.muted == nil {
		return f
	}
	b.set(Muted, "it was muted by %s", b.muted.Author)
	if !b.muted.Until.IsZero() {
		b.reason += " until " + date(b.muted.Until)
	}
	return nil
}

func (b *bug) set(state State, format string, args ...any) {
	b.state, b.reason = state, fmt.Sprintf(format, args...)
}

// tendGone asks what to do, since a deleted issue and a lost permission look alike.
func (p *Plan) tendGone(b *bug) *filing {
	if b.approved != nil && b.approved.At.After(b.issue.Gone) && len(b.all) > 0 {
		return &filing{b, fmt.Sprintf("its issue %s is gone, and %s asked for a new issue", b.issue.Key, b.approved.Author), b.issue}
	}
	b.set(Gone, "its issue %s was deleted or is out of reach; file the bug again, link it to another issue, or mute it", b.issue.Key)
	return nil
}

// tendAdopted comments once on a person's issue, and never does more to it.
func (p *Plan) tendAdopted(b *bug) {
	issue, hits := b.issue, b.hits
	b.set(Filed, "the issue %s, which a person wrote, stands for it; dejabug comments there once and changes nothing", issue.Key)
	if b.link == nil {
		// Whoever closed ours as a duplicate knows already, so wait for news.
		hits = b.news(hits, issue)
	}
	if len(hits) > 0 && b.muted == nil {
		p.comment(b, issue, p.linkNote(b), "a person's issue is about this bug")
	}
}

// tendOpen keeps our own open issue up to date.
func (p *Plan) tendOpen(b *bug) {
	issue := b.issue
	b.set(Filed, "it is filed as %s", issue.Key)
	if p.explain(b, issue, model.Reopen) {
		return
	}
	if b.muted == nil && (p.announce(b) || p.closeQuiet(b)) {
		return
	}
	p.update(b, issue)
}

// explain makes the comment that a close or reopen still owes, unless we have
// said more of the bug since, as when the database is a backup from in between.
func (p *Plan) explain(b *bug, issue *model.Tracked, t model.ActionType) bool {
	a := p.attempt(t, issue)
	if a == nil || a.Status != model.Done || a.Note == nil {
		return false
	}
	return !lastReceipt(issue).At.After(a.Note.Receipt.At) && p.comment(b, issue, a.Note, a.Reason)
}

// announce tells of new runs, at most once in CommentEvery.
func (p *Plan) announce(b *bug) bool {
	fresh := b.news(b.hits, b.issue)
	if len(fresh) == 0 {
		return false
	}
	if told := announcements(b.issue); len(told) > 0 && p.policy.CommentEvery > 0 {
		if next := told[len(told)-1].At.Add(p.policy.CommentEvery); next.After(p.in.Now) {
			b.reason += fmt.Sprintf("; the comment on %s waits until %s", count(len(fresh), "new run"), date(next))
			return false
		}
	}
	return p.comment(b, b.issue, p.newsNote(b, fresh), "it hit "+count(len(fresh), "new run"))
}

func (p *Plan) closeQuiet(b *bug) bool {
	issue := b.issue
	quiet, why := p.quiet(b, time.Time{})
	if !quiet || !p.policy.Close {
		return false
	}
	note := p.quietNote(b, why)
	asked := b.approved != nil && p.in.Now.Sub(b.approved.At) < attention
	// If we have closed it for this silence before, a person has reopened it since.
	if issue.InProgress || asked || p.in.Now.Sub(issue.Touched) < attention || issue.HasReceipt(note.Receipt.Key) || p.did(model.Close, issue, note) {
		b.reason += "; " + why + ", but a person is working on it"
		return false
	}
	return p.write(b, issue, model.Action{Type: model.Close, CloseAs: model.Completed, Note: note, Reason: why})
}

// did reports whether we carried out this very close or reopen before.
func (p *Plan) did(t model.ActionType, issue *model.Tracked, note *model.Note) bool {
	a := p.attempt(t, issue)
	return a != nil && a.Status == model.Done && a.Note != nil && a.Note.Receipt.Key == note.Receipt.Key
}

// update rewrites the bot's part of the body for a new hit or a new decision.
func (p *Plan) update(b *bug, issue *model.Tracked) {
	if issue.Unmarked {
		return // A person took the body over.
	}
	marker := withDecisions(b, *issue.Marker)
	if !issue.Closed && b.muted == nil {
		marker.Shown = shown(b, issue)
	}
	reason := "its figures have a new hit to show"
	if marker.Shown == issue.Marker.Shown || len(b.seen) == 0 {
		if sameDecisions(marker, issue.Marker, p.in.Now) {
			return
		}
		reason = "its marker must record a decision"
	}
	p.write(b, issue, model.Action{Type: model.Update, Marker: marker, Reason: reason})
}

// tendTwin closes a second open issue of one bug, with a link to the first.
func (p *Plan) tendTwin(b *bug, twin *model.Tracked) {
	if twin.Closed {
		p.explain(b, twin, model.Close)
		return
	}
	if !isOpen(twin) || !isOpen(b.issue) {
		return
	}
	note := p.twinNote(b)
	if twin.HasReceipt(note.Receipt.Key) && lastReceiptIs(twin, twinKey) || p.did(model.Close, twin, note) && !lastReceiptIs(twin, partedKey) {
		return // A person reopened it.
	}
	a := model.Action{Type: model.Close, CloseAs: model.Duplicate, Note: note, Reason: "the same bug is tracked in " + b.issue.Key}
	if twin.HasReceipt(note.Receipt.Key) {
		note.Receipt.Key += fmt.Sprintf("-%d", len(twin.Receipts))
	}
	if twin.Tracker == b.issue.Tracker {
		a.DuplicateOf = b.issue.ID
	}
	p.write(b, twin, a)
}

// comment plans a comment, unless the issue has it already.
func (p *Plan) comment(b *bug, issue *model.Tracked, note *model.Note, reason string) bool {
	return !issue.HasReceipt(note.Receipt.Key) && p.write(b, issue, model.Action{Type: model.AddComment, Note: note, Reason: reason})
}

// write plans an action on an issue, and reports whether that is all for this issue now.
func (p *Plan) write(b *bug, issue *model.Tracked, a model.Action) bool {
	if !issue.Gone.IsZero() || p.unanswered(issue) != nil {
		return true
	}
	a.Tracker, a.Issue = issue.Tracker, issue.ID
	if p.in.Resting[a.Slot()] {
		if issue == b.issue {
			b.reason += fmt.Sprintf("; the tracker refused the last %s: %s", a.Type, p.attempts[a.Slot()].Error)
		}
		return false
	}
	// Two bugs may point to one person's issue.
	if !slices.ContainsFunc(p.Actions, func(o model.Action) bool { return o.Tracker == a.Tracker && o.Issue == a.Issue }) {
		p.add(b, a)
	}
	return true
}

// add completes an action and puts it in the plan.
func (p *Plan) add(b *bug, a model.Action) {
	a.Bug, a.At, a.Title = b.id, p.in.Now, p.title(b)
	var what string
	switch {
	case a.Note != nil:
		what = a.Note.Receipt.Key
	case a.Type == model.Create:
		what = a.Marker.Follows
	default:
		what = fmt.Sprint(*a.Marker)
	}
	a.Key = string(a.Type) + "-" + digest(a.Slot(), what)
	p.Actions = append(p.Actions, a)
}
