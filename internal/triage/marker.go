package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// A marker must stay small. Signatures beyond these find their bug again by likeness.
const (
	markerSignatures = 40
	markerMembers    = 20
	memberSignatures = 8
)

// newMarker returns the marker for an issue that is about to be filed.
func (p *Plan) newMarker(b *bug, follows *model.Tracked) *model.Marker {
	m := model.Marker{Member: model.Member{Bug: b.id}, Reported: progress(b.seen), Shown: digest("", "")}
	if follows != nil {
		m.Follows = follows.ID
	}
	return withDecisions(b, m)
}

// withDecisions returns the marker with the bug's signatures, and what people decided of it, brought up to date.
func withDecisions(b *bug, old model.Marker) *model.Marker {
	m := old
	m.Merged, m.Apart, m.Muted, m.MutedUntil = nil, nil, b.muted != nil, time.Time{}
	if b.muted != nil && !b.muted.Until.IsZero() {
		m.MutedUntil = b.muted.Until.Truncate(time.Second).UTC()
	}
	if len(b.parts) == 0 {
		m.Member = keepOrder(b.member(), nil, markerSignatures)
	}
	add := func(to []model.Member, p *part, before []model.Member) []model.Member {
		if len(to) == markerMembers || len(p.Signatures) == 0 {
			return to
		}
		return append(to, keepOrder(p.member(), before, memberSignatures))
	}
	for _, part := range b.parts {
		if part.Bug.Bug == m.Bug {
			m.Member = keepOrder(part.member(), []model.Member{old.Member}, markerSignatures)
		} else if !part.byTracker {
			m.Merged = add(m.Merged, part, old.Merged)
		}
		for _, other := range part.stillApart(slices.Concat(part.apart, part.origins)) {
			m.Apart = add(m.Apart, other, old.Apart)
		}
	}
	byBug := func(a, b model.Member) int { return cmp.Compare(a.Bug, b.Bug) }
	slices.SortFunc(m.Merged, byBug)
	slices.SortFunc(m.Apart, byBug)
	return &m
}

// keepOrder lists a member's signatures as an earlier marker did, and the new
// ones after them, so that the order in which a database holds them causes no edit.
func keepOrder(m model.Member, before []model.Member, limit int) model.Member {
	kept := model.Member{Bug: m.Bug}
	var earlier []string
	if at := slices.IndexFunc(before, func(o model.Member) bool { return o.Bug == m.Bug }); at >= 0 {
		earlier = before[at].Signatures
	}
	for _, s := range slices.Concat(earlier, m.Signatures) {
		if len(kept.Signatures) < limit && !slices.Contains(kept.Signatures, s) && slices.Contains(m.Signatures, s) {
			kept.Signatures = append(kept.Signatures, s)
		}
	}
	if len(kept.Signatures) == 0 {
		kept.Signatures = earlier
	}
	return kept
}

// sameDecisions reports whether two markers record the same mutes, merges and splits.
// A mute that has run out is not worth an edit.
func sameDecisions(a, b *model.Marker, now time.Time) bool {
	muted := func(m *model.Marker) bool { return m.Muted && (m.MutedUntil.IsZero() || m.MutedUntil.After(now)) }
	sameBug := func(x, y model.Member) bool { return x.Bug == y.Bug }
	return muted(a) == muted(b) && (!muted(a) || a.MutedUntil.Equal(b.MutedUntil)) &&
		slices.EqualFunc(a.Merged, b.Merged, sameBug) && slices.EqualFunc(a.Apart, b.Apart, sameBug)
}
