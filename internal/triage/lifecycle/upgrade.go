package lifecycle

import (
	"slices"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// sinceUpgrade leaves out the runs that an earlier version had judged, whatever bug it saw in them.
func (b *Bug) sinceUpgrade(hits history.Hits) history.Hits {
	for _, p := range b.Pinned {
		if len(p.Carry.Known) > 0 {
			hits = hits.Without(func(h *history.Hit) bool {
				_, known := slices.BinarySearch(p.Carry.Known, h.Run.Hash)
				return known
			})
		}
	}
	return hits
}

// onlyOutdated reports whether the bug is known only from logs that an earlier version read, and this one could not.
func (b *Bug) onlyOutdated() bool {
	return !slices.ContainsFunc(b.InWindow, func(h *history.Hit) bool { return !h.Run.Outdated })
}

// renew gives a marker the current algorithm once its bug is carried over, and reports whether that changed it.
func (b *Bug) renew(m *model.Marker) bool {
	waits := func(p *identity.Pinned) bool { return p.ID == m.Bug && p.Carry.Stage != "" }
	if m.Algorithm == b.Algorithm() || slices.ContainsFunc(b.Pinned, waits) {
		return false
	}
	m.Algorithm = b.Algorithm()
	if b.Issue.Marker != nil && b.Issue.Marker.Bug == m.Bug {
		if reported := b.InWindow.Without(b.unreported(b.InWindow).Has); len(reported) > 0 {
			m.Reported = progress(reported)
		}
	}
	return true
}

// renewed reports whether a marker differs from an earlier algorithm's in more than its decisions.
func (b *Bug) renewed(now, old *model.Marker) bool {
	return old.Algorithm != b.Algorithm() && (now.Algorithm != old.Algorithm || !slices.Equal(now.Signatures, old.Signatures))
}

// renewReplaced renews the marker of a closed issue that no longer stands for its bug.
func (p *bugPlan) renewReplaced(issue *model.Tracked) {
	if issue.Marker.Algorithm == p.bug.Algorithm() || issue.Unmarked || issue.Locked {
		return
	}
	m := p.bug.withDecisions(*issue.Marker)
	if m.Merged, m.Apart = issue.Marker.Merged, issue.Marker.Apart; p.bug.renewed(m, issue.Marker) {
		p.write(issue, model.Action{Type: model.Update, Marker: m, Reason: present.Clause(reason.NewAlgorithm)})
	}
}
