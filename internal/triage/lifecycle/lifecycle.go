// Package lifecycle gives each bug its state, and plans the writes to its issues.
//
// Each rule has a file: threshold and filing for new issues, caps for how many,
// open for comments and updates, closing for silence, closed for reopening, and quarantine.
package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/evidence"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/route"
)

// Conditions say what the sources and trackers can do in this cycle.
type Conditions struct {
	// Down holds the sources that could not be read. Their silence means nothing.
	Down map[string]bool
	// Blocked says, for each tracker that must get no new issue now, why.
	Blocked map[string]string
	// BackingOff holds the slots of refused actions that are not yet due again.
	BackingOff map[string]bool
	// Tried holds the bugs for which this cycle has already sent a create.
	Tried []string
}

// Rules holds all that a bug is judged by.
type Rules struct {
	Conditions
	Policy *model.Policy
	Window *history.Window
	Router *route.Router
	Issues *identity.Issues
}

// A Bug is a bug with its state.
type Bug struct {
	*evidence.Bug
	State      bugstate.State
	Quarantine Quarantine
	// reasons is nil below the threshold, where most bugs are: see [Rules.Reasons].
	reasons []reason.Reason
	// freshHits is nil until the plan has asked for them.
	freshHits *history.Hits
}

// A Result says what to write now.
type Result struct {
	// Bugs is in the order of the input.
	Bugs []Bug
	// Actions holds at most one write for each issue.
	Actions []model.Action
	// Refused holds the slots of the refused actions that the plan still asks for.
	Refused []string
	// NextDue is when work that max_new_per_cycle or comment_every put off may be done, or zero. It is after the plan's clock.
	NextDue time.Time
}

// Plan judges every bug.
func (r *Rules) Plan(weighed []evidence.Bug) Result {
	result := Result{Bugs: make([]Bug, len(weighed))}
	minThreshold := r.minThreshold()
	var active []*Bug
	for i := range weighed {
		b := &result.Bugs[i]
		// Most bugs can lead to no action, and need not be ranked.
		if b.Bug = &weighed[i]; len(b.Pinned) > 0 || b.Independent >= minThreshold {
			active = append(active, b)
		} else {
			b.State = stateBelowThreshold(b)
		}
	}
	slices.SortFunc(active, ByImpact)
	var wanted []*filing
	for _, b := range active {
		b.Quarantine = r.quarantine(b)
		p := bugPlan{Rules: r, bug: b, result: &result}
		if f := p.plan(); f != nil {
			wanted = append(wanted, f)
		}
	}
	r.fileWithinCaps(&result, active, wanted)
	return result
}

// ByImpact orders bugs, the highest impact first.
func ByImpact(a, b *Bug) int {
	if a.Impact != b.Impact {
		return cmp.Compare(b.Impact, a.Impact)
	}
	return cmp.Or(len(b.InWindow)-len(a.InWindow), identity.Compare(a.Bug.Bug, b.Bug.Bug))
}

func (b *Bug) set(state bugstate.State, why ...reason.Reason) { b.State, b.reasons = state, why }

func (b *Bug) because(why reason.Reason) { b.reasons = append(slices.Clip(b.reasons), why) }

func (r *Result) putOff(until time.Time) {
	if r.NextDue.IsZero() || until.Before(r.NextDue) {
		r.NextDue = until
	}
}

// add completes an action and puts it in the result.
func (r *Result) add(b *Bug, a model.Action, now time.Time) {
	var what string
	switch {
	case a.Note != nil:
		what = a.Note.Receipt.Key
	case a.Type == model.Create:
		what = a.Marker.Follows
	default:
		what = fmt.Sprint(*a.Marker)
	}
	a.Bug, a.At, a.Title = b.ID, now, b.Title()
	a.Key = string(a.Type) + "-" + digest(a.Slot(), what)
	r.Actions = append(r.Actions, a)
}

// A bugPlan sets one bug's state, and adds the writes to its issues to the result.
type bugPlan struct {
	*Rules
	bug    *Bug
	result *Result
	// figuresWait is set when the figures are put off along with the next comment.
	figuresWait bool
}

// plan returns a filing if the bug needs a new issue.
func (p *bugPlan) plan() (f *filing) {
	b := p.bug
	for _, issue := range b.Own {
		if issue != b.Issue && b.Issue != nil {
			p.planDuplicate(issue)
		}
	}
	switch {
	case b.PendingCreate != nil && b.PendingCreate.Status == model.Unanswered:
		b.set(bugstate.Held, reason.Unanswered{Attempt: b.PendingCreate})
		return nil
	case b.Removed != nil:
		f = p.planRemoved()
	case b.Issue == nil:
		f = p.planUnfiled()
	case !b.Issue.Gone.IsZero():
		f = p.planGone()
	case b.Issue.Closed:
		f = p.planClosed()
	case b.Issue.Marker == nil:
		p.planAdopted()
	default:
		p.planOpen()
	}
	if b.Muted != nil {
		b.set(bugstate.Muted, reason.Muted{By: b.Muted.Author, Until: b.Muted.Until})
		return nil
	}
	return f
}

func (p *bugPlan) setIssueStatus(state bugstate.State, status reason.IssueStatus) {
	p.bug.set(state, reason.Issue{Status: status, Issue: p.bug.Issue})
}

// write plans an action on an issue, and reports whether that is all for this issue now.
func (p *bugPlan) write(issue *model.Tracked, a model.Action) bool {
	if !issue.Gone.IsZero() {
		return true
	}
	if p.judgedLater(issue) {
		p.bug.because(reason.JudgedLater)
		return true
	}
	for _, t := range []model.ActionType{model.AddComment, model.Update, model.Reopen, model.Close} {
		if last := p.Issues.Attempt(t, issue); last != nil && last.Status == model.Unanswered {
			return true
		}
	}
	a.Tracker, a.Issue = issue.Tracker, issue.ID
	if p.BackingOff[a.Slot()] {
		p.result.Refused = append(p.result.Refused, a.Slot())
		if issue == p.bug.Issue {
			p.bug.because(reason.Refused{Attempt: p.Issues.Attempts[a.Slot()]})
		}
		return false
	}
	// Two bugs may point to one person's issue.
	if !slices.ContainsFunc(p.result.Actions, func(o model.Action) bool { return o.Tracker == a.Tracker && o.Issue == a.Issue }) {
		p.result.add(p.bug, a, p.Window.Now)
	}
	return true
}
