// Package evidence decides which of a bug's hits count towards filing it, and marks each other hit with why it does not.
package evidence

import (
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/outage"
)

// A Mark says whether a hit counts, or why not.
type Mark uint8

// The marks.
const (
	Counts   Mark = iota
	Noise         // passing runs print the line too
	InOutage      // another bug represents the outage that it is part of
	Shared        // it comes with another bug, whose issue it shares
)

// A Bug is a bug with the evidence for it.
type Bug struct {
	*identity.Bug
	// InWindow holds its hits in the window, and InPassing the window's passing runs that printed it.
	InWindow, InPassing history.Hits
	// marks has one entry for each of InWindow, or none while all count.
	marks []Mark

	// AllNoise is set if no hit is left after noise.
	AllNoise *reason.Noise
	// causeOn is nil unless it is noise on some jobs, and then holds those on which it is not.
	causeOn map[history.Job]bool

	// Represents is the last outage that it stands for, and Outage the last that another bug stands for.
	Represents, Outage *outage.Outage
	// OutsideOutages holds its hits that are neither noise nor in an outage, if it was in any.
	OutsideOutages history.Hits
	// Parent is the bug whose issue it shares, and Children share its own.
	Parent   *Bug
	Children []*Bug

	// Counted holds the hits that count, and Independent counts them with each pull request once.
	Counted     history.Hits
	Independent int
	// Impact adds to that for pull requests and for the last day, as those hold people up now.
	Impact float64
}

// An OutageFinder is an [outage.Detector].
type OutageFinder interface {
	Find(*history.Window, []outage.Suspect) []*outage.Outage
}

// Weigh returns the evidence for each of the bugs, in their order.
func Weigh(w *history.Window, policy *model.Policy, identities []*identity.Bug, outages OutageFinder) []Bug {
	bugs := make([]Bug, len(identities))
	for i, id := range identities {
		inPassing := history.Merge(id.Signatures, func(s *history.Signature) history.Hits { return s.InPassing.From(w.From) })
		if bugs[i] = (Bug{Bug: id, InWindow: id.All.From(w.From), InPassing: inPassing}); policy.Noise {
			bugs[i].markNoise(w)
		}
	}
	if policy.Storms {
		markOutages(w, bugs, outages)
		markShared(bugs)
	}
	for i := range bugs {
		b := &bugs[i]
		b.Counted = b.Marked(Counts)
		b.Independent = b.Counted.Independent()
		changes, _ := b.Counted.Changes()
		b.Impact = float64(b.Independent) + float64(changes)/2 + float64(b.Counted.From(w.Now.Add(-history.Day)).Independent())
	}
	return bugs
}

// Marked returns the hits in the window that have this mark.
func (b *Bug) Marked(mark Mark) (hits history.Hits) {
	if b.marks == nil && mark == Counts {
		return b.InWindow
	}
	for i, m := range b.marks {
		if m == mark {
			hits = append(hits, b.InWindow[i])
		}
	}
	return hits
}

// mark marks those of the hits that still count, and for which applies is true.
func (b *Bug) mark(mark Mark, applies func(*history.Hit) bool) {
	if b.marks == nil {
		b.marks = make([]Mark, len(b.InWindow))
	}
	for i, h := range b.InWindow {
		if b.marks[i] == Counts && applies(h) {
			b.marks[i] = mark
		}
	}
}

// markOutages leaves the hits of each outage to its representative.
func markOutages(w *history.Window, bugs []Bug, finder OutageFinder) {
	suspects := make([]outage.Suspect, 0, len(bugs))
	for i := range bugs {
		if b := &bugs[i]; b.AllNoise == nil {
			suspects = append(suspects, outage.Suspect{Bug: b.Bug, Hits: b.WithoutNoise(b.All)})
		}
	}
	for _, o := range finder.Find(w, suspects) {
		for _, member := range o.Members {
			b, hits := &bugs[member.Bug.Index], member.Hits.From(w.From)
			if len(hits) == 0 {
				continue
			}
			if b.Represents == nil && b.Outage == nil {
				b.OutsideOutages = b.Marked(Counts)
			}
			if b.OutsideOutages = b.OutsideOutages.Without(hits.Has); b.Bug == o.Representative {
				b.Represents = o
			} else {
				b.Outage = o
				b.mark(InOutage, hits.Has)
			}
		}
	}
}
