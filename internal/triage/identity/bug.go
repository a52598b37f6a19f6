// Package identity says which signatures are which bug, and which issue stands for each.
//
// A bug that was filed or decided about is pinned: its id and signatures are
// stored. All other signatures are grouped by likeness, anew in each plan.
package identity

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A Bug is one or more signatures with one cause.
type Bug struct {
	ID string
	// Index is its place in [Bugs.List], and in the lists that later stages return.
	Index int
	// Anchor is the signature that the others were compared with.
	Anchor     model.Known
	Signatures []*history.Signature
	// All holds its hit in each run on record.
	All history.Hits
	// Pinned holds the pinned bugs that it is made of: its own, then those merged into it. It is empty if it is not pinned.
	Pinned []*Pinned

	Decisions
	// Own holds the issues that we filed for it, oldest first. Issue is the one that stands for it now, or nil.
	Own   []*model.Tracked
	Issue *model.Tracked
	// PendingCreate is the create for it that is unanswered or was refused, or nil.
	PendingCreate *model.Attempt
	// Removed is set if its issue is in a tracker that the config no longer has. Issue is then nil.
	Removed *Removed

	set        *Bugs
	titleTaken bool
}

// Bugs holds every bug at one moment.
type Bugs struct {
	// List is in no order.
	List []*Bug
	// ByID has the ids of merged bugs too.
	ByID, BySignature map[string]*Bug
	Issues            *Issues
	// History is the one that was resolved, with the tests that were split off their bugs.
	History *history.History

	now        time.Time
	resolver   *Resolver
	related    func() map[string][]string
	openTitles func() map[string]bool
}

func newBugs(r *Resolver, issues *Issues, size int) *Bugs {
	bugs := &Bugs{List: make([]*Bug, 0, size), ByID: make(map[string]*Bug, size), BySignature: make(map[string]*Bug, size), Issues: issues}
	bugs.resolver = r
	bugs.related = sync.OnceValue(func() map[string][]string { return r.lookAlikes.of(bugs.anchors()) })
	bugs.openTitles = sync.OnceValue(bugs.titlesOfOpenIssues)
	return bugs
}

func (bugs *Bugs) add(b *Bug) *Bug {
	b.Index, b.set = len(bugs.List), bugs
	bugs.List, bugs.ByID[b.ID] = append(bugs.List, b), b
	return b
}

// Exists is false for an error that only passing runs print.
func (b *Bug) Exists() bool { return len(b.All) > 0 || len(b.Pinned) > 0 }

// IDs returns the bug's id, and those of the bugs that were merged into it.
func (b *Bug) IDs() []string {
	ids := []string{b.ID}
	for _, p := range b.Pinned {
		if p.into != nil {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// Algorithm returns the version of the algorithm that makes signatures now.
func (b *Bug) Algorithm() string { return model.Algorithm(b.set.resolver.f.Version()) }

// Subjects counts, for each test or component, in how many of the latest of these hits' runs the bug hit it.
func (b *Bug) Subjects(hits history.Hits) map[string]int {
	const runs = 500
	subjects, seen := map[string]int{}, map[string]bool{}
	for _, best := range hits.Newest(runs) {
		clear(seen)
		for _, h := range best.Run.Hits {
			if (h.Signature == best.Signature || len(b.Signatures) > 1 && b.set.BySignature[h.Signature] == b) && !seen[h.Subject] {
				subjects[h.Subject]++
				seen[h.Subject] = true
			}
		}
	}
	return subjects
}

// CauseRank is higher for a bug that is likelier to cause the others in its runs.
func (b *Bug) CauseRank() int {
	kinds := []fingerprint.Kind{fingerprint.KindEvent, fingerprint.KindTest, fingerprint.KindCrash, fingerprint.KindBuild}
	rank := 2 * (1 + slices.Index(kinds, b.Anchor.Example.Kind))
	if !b.Anchor.Signature.Vague {
		rank++
	}
	return rank
}

// Similar returns the other bugs whose text resembles this one's.
func (b *Bug) Similar() (similar []*Bug) {
	for _, anchor := range b.set.related()[b.Anchor.Signature.ID] {
		if other := b.set.BySignature[anchor]; other != nil && other != b {
			similar = append(similar, other)
		}
	}
	return similar
}

// Member lists the signatures of the bug, its anchor first, without those of bugs
// that were merged into it, and without those that only a bugs rule holds in it.
func (b *Bug) Member() model.Member {
	if len(b.Pinned) > 0 {
		return b.Pinned[0].Member()
	}
	m := model.Member{Bug: b.ID, Signatures: []string{b.Anchor.Signature.ID}}
	for _, s := range b.Signatures {
		if s.Signature.ID != b.Anchor.Signature.ID && !s.Signature.Named() {
			m.Signatures = append(m.Signatures, s.Signature.ID)
		}
	}
	slices.Sort(m.Signatures[1:])
	return m
}

// Pin returns what to store so that a bug keeps its id and signatures from now on.
func (bugs *Bugs) Pin(id string) (stored []model.Bug) {
	b := bugs.ByID[id]
	if b == nil {
		return nil
	}
	if len(b.Pinned) == 0 {
		return []model.Bug{{Member: b.Member(), Example: b.example()}}
	}
	for _, p := range b.Pinned {
		stored = append(stored, p.stored())
	}
	return stored
}

// Changes returns what to store of the pinned bugs that signatures have joined or left, and the quarantines that a close has ended.
func (bugs *Bugs) Changes() (c model.Change) {
	for _, b := range bugs.List {
		c.Decisions = append(c.Decisions, b.endQuarantines(bugs.now)...)
		for _, p := range b.Pinned {
			switch {
			case p.regrouped:
				c.Carried = append(c.Carried, model.Bug{Member: p.Member(), Example: p.example, Carry: p.Carry})
			case len(p.joined) > 0:
				c.Bugs = append(c.Bugs, p.stored())
			}
		}
	}
	return c
}

// Match maps those of the given signatures that would join a known bug to that bug's id.
func (bugs *Bugs) Match(signatures []fingerprint.Signature) map[string]string {
	matches := map[string]string{}
	var unknown []fingerprint.Signature
	for _, s := range signatures {
		if b := bugs.BySignature[s.ID]; b != nil && b.Exists() {
			matches[s.ID] = b.ID
		} else if b == nil {
			unknown = append(unknown, s)
		}
	}
	if len(unknown) == 0 {
		return matches
	}
	for id, anchor := range fingerprint.Group(unknown, bugs.anchors()) {
		if b := bugs.BySignature[anchor]; b != nil {
			matches[id] = b.ID
		}
	}
	return matches
}

func (bugs *Bugs) anchors() (anchors []fingerprint.Signature) {
	for _, b := range bugs.List {
		if bugs.BySignature[b.Anchor.Signature.ID] == b && b.Exists() && !isOfTest(bugs.History, b.Anchor.Signature.ID) {
			anchors = append(anchors, b.Anchor.Signature)
		}
	}
	return anchors
}

// Compare orders bugs by id.
func Compare(a, b *Bug) int { return strings.Compare(a.ID, b.ID) }
