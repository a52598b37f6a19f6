package triage

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// ConfigAuthor is the author of the decisions that the config states.
const ConfigAuthor = "the config"

// statedDecisions fixes the bugs that the config names, and returns its decisions.
func (p *Plan) statedDecisions(ps *parts) []*model.Decision {
	// A database that began afresh may have given the bug another id.
	find := func(m model.Member) string {
		if ps.byID[m.Bug] == nil && len(m.Signatures) > 0 {
			m.Bug = model.BugID(m.Signatures[0])
			if owner := ps.bySignature[m.Signatures[0]]; owner != nil {
				m.Bug = owner.Bug.Bug
			}
		}
		return ps.add(model.Bug{Member: m}).Bug.Bug
	}
	var decisions []*model.Decision
	for _, s := range p.policy.Decisions {
		d := &model.Decision{Type: s.Type, Bug: find(s.Member), Until: s.Until, Tracker: s.Tracker, Issue: s.Issue, Author: ConfigAuthor}
		if s.Type == model.Merge || s.Type == model.Split {
			d.Other = find(s.Other)
		}
		decisions = append(decisions, d)
	}
	return decisions
}

// decide applies one decision. Later ones override earlier ones.
func (ps *parts) decide(d *model.Decision, now time.Time) {
	subject, other := ps.byID[d.Bug], ps.byID[d.Other]
	if subject == nil {
		return
	}
	root := subject.root()
	if !d.UndoneAt.IsZero() {
		switch {
		case d.Type == model.Merge, d.Type == model.Link:
			subject.parted = d.UndoneAt
		case d.Type == model.Split && other != nil:
			merge(other, subject)
		}
		return
	}
	switch d.Type {
	case model.Mute:
		root.muted = nil
		if d.Until.IsZero() || d.Until.After(now) {
			root.muted = d
		}
	case model.Unmute:
		root.muted = nil
	case model.File:
		root.approved, root.muted = d, nil
	case model.Link:
		root.link = d
	case model.Merge:
		if other != nil {
			merge(subject, other)
		}
	case model.Split:
		if other == nil || other == subject {
			return
		}
		if other.root() == root && other.into != nil {
			other.into, other.parted = nil, d.At
		}
		if !slices.Contains(subject.apart, other) {
			subject.apart, other.origins = append(subject.apart, other), append(other.origins, subject)
		}
	}
}

func merge(from, to *part) bool {
	from, to = from.root(), to.root()
	if from == to {
		return false
	}
	from.into = to
	if to.link == nil {
		to.link = from.link
	}
	return true
}

// followDuplicates merges a bug whose issue was closed as a duplicate into the
// bug of the original. Reopening the issue parts them again.
func (p *Plan) followDuplicates(ps *parts) {
	own := map[*part][]*model.Tracked{}
	for _, issue := range p.sortedIssues() {
		if part := ps.byID[issue.Marker.Bug]; part != nil {
			own[part.root()] = append(own[part.root()], issue)
		}
	}
	for _, part := range ps.list {
		if part.into != nil || len(own[part]) == 0 {
			continue
		}
		issue := p.best(own[part], part.Bug.Bug)
		if !isDuplicate(issue) || wronglyJoined(issue, part) {
			continue
		}
		if original := p.original(issue); original.Marker != nil && ps.byID[original.Marker.Bug] != nil {
			part.byTracker = merge(part, ps.byID[original.Marker.Bug])
		}
	}
}

// wronglyJoined reports whether we closed the issue for a merge or link that a person has since taken back.
func wronglyJoined(issue *model.Tracked, p *part) bool {
	return isDuplicate(issue) && lastReceiptIs(issue, twinKey) && !p.parted.IsZero() &&
		!p.parted.Before(issue.ClosedAt.Add(-clockSkew))
}

// clockSkew is how far a tracker's clock may be ahead of ours.
const clockSkew = 5 * time.Minute

// Stated returns the decisions in force, in the form that a config takes.
func (p *Plan) Stated() []model.StatedDecision {
	var stated []model.StatedDecision
	for _, b := range slices.SortedFunc(slices.Values(p.bugs), byID) {
		if len(b.parts) == 0 {
			continue
		}
		self := b.parts[0].member()
		for _, part := range b.parts {
			if part.into != nil && !part.byTracker {
				stated = append(stated, model.StatedDecision{Type: model.Merge, Member: part.member(), Other: self})
			}
			for _, other := range part.stillApart(part.apart) {
				stated = append(stated, model.StatedDecision{Type: model.Split, Member: part.member(), Other: other.member()})
			}
		}
		for _, d := range []*model.Decision{b.approved, b.link, b.muted} {
			if d != nil {
				stated = append(stated, model.StatedDecision{Type: d.Type, Member: self, Until: d.Until, Tracker: d.Tracker, Issue: d.Issue})
			}
		}
	}
	return stated
}

// stillApart returns those of some parts that have not been merged with this one.
func (p *part) stillApart(others []*part) []*part {
	return slices.DeleteFunc(slices.Clone(others), func(other *part) bool { return other.root() == p.root() })
}
