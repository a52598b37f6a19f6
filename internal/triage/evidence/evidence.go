// Package evidence decides which of a bug's hits count towards filing it, and marks each other hit with why it does not.
package evidence

import (
	"slices"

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
	Counts    Mark = iota
	Noise          // passing runs print the line too
	Secondary      // the run counts for a likelier cause
	InOutage       // another bug represents the outage that it is part of
	Shared         // it began with another bug, whose issue it shares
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
	// Represented holds all that it stands for.
	Represented []*outage.Outage
	// OutageBug is the bug that stands for Outage.
	OutageBug *Bug
	// Parent is the bug whose issue it shares, and Children share its own.
	Parent   *Bug
	Children []*Bug

	// Counted holds the hits that count, and Independent counts its [Bug.Evidence] with each change once.
	Counted     history.Hits
	Independent int
	// Impact adds to that for pull requests and for the last day, as those hold people up now.
	Impact float64
}

// Rules holds what hits are weighed by.
type Rules struct {
	Policy  *model.Policy
	Outages *outage.Finder
	// Crosses reports whether a bug is common enough to be filed.
	Crosses func(*Bug) bool
}

// An assessment is one call of [Rules.Weigh].
type assessment struct {
	Rules
	window     *history.Window
	identities *identity.Bugs
	bugs       []Bug
}

// omittedBug stands for any bug that a plan leaves out: it has no hit in the window, and no issue.
var omittedBug = Bug{Bug: &identity.Bug{}}

func (a *assessment) bugOf(h *history.Hit) *Bug {
	if b := a.identities.BySignature[h.Signature]; b != nil {
		return &a.bugs[b.Index]
	}
	return &omittedBug
}

// Weigh returns the evidence for each of the bugs, in their order.
func (r Rules) Weigh(w *history.Window, identities *identity.Bugs) []Bug {
	a := &assessment{r, w, identities, make([]Bug, len(identities.List))}
	for i, id := range identities.List {
		inPassing := history.Merge(id.Signatures, func(s *history.Signature) history.Hits { return s.InPassing.From(w.From) })
		if a.bugs[i] = (Bug{Bug: id, InWindow: id.All.From(w.From), InPassing: inPassing}); r.Policy.Noise {
			a.bugs[i].markNoise(w)
		}
	}
	for i := range a.bugs {
		b := &a.bugs[i]
		if slices.ContainsFunc(b.Signatures, func(s *history.Signature) bool { return s.Textless }) {
			a.narrowTextless(b)
		}
		if b.mayBeSecondary() {
			b.mark(Secondary, a.isSecondary)
		}
	}
	if r.Policy.Storms {
		a.markOutages()
	}
	for i := range a.bugs {
		a.count(&a.bugs[i])
	}
	if r.Policy.Storms {
		a.markShared()
	}
	for i := range a.bugs {
		// A bug that is mostly an outage's is listed in the issue of the outage's representative.
		if b := &a.bugs[i]; b.Outage != nil && b.Issue == nil && b.Removed == nil && b.Parent == nil && len(b.Marked(InOutage)) > len(b.Counted) {
			b.setParent(b.OutageBug)
		}
	}
	return a.bugs
}

// count sums up the hits that no mark discounts.
func (a *assessment) count(b *Bug) {
	if b.Counted = b.Marked(Counts); len(b.Counted) == 0 && b.Represents == nil {
		b.Independent, b.Impact = 0, 0
		return
	}
	hits := b.Evidence(a.window)
	changes, _ := hits.Changes()
	b.Independent = hits.Independent()
	b.Impact = float64(b.Independent) + float64(changes)/2 + float64(hits.From(a.window.Now.Add(-history.Day)).Independent())
}

func (b *Bug) isFiled() bool { return b.Issue != nil || b.PendingCreate != nil || b.Removed != nil }

// canExplain reports whether other bugs may share the bug's issue.
func (b *Bug) canExplain() bool { return b.Muted == nil && (b.Issue == nil || b.Issue.Gone.IsZero()) }

func (b *Bug) setParent(parent *Bug) { b.Parent, parent.Children = parent, append(parent.Children, b) }

// Evidence returns the hits that are held against the threshold: those that count, or the runs of its outage if they are more.
func (b *Bug) Evidence(w *history.Window) history.Hits {
	if o := b.Represents; o != nil && o.Pooled && o.Runs.From(w.From).Independent() > b.Counted.Independent() {
		return o.Runs.From(w.From)
	}
	return b.Counted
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
	for i, h := range b.InWindow {
		if (b.marks == nil || b.marks[i] == Counts) && applies(h) {
			if b.marks == nil {
				b.marks = make([]Mark, len(b.InWindow))
			}
			b.marks[i] = mark
		}
	}
}
