package model

import (
	"slices"
)

// Records are what we know of the trackers, and what people told us.
type Records struct {
	// Bugs are in the order in which they were pinned. A signature that two of
	// them claim belongs to the first.
	Bugs      []Bug
	Decisions []Decision
	Issues    []Tracked
	// Attempts holds the actions that still affect the plan: those that are
	// unanswered or refused, and each issue's last close or reopen.
	Attempts []Attempt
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
