package model

import (
	"slices"
	"time"
)

// Records are what we know of the trackers, and what people told us.
type Records struct {
	// Bugs are in the order in which they were fixed. A signature that two of
	// them claim belongs to the first.
	Bugs      []Bug
	Decisions []Decision
	Issues    []Tracked
	// Attempts holds the actions that still bear on the plan: those that are
	// unanswered or refused, and each issue's last close or reopen.
	Attempts []Attempt
}

// A Tracked is an issue that we keep an eye on: one of ours, or a person's that a bug points to.
type Tracked struct {
	Issue
	// Former holds the IDs that the issue had before it was transferred.
	Former []string `json:"former,omitempty"`
	// Gone is when the issue was found to be deleted or out of reach.
	Gone time.Time `json:"gone,omitzero"`
	// Noticed is when the issue was first stored, by the real clock.
	Noticed time.Time `json:"noticed"`
	// Listed is set once a list has shown the issue, so that later lists must.
	Listed bool `json:"listed,omitempty"`
	// Strayed is set for an issue that changed and left the lists, as one that
	// was moved to another project does. It is read by its ID instead.
	Strayed bool `json:"strayed,omitempty"`
	// Unmarked is set when the tracker no longer shows the marker that we wrote.
	Unmarked bool `json:"unmarked,omitempty"`
}

// Is reports whether the issue has, or once had, this ID in this tracker.
func (t *Tracked) Is(tracker, id string) bool {
	return t.Tracker == tracker && (t.ID == id || slices.Contains(t.Former, id))
}

// HasReceipt reports whether the bot has made the comment with this key.
func (i *Issue) HasReceipt(key string) bool {
	return slices.ContainsFunc(i.Receipts, func(r Receipt) bool { return r.Key == key })
}

// A Status says how far an action got.
type Status string

// The statuses of an action.
const (
	// Unanswered is committed before sending and stays until the outcome is known.
	Unanswered Status = "unanswered"
	Done       Status = "done"
	Refused    Status = "refused"
)

// An Attempt is an action that was sent, or was about to be.
type Attempt struct {
	Action
	Status Status `json:"status"`
	// Sent is by the real clock.
	Sent time.Time `json:"sent"`
	// Refusals counts the times in a row that the tracker refused the action.
	Refusals int `json:"refusals,omitempty"`
	// Final is set for a refusal that trying again cannot lift.
	Final bool `json:"final,omitempty"`
	// Settings is a digest of the config under which the action was refused.
	Settings string `json:"settings,omitempty"`
	// Error says what the tracker answered, and how to fix that.
	Error string `json:"error,omitempty"`
}

// Slot names the place that an attempt takes. A later attempt at the same sort
// of write to the same issue replaces it, which bounds how many are kept.
func (a *Action) Slot() string {
	if a.Type == Create {
		return "create " + a.Bug
	}
	return string(a.Type) + " " + a.Tracker + " " + a.Issue
}

// Issue returns the issue that has or had this ID, or nil.
func (r *Records) Issue(tracker, id string) *Tracked {
	for i := range r.Issues {
		if r.Issues[i].Is(tracker, id) {
			return &r.Issues[i]
		}
	}
	return nil
}

// Clone returns records that can be changed with Apply while these stay as they are.
func (r *Records) Clone() *Records {
	return &Records{slices.Clone(r.Bugs), slices.Clone(r.Decisions), slices.Clone(r.Issues), slices.Clone(r.Attempts)}
}

// Attempt returns the attempt in a slot, or nil.
func (r *Records) Attempt(slot string) *Attempt {
	for i := range r.Attempts {
		if r.Attempts[i].Slot() == slot {
			return &r.Attempts[i]
		}
	}
	return nil
}

// A Change is a set of edits to the records that is made whole or not at all.
type Change struct {
	// Bugs are added where they are new. Their signatures are pinned to them,
	// but for those that another bug has.
	Bugs []Bug
	// Moves pin their signatures whoever had them.
	Moves []Member
	// Decisions are added where their ID is 0, else replaced.
	Decisions []Decision
	// Forget names trackers whose issues are all dropped, before Issues replace
	// those with their ID or one of their former IDs.
	Forget []string
	Issues []Tracked
	// Attempts replace those in their slots, and Dropped empties slots.
	Attempts []Attempt
	Dropped  []string
	// Writes go into the journal.
	Writes []Write
}

// Empty reports whether the change would do nothing.
func (c *Change) Empty() bool {
	return len(c.Bugs)+len(c.Moves)+len(c.Decisions)+len(c.Forget)+len(c.Issues)+len(c.Attempts)+len(c.Dropped)+len(c.Writes) == 0
}

// Apply makes the change in memory, as the store does on disk.
func (r *Records) Apply(c Change) {
	r.pin(c.Bugs, c.Moves)
	for _, d := range c.Decisions {
		if at := slices.IndexFunc(r.Decisions, func(old Decision) bool { return old.ID == d.ID }); d.ID != 0 && at >= 0 {
			r.Decisions[at] = d
			continue
		}
		d.ID = 1
		if n := len(r.Decisions); n > 0 {
			d.ID = r.Decisions[n-1].ID + 1
		}
		r.Decisions = append(r.Decisions, d)
	}
	r.Issues = slices.DeleteFunc(r.Issues, func(old Tracked) bool { return slices.Contains(c.Forget, old.Tracker) })
	for _, issue := range c.Issues {
		r.Issues = slices.DeleteFunc(r.Issues, func(old Tracked) bool { return issue.Is(old.Tracker, old.ID) })
		r.Issues = append(r.Issues, issue)
	}
	for _, slot := range c.Dropped {
		r.Attempts = slices.DeleteFunc(r.Attempts, func(old Attempt) bool { return old.Slot() == slot })
	}
	for _, a := range c.Attempts {
		if old := r.Attempt(a.Slot()); old != nil {
			*old = a
		} else {
			r.Attempts = append(r.Attempts, a)
		}
	}
}

func (r *Records) pin(bugs []Bug, moves []Member) {
	if len(bugs)+len(moves) == 0 {
		return
	}
	place, owner := map[string]int{}, map[string]int{}
	for i, b := range r.Bugs {
		place[b.Bug] = i
		for _, s := range b.Signatures {
			owner[s] = i
		}
	}
	give := func(m Member, take bool) {
		to := place[m.Bug]
		for _, s := range m.Signatures {
			from, pinned := owner[s]
			if pinned && (!take || from == to) {
				continue
			}
			if pinned {
				r.Bugs[from].Signatures = slices.DeleteFunc(slices.Clone(r.Bugs[from].Signatures), func(o string) bool { return o == s })
			}
			owner[s] = to
			r.Bugs[to].Signatures = append(slices.Clip(r.Bugs[to].Signatures), s)
		}
	}
	for _, b := range bugs {
		if _, ok := place[b.Bug]; !ok {
			place[b.Bug] = len(r.Bugs)
			r.Bugs = append(r.Bugs, Bug{Member: Member{Bug: b.Bug}})
		}
		if known := &r.Bugs[place[b.Bug]]; known.Example.Kind == "" {
			known.Example = b.Example
		}
		give(b.Member, false)
	}
	for _, m := range moves {
		if _, ok := place[m.Bug]; ok {
			give(m, true)
		}
	}
}

// Outcome returns the change that records an action as carried out. For a
// create, made is the new issue; when is the time of a close.
func (r *Records) Outcome(a Attempt, made Issue, when time.Time) Change {
	issue := Tracked{Issue: made, Noticed: when}
	if known := r.Issue(a.Tracker, a.Issue); known != nil {
		issue = *known
	}
	change := Change{Dropped: []string{a.Slot()}}
	switch a.Type {
	case Create:
		issue.Tracker, issue.Marker = a.Tracker, a.Marker
		if issue.Title == "" {
			issue.Title = a.Title
		}
	case Update:
		if a.Marker != nil {
			issue.Marker = a.Marker
		}
	case AddComment:
		if !issue.HasReceipt(a.Note.Receipt.Key) {
			issue.Receipts = append(slices.Clip(issue.Receipts), a.Note.Receipt)
		}
	case Reopen:
		issue.Closed, issue.ClosedAt, issue.Reason, issue.DuplicateOf = false, time.Time{}, "", ""
	case Close:
		issue.Closed, issue.ClosedAt, issue.Reason, issue.DuplicateOf = true, when, a.CloseAs, a.DuplicateOf
	}
	if a.Type == Reopen || a.Type == Close {
		// It is kept, since the comment that explains it is still owed.
		change.Attempts = []Attempt{{Action: a.Action, Status: Done, Sent: a.Sent}}
	}
	change.Issues = []Tracked{issue}
	change.Writes = []Write{{Type: a.Type, Bug: a.Bug, Title: a.Title, Issue: issue.URL, Reason: a.Reason, At: a.At}}
	return change
}
