package triage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/model"
)

type issueKey struct{ tracker, id string }

// indexRecords leaves out what belongs to a tracker that is no longer configured.
func (p *Plan) indexRecords() {
	records := p.in.Records
	p.issues = make(map[issueKey]*model.Tracked, len(records.Issues))
	for i := range records.Issues {
		issue := &records.Issues[i]
		if !slices.Contains(p.policy.Trackers, issue.Tracker) {
			continue
		}
		p.issues[issueKey{issue.Tracker, issue.ID}] = issue
		for _, id := range issue.Former {
			p.issues[issueKey{issue.Tracker, id}] = issue
		}
	}
	p.attempts = make(map[string]*model.Attempt, len(records.Attempts))
	for i := range records.Attempts {
		if a := &records.Attempts[i]; slices.Contains(p.policy.Trackers, a.Tracker) {
			p.attempts[a.Slot()] = a
		}
	}
}

// sortedIssues returns the issues that we filed, oldest first.
func (p *Plan) sortedIssues() []*model.Tracked {
	var own []*model.Tracked
	for key, issue := range p.issues {
		if issue.Marker != nil && key.id == issue.ID {
			own = append(own, issue)
		}
	}
	slices.SortFunc(own, byAge)
	return own
}

// byAge falls back on the IDs, which trackers hand out in rising order.
func byAge(a, b *model.Tracked) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Tracker, b.Tracker),
		cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
}

func byID(a, b *bug) int { return cmp.Compare(a.id, b.id) }

func isOpen(issue *model.Tracked) bool { return !issue.Closed && issue.Gone.IsZero() }

func isDuplicate(issue *model.Tracked) bool {
	return issue.Closed && issue.Reason == model.Duplicate && issue.Gone.IsZero()
}

// best picks the issue that stands for a bug among those filed for it: an open
// one, else the one closed last. One that was succeeded, or is a duplicate of
// another of them, is out of the running.
func (p *Plan) best(issues []*model.Tracked, id string) *model.Tracked {
	if len(issues) == 1 {
		return issues[0]
	}
	passedOver := func(issue *model.Tracked) bool {
		// Where the answer to our close was lost, a twin does not say which issue it doubles.
		if original := p.original(issue); original != issue && slices.Contains(issues, original) || isDuplicate(issue) && issue.DuplicateOf == "" {
			return true
		}
		return slices.ContainsFunc(issues, func(next *model.Tracked) bool { return issue.Is(next.Tracker, next.Marker.Follows) })
	}
	return slices.MinFunc(issues, func(a, b *model.Tracked) int {
		if isOpen(a) && isOpen(b) {
			return cmp.Or(firstIf(a.Marker.Bug == id, b.Marker.Bug == id), byAge(a, b))
		}
		return cmp.Or(firstIf(isOpen(a), isOpen(b)), firstIf(!passedOver(a), !passedOver(b)), firstIf(a.Gone.IsZero(), b.Gone.IsZero()),
			b.ClosedAt.Compare(a.ClosedAt), byAge(b, a))
	})
}

// original follows a chain of duplicates to its end. In a ring of them, it returns the issue itself.
func (p *Plan) original(issue *model.Tracked) *model.Tracked {
	seen := []*model.Tracked{issue}
	for at := issue; ; seen = append(seen, at) {
		next := p.issues[issueKey{at.Tracker, at.DuplicateOf}]
		if !isDuplicate(at) || next == nil {
			return at
		}
		if slices.Contains(seen, next) {
			return issue
		}
		at = next
	}
}

// currentIssue returns the issue that stands for the bug, or nil.
func (p *Plan) currentIssue(b *bug) *model.Tracked {
	if b.link != nil {
		if linked := p.issues[issueKey{b.link.Tracker, b.link.Issue}]; linked != nil {
			if linked = p.original(linked); !succeeded(b, linked) {
				return linked
			}
		}
	}
	if len(b.own) == 0 {
		return nil
	}
	issue := p.best(b.own, b.id)
	if wronglyJoined(issue, b.parts[0]) {
		return issue
	}
	original := p.original(issue)
	if successors := successorsOf(b, original); len(successors) > 0 {
		return p.best(successors, b.id)
	}
	return original
}

func succeeded(b *bug, issue *model.Tracked) bool { return len(successorsOf(b, issue)) > 0 }

// successorsOf returns the bug's issues that were filed to follow a person's issue.
func successorsOf(b *bug, issue *model.Tracked) []*model.Tracked {
	if issue.Marker != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.own), func(next *model.Tracked) bool { return !issue.Is(next.Tracker, next.Marker.Follows) })
}

// lastReceipt is for the last thing that we said about the bug, answers to commands aside. It is zero if there is none.
func lastReceipt(issue *model.Tracked) model.Receipt {
	for _, r := range slices.Backward(issue.Receipts) {
		if slices.Contains(plannedKeys, sortOf(r)) {
			return r
		}
	}
	return model.Receipt{}
}

func lastReceiptIs(issue *model.Tracked, sorts ...string) bool {
	return slices.Contains(sorts, sortOf(lastReceipt(issue)))
}

func sortOf(r model.Receipt) string {
	sort, _, _ := strings.Cut(r.Key, "-")
	return sort
}

// attempt returns the last attempt at a sort of write to an issue, or nil.
func (p *Plan) attempt(t model.ActionType, issue *model.Tracked) *model.Attempt {
	for _, id := range append([]string{issue.ID}, issue.Former...) {
		if a := p.attempts[(&model.Action{Type: t, Tracker: issue.Tracker, Issue: id}).Slot()]; a != nil {
			return a
		}
	}
	return nil
}

// unanswered returns a write to the issue whose outcome is not known yet, or nil.
func (p *Plan) unanswered(issue *model.Tracked) *model.Attempt {
	for _, t := range []model.ActionType{model.AddComment, model.Update, model.Reopen, model.Close} {
		if a := p.attempt(t, issue); a != nil && a.Status == model.Unanswered {
			return a
		}
	}
	return nil
}

// pendingCreate returns the create for the bug that is unanswered or was refused, or nil.
func (p *Plan) pendingCreate(b *bug) *model.Attempt {
	var pending *model.Attempt
	for _, part := range b.parts {
		a := p.attempts[(&model.Action{Type: model.Create, Bug: part.Bug.Bug}).Slot()]
		if a != nil && (pending == nil || a.Status == model.Unanswered) {
			pending = a
		}
	}
	return pending
}
