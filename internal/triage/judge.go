package triage

import (
	"fmt"
	"slices"
	"time"
)

// judge decides whether a bug with no issue should get one.
func (p *Plan) judge(b *bug) *filing {
	if b.link != nil && slices.Contains(p.policy.Trackers, b.link.Tracker) {
		b.set(Gone, "it is linked to issue %s in %s, which could not be read", b.link.Issue, b.link.Tracker)
		return nil
	}
	if b.approved != nil && len(b.all) > 0 {
		return &filing{bug: b, why: "filing it was asked for by " + b.approved.Author}
	}
	ok, why := false, ""
	if b.independent >= p.leastThreshold {
		ok, why = p.crosses(b)
	}
	if !ok {
		// Most bugs end here, so their reasons are worded only when someone asks: see whyNot.
		switch {
		case b.noise != "":
			b.state = Noise
		case len(b.seen) == 0:
			b.state = Quiet
		case b.head != nil:
			b.state = Folded
		default:
			b.state = Below
		}
		return nil
	}
	why += notCounted(b)
	if quiet, silent := p.quiet(b, time.Time{}); quiet && p.policy.Close {
		b.set(Quiet, "%s; but it seems to be gone: %s", why, silent)
		return nil
	}
	if last := b.hits[len(b.hits)-1].run; b.stormy > 0 && b.caughtIn.began.Sub(last.Started) >= max(p.policy.CloseAfter, day) {
		b.set(Quiet, "%s; but since %s it has struck only in storms", why, date(last.Started))
		return nil
	}
	why += "; " + p.control(b)
	if b.leads != nil {
		why += "; it stands for " + b.leads.describe()
	}
	if p.policy.Approval {
		b.set(Waiting, "%s; new issues wait for approval", why)
		return nil
	}
	return &filing{bug: b, why: why}
}

// whyNot says why a bug does not cross the threshold.
func (p *Plan) whyNot(b *bug) string {
	switch {
	case b.state == Noise:
		return b.noise
	case len(b.all) == 0:
		return "no run on record has it"
	case b.state == Quiet:
		return fmt.Sprintf("it hit no run in the last %s; its last hit was on %s", span(p.policy.Window), date(b.all[len(b.all)-1].run.Started))
	}
	_, why := p.crosses(b)
	if b.state != Folded {
		return why + notCounted(b)
	}
	head := "bug " + b.head.id
	if b.head.issue != nil {
		head += " (" + b.head.issue.Key + ")"
	}
	if b.shared == 0 {
		return fmt.Sprintf("%s was part of %s, and %s stands for that storm; outside storms, %s",
			shareOfRuns(b.stormy, len(b.seen)), b.caughtIn.describe(), head, why)
	}
	return fmt.Sprintf("it comes with %s in %d of its %s, so the two share one issue; apart from those, %s%s",
		head, b.shared, count(b.shared+len(b.hits), "run"), why, notCounted(b))
}

func shareOfRuns(n, all int) string {
	if all == 1 {
		return "in its only run it"
	}
	return fmt.Sprintf("in %d of its %d runs it", n, all)
}

// notCounted tells of the hits that weigh nothing, as a further clause.
func notCounted(b *bug) string {
	why := ""
	if b.stormy > 0 {
		why = fmt.Sprintf("; not counted: %s in storms, the last of which bug %s stands for", count(b.stormy, "run"), b.caughtIn.lead.id)
	}
	if noisy := len(b.seen) - len(b.hits) - b.stormy - b.shared; noisy > 0 {
		why += fmt.Sprintf("; not counted: %s in which it is a line that passing runs print too", count(noisy, "run"))
	}
	return why
}
