package triage

import (
	"fmt"
	"slices"
	"time"
)

// judge decides whether a bug with no issue should get one.
func (p *Plan) judge(b *bug) *filing {
	if b.link != nil && slices.Contains(p.policy.Trackers, b.link.Tracker) {
		b.set(Gone, "%s linked it to issue %s in %s, which could not be read", b.link.Author, b.link.Issue, b.link.Tracker)
		return nil
	}
	if b.approved != nil && len(b.all) > 0 {
		return &filing{bug: b, why: b.approved.Author + " asked for it to be filed"}
	}
	if len(b.seen) == 0 && b.noise == "" {
		b.set(Quiet, "it hit no run in the last %s", span(p.policy.Window))
		return nil
	}
	ok, why := p.crosses(b)
	if b.stormy > 0 {
		why += fmt.Sprintf("; not counted: %s in which %d or more bugs struck at once", count(b.stormy, "run"), p.policy.StormSize)
	}
	switch {
	case b.noise != "":
		b.set(Noise, "%s", b.noise)
		return nil
	case !ok && b.head != nil:
		b.set(Folded, "it comes with bug %s in %d of its %s, so the two share an issue; apart from those, %s",
			b.head.id, b.shared, count(b.shared+len(b.hits), "run"), why)
		return nil
	case !ok:
		b.set(Below, "%s", why)
		return nil
	}
	if quiet, silent := p.quiet(b, time.Time{}); quiet && p.policy.Close {
		b.set(Quiet, "%s, but it seems to be gone: %s", why, silent)
		return nil
	}
	why += "; " + p.control(b)
	if p.policy.Approval {
		b.set(Waiting, "%s; new issues wait for approval", why)
		return nil
	}
	return &filing{bug: b, why: why}
}
