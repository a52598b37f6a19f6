package triage

import "time"

// PutOffUntil returns when work that max_new_per_cycle or comment_every put off
// may next be done, or zero if there is none. It is always after the plan's clock.
func (p *Plan) PutOffUntil() time.Time {
	if p.nextCycleFiles {
		return p.in.Now.Add(time.Nanosecond)
	}
	var first time.Time
	for _, b := range p.bugs {
		if b.state != Filed || b.issue.Marker == nil {
			continue
		}
		told := announcements(b.issue)
		if len(told) == 0 {
			continue
		}
		next := told[len(told)-1].At.Add(p.policy.CommentEvery)
		if next.After(p.in.Now) && (first.IsZero() || next.Before(first)) && len(b.news(b.hits, b.issue)) > 0 {
			first = next
		}
	}
	return first
}
