package identity

import (
	"slices"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/memo"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A Resolver turns signatures into bugs. Its caches change no result. It is safe for concurrent use.
type Resolver struct {
	policy     *model.Policy
	f          *fingerprint.Fingerprinter
	lookAlikes lookAlikes
	titles     memo.Cache[fingerprint.Failure, string]
	signatures memo.Cache[fingerprint.Failure, fingerprint.Signature]

	mu         sync.Mutex
	clustering clustering
}

// NewResolver returns a resolver for the policy's trackers and decisions.
func NewResolver(policy *model.Policy, f *fingerprint.Fingerprinter) *Resolver {
	return &Resolver{policy: policy, f: f}
}

// Shortcuts say what work may be left out. The zero value leaves out none.
type Shortcuts struct {
	// Since leaves out the bugs that are not pinned, and that no run has shown since then.
	Since time.Time
	// OnlyAlike groups again only the bugs that share half of their words with a
	// new signature or anchor, which is well short of what it takes to join them.
	OnlyAlike bool
}

// Resolve returns the bugs of a history, by their pins, by people's decisions and by likeness.
func (r *Resolver) Resolve(h *history.History, records *model.Records, now time.Time, short Shortcuts) *Bugs {
	issues := indexIssues(records, r.policy.Trackers)
	pins := decide(records, r.policy.Decisions, now)
	h = h.WithTestsApart(pins.testsApart(h))
	anchors := r.findAnchors(pins, h)
	pins.mergeByRules(h, issues)
	pins.mergeDuplicates(issues)

	r.mu.Lock()
	defer r.mu.Unlock()
	clusters := r.clustering.of(h, pins, anchors, short.OnlyAlike)
	if !short.Since.IsZero() {
		isRecent := func(s *history.Signature) bool { return !s.LastSeen.Before(short.Since) }
		clusters = slices.DeleteFunc(slices.Clone(clusters), func(c cluster) bool {
			return !slices.ContainsFunc(c.signatures, isRecent) && pins.bySignature[c.anchor] == nil && pins.byID[model.BugID(c.anchor)] == nil
		})
	}
	bugs := newBugs(r, issues, len(clusters)+len(pins.list))
	bugs.History, bugs.now = h, now
	bugs.addPinned(pins)
	for _, c := range clusters {
		bugs.addCluster(c, pins.bySignature[c.anchor])
	}
	for _, p := range pins.list {
		slices.Sort(p.joined)
	}
	for _, issue := range issues.Own {
		if b := bugs.ByID[issue.Marker.Bug]; b != nil {
			b.Own = append(b.Own, issue)
		}
	}
	for _, b := range bugs.List {
		b.All = r.clustering.hitsOf(b)
		b.Issue, b.PendingCreate = issues.current(b), issues.pendingCreate(b)
		if b.Removed = issues.removedOf(b); b.Removed != nil {
			b.Issue = nil
		}
	}
	return bugs
}

// addPinned makes one bug of each set of merged ones.
func (bugs *Bugs) addPinned(pins *pins) {
	for _, p := range pins.list {
		if p.into == nil {
			bugs.add(&Bug{ID: p.ID, Pinned: []*Pinned{p}, Anchor: p.anchor, Decisions: p.decisions})
		}
	}
	for _, p := range pins.list {
		b := bugs.ByID[p.root().ID]
		if p.into != nil {
			bugs.ByID[p.ID], b.Pinned = b, append(b.Pinned, p)
			if b.Anchor.Signature.ID == "" {
				b.Anchor = p.anchor
			}
		}
		for _, id := range p.signatures {
			if bugs.BySignature[id] = b; bugs.History.Signatures[id] != nil {
				b.Signatures = append(b.Signatures, bugs.History.Signatures[id])
			}
		}
	}
}

// addCluster gives signatures to the pinned bug that has their anchor, which may be nil, or else to a bug of their own.
func (bugs *Bugs) addCluster(c cluster, p *Pinned) {
	owner := model.BugID(c.anchor)
	if p != nil {
		owner = p.ID
	}
	b := bugs.ByID[owner]
	if b == nil {
		b = bugs.add(&Bug{ID: owner, Anchor: bugs.History.Signatures[c.anchor].Known, Signatures: slices.Clip(c.signatures)})
	} else {
		b.Signatures = append(b.Signatures, c.signatures...)
	}
	for _, s := range c.signatures {
		if bugs.BySignature[s.Signature.ID] = b; p != nil && !p.anchor.Signature.Named() {
			p.joined = append(p.joined, s.Signature.ID)
		}
	}
}
