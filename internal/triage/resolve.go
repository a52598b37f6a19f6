package triage

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// A part is a fixed bug. Merges join several into one bug, and leave each whole so that they can be undone.
type part struct {
	model.Bug
	anchor model.Known
	// fresh holds the signatures that joined it by likeness and are not pinned yet.
	fresh []string
	// into is the part that it was merged into.
	into *part
	// byTracker is set when the merge is only that its issue was closed as a duplicate.
	byTracker bool
	// apart holds the parts that were split off it, and origins those that it was split off.
	apart, origins []*part
	// parted is when a person last took it out of a merge or a link.
	parted time.Time

	muted, approved, link *model.Decision
}

func (p *part) root() *part {
	for p.into != nil {
		p = p.into
	}
	return p
}

// parts indexes the fixed bugs.
type parts struct {
	list        []*part
	byID        map[string]*part
	bySignature map[string]*part
}

func (ps *parts) add(b model.Bug) *part {
	p := ps.byID[b.Bug]
	if p == nil {
		p = &part{Bug: model.Bug{Member: model.Member{Bug: b.Bug}, Example: b.Example}}
		ps.byID[b.Bug] = p
		ps.list = append(ps.list, p)
	}
	for _, s := range b.Signatures {
		if ps.bySignature[s] == nil {
			ps.bySignature[s] = p
			p.Signatures = append(p.Signatures, s)
		}
	}
	return p
}

// resolve turns signatures into bugs.
func (p *Plan) resolve() {
	ps := &parts{byID: map[string]*part{}, bySignature: map[string]*part{}}
	// What the config splits off goes first, as it overrides the pins.
	for _, d := range p.policy.Decisions {
		if d.Type == model.Split {
			ps.add(model.Bug{Member: d.Other})
		}
	}
	for _, b := range p.in.Records.Bugs {
		ps.add(b).Example = b.Example
	}
	for _, d := range p.statedDecisions(ps) {
		ps.decide(d, p.in.Now)
	}
	for i := range p.in.Records.Decisions {
		ps.decide(&p.in.Records.Decisions[i], p.in.Now)
	}
	p.followDuplicates(ps)

	p.byID = make(map[string]*bug, len(ps.list))
	p.bySignature = make(map[string]*bug, len(p.in.History.signatures))
	anchors := p.anchor(ps)
	p.assemble(ps)
	for id, anchor := range p.group(p.in.History, ps.bySignature, anchors) {
		if owner := ps.bySignature[anchor]; owner != nil {
			owner.fresh = append(owner.fresh, id)
			p.bySignature[id] = p.byID[owner.Bug.Bug]
			continue
		}
		b := p.byID[model.BugID(anchor)]
		if b == nil {
			b = &bug{id: model.BugID(anchor), anchor: p.in.History.signatures[anchor].Known}
			p.byID[b.id] = b
			p.bugs = append(p.bugs, b)
		}
		p.bySignature[id] = b
	}
	for id, s := range p.in.History.signatures {
		b := p.bySignature[id]
		b.signatures = append(b.signatures, s)
	}
	for _, part := range ps.list {
		slices.Sort(part.fresh)
	}
	for _, issue := range p.sortedIssues() {
		if b := p.byID[issue.Marker.Bug]; b != nil {
			b.own = append(b.own, issue)
		}
	}
}

// anchor finds each part's anchor signature, and returns them all.
func (p *Plan) anchor(ps *parts) []fingerprint.Signature {
	var anchors []fingerprint.Signature
	for _, part := range ps.list {
		if len(part.Signatures) > 0 && p.in.History.signatures[part.Signatures[0]] != nil {
			part.anchor = p.in.History.signatures[part.Signatures[0]].Known
		} else if part.Example.Kind != "" {
			// Its runs are gone, or the algorithm has changed since it was fixed.
			part.anchor = model.Known{Signature: p.sign(part.Example), Example: part.Example}
			ps.add(model.Bug{Member: model.Member{Bug: part.Bug.Bug, Signatures: []string{part.anchor.Signature.ID}}})
		} else if at := slices.IndexFunc(part.Signatures, func(s string) bool { return p.in.History.signatures[s] != nil }); at >= 0 {
			part.anchor = p.in.History.signatures[part.Signatures[at]].Known
		}
		if ps.bySignature[part.anchor.Signature.ID] == part {
			anchors = append(anchors, part.anchor.Signature)
		}
	}
	return anchors
}

// assemble makes one bug of each set of merged parts.
func (p *Plan) assemble(ps *parts) {
	for _, root := range ps.list {
		if root.into == nil {
			b := &bug{id: root.Bug.Bug, parts: []*part{root}, anchor: root.anchor, muted: root.muted, approved: root.approved, link: root.link}
			p.byID[b.id] = b
			p.bugs = append(p.bugs, b)
		}
	}
	for _, part := range ps.list {
		b := p.byID[part.root().Bug.Bug]
		if part.into != nil {
			p.byID[part.Bug.Bug] = b
			b.parts = append(b.parts, part)
			if b.anchor.Signature.ID == "" {
				b.anchor = part.anchor
			}
		}
		for _, s := range part.Signatures {
			p.bySignature[s] = b
		}
	}
}

// Fix returns what to store so that a bug keeps its id and signatures from now on.
func (p *Plan) Fix(id string) []model.Bug {
	b := p.byID[id]
	if b == nil {
		return nil
	}
	if len(b.parts) == 0 {
		return []model.Bug{{Member: b.member(), Example: b.anchor.Example}}
	}
	bugs := make([]model.Bug, len(b.parts))
	for i, part := range b.parts {
		bugs[i] = model.Bug{Member: part.member(), Example: part.anchor.Example}
	}
	return bugs
}

// Pins returns the fixed bugs that new signatures have joined.
func (p *Plan) Pins() []model.Bug {
	var bugs []model.Bug
	for _, b := range p.bugs {
		for _, part := range b.parts {
			if len(part.fresh) > 0 {
				bugs = append(bugs, model.Bug{Member: part.member(), Example: part.anchor.Example})
			}
		}
	}
	return bugs
}

func (p *part) member() model.Member {
	return model.Member{Bug: p.Bug.Bug, Signatures: slices.Concat(p.Signatures, p.fresh)}
}

// member lists the signatures of a bug that is not fixed, its anchor first.
func (b *bug) member() model.Member {
	m := model.Member{Bug: b.id, Signatures: []string{b.anchor.Signature.ID}}
	for _, s := range b.signatures {
		if s.Signature.ID != b.anchor.Signature.ID {
			m.Signatures = append(m.Signatures, s.Signature.ID)
		}
	}
	slices.Sort(m.Signatures[1:])
	return m
}
