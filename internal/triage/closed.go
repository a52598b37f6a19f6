package triage

import (
	"fmt"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
)

// tendClosed respects a close, unless runs that had the fix prove it wrong.
func (p *Plan) tendClosed(b *bug) *filing {
	issue := b.issue
	ours := issue.Marker != nil
	planned := len(p.Actions)
	var f *filing
	switch {
	case ours && p.explain(b, issue, model.Close):
		b.set(Closed, "its issue %s was closed on %s", issue.Key, date(issue.ClosedAt))
	case ours && wronglyJoined(issue, b.parts[0]):
		b.set(Closed, "its issue %s was closed for a decision that has been undone", issue.Key)
		p.write(b, issue, model.Action{Type: model.Reopen, Note: p.partedNote(b), Reason: b.reason})
	case issue.Reason == model.NotPlanned:
		b.set(Closed, "its issue %s was closed as not planned, so dejabug stays silent", issue.Key)
	case issue.Reason == model.Duplicate:
		b.set(Closed, "its issue %s was closed as a duplicate, but no original could be found; link the bug to it", issue.Key)
	default:
		b.set(Closed, "its issue %s was closed as fixed on %s", issue.Key, date(issue.ClosedAt))
		if b.muted == nil {
			f = p.watchFix(b)
		}
	}
	if ours && f == nil && len(p.Actions) == planned && !issue.Locked {
		p.update(b, issue)
	}
	return f
}

// watchFix looks at the runs that started after an issue was closed as fixed.
func (p *Plan) watchFix(b *bug) *filing {
	issue := b.issue
	after := without(b.hits, func(h *hit) bool { return !h.run.Started.After(issue.ClosedAt.Add(p.policy.ReopenGrace)) })
	writable := issue.Marker != nil && !issue.Locked && p.in.Now.Sub(issue.ClosedAt) <= p.policy.ReopenWithin
	if len(after) == 0 {
		if writable {
			p.confirmFix(b)
		}
		return nil
	}
	hasFix := p.fixedIn(b)
	back := b.news(without(after, func(h *hit) bool { return !hasFix(h.run) }), issue)
	if len(back) == 0 {
		if writable {
			p.suggestBackport(b, without(after, func(h *hit) bool { return hasFix(h.run) }))
		}
		return nil
	}
	why := fmt.Sprintf("it hit %s that started after %s was closed on %s", count(len(back), "run"), issue.Key, date(issue.ClosedAt))
	b.reason = why
	switch {
	case !p.policy.Reopen:
		b.reason += "; reopening is switched off"
	case !writable:
		if quiet, _ := p.quiet(b, issue.ClosedAt); quiet && p.policy.Close {
			return nil
		}
		return &filing{b, why + ", which " + p.pastReopening(issue), issue}
	default:
		note := p.reopenNote(b, back)
		if p.did(model.Reopen, issue, note) || p.write(b, issue, model.Action{Type: model.Reopen, Note: note, Reason: why}) {
			return nil
		}
	}
	if writable {
		p.comment(b, issue, p.backNote(b, back), why)
	}
	return nil
}

func (p *Plan) pastReopening(issue *model.Tracked) string {
	switch {
	case issue.Marker == nil:
		return "a person wrote"
	case issue.Locked:
		return "is locked"
	}
	return "is more than " + span(p.policy.ReopenWithin) + " ago"
}

// fixedIn returns a test for whether a run that started after the close had the fix.
func (p *Plan) fixedIn(b *bug) func(*run) bool {
	issue := b.issue
	branches, old := map[string]bool{}, map[string]bool{}
	if issue.FixCommit != "" {
		for _, r := range p.in.History.runs {
			if r.Change != "" || r.Commit == "" {
				continue
			}
			if r.Commit == issue.FixCommit {
				branches[r.Branch] = true
			} else if !branches[r.Branch] && r.Started.Before(issue.ClosedAt) {
				// Someone may run such a commit again after the fix.
				old[r.Commit] = true
			}
		}
	}
	if len(branches) == 0 {
		for _, h := range b.all {
			if !h.run.Started.After(issue.ClosedAt) {
				branches[h.run.Branch] = true
			}
		}
	}
	return func(r *run) bool {
		return !old[r.Commit] && (len(branches) == 0 || r.Branch == "" || branches[""] || branches[r.Branch])
	}
}

// suggestBackport names, once each, the branches that fail without the fix.
func (p *Plan) suggestBackport(b *bug, hits []*hit) {
	// A branch that had the bug before the close, and is only running old commits again, needs none.
	hasFix := p.fixedIn(b)
	var branches []string
	for _, h := range hits {
		if !hasFix(&run{Run: model.Run{Branch: h.run.Branch}}) {
			branches = append(branches, h.run.Branch)
		}
	}
	slices.Sort(branches)
	for _, branch := range slices.Compact(branches) {
		on := without(hits, func(h *hit) bool { return h.run.Branch != branch })
		b.reason += fmt.Sprintf("; it still fails on %s, which may need a backport", branch)
		if p.comment(b, b.issue, p.backportNote(b, branch, on), "it fails on "+branch+", which is not known to have the fix") {
			return
		}
	}
}

// confirmFix tells the person who closed the issue, once, that the fix held.
func (p *Plan) confirmFix(b *bug) {
	quiet, why := p.quiet(b, b.issue.ClosedAt)
	if !quiet {
		return
	}
	b.reason += "; " + why
	if !lastReceiptIs(b.issue, quietKey, heldKey) {
		p.comment(b, b.issue, p.heldNote(b, why), "the fix held: "+why)
	}
}
