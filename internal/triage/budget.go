package triage

import (
	"fmt"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
)

// spending counts issues against the caps, in all and for each route.
type spending struct {
	all     int
	byRoute map[*route]int
}

func (s *spending) add(r *route) {
	if s.byRoute == nil {
		s.byRoute = map[*route]int{}
	}
	s.all++
	s.byRoute[r]++
}

// budget files what the caps allow, the highest impact first. The rest waits in view.
func (p *Plan) budget(wanted []filing) {
	if len(wanted) == 0 {
		return
	}
	open, fresh := p.spent()
	// What a person asked for goes first, and no cap holds it back.
	slices.SortStableFunc(wanted, func(a, b filing) int { return firstIf(a.bug.approved != nil, b.bug.approved != nil) })
	for _, f := range wanted {
		b, r := f.bug, p.routeOf(f.bug)
		a := model.Action{Type: model.Create, Bug: b.id, Reason: f.why, Tracker: p.trackerOf(r)}
		if f.follows != nil {
			a.Tracker = f.follows.Tracker
		}
		held := p.in.Blocked[a.Tracker]
		if p.in.Resting[a.Slot()] {
			held = "the tracker refused it: " + p.attempts[a.Slot()].Error
		}
		if b.approved == nil && held == "" {
			held = p.capped(r, &open, &fresh)
			p.nextCycleFiles = p.nextCycleFiles || held != "" && p.capped(r, &open, &spending{}) == ""
		}
		if held != "" {
			b.set(Held, "%s; but %s", f.why, held)
			continue
		}
		open.add(r)
		fresh.add(r)
		b.set(Due, "%s", f.why)
		a.Placement, _ = p.place(b)
		a.Marker = p.newMarker(b, f.follows)
		p.add(b, a)
	}
}

// spent counts our open issues, those that may exist unseen included, and this cycle's creates.
func (p *Plan) spent() (open, fresh spending) {
	for _, b := range p.bugs {
		pending := p.pendingCreate(b)
		if b.issue != nil && b.issue.Marker != nil && isOpen(b.issue) || pending != nil && pending.Status == model.Unanswered {
			open.add(p.routeOf(b))
		}
	}
	for _, id := range p.in.Tried {
		if b := p.byID[id]; b != nil {
			fresh.add(p.routeOf(b))
		}
	}
	return open, fresh
}

// capped names the cap that one more issue would break, if any.
func (p *Plan) capped(r *route, open, fresh *spending) string {
	switch {
	case open.all >= p.policy.MaxOpen:
		return fmt.Sprintf("max_open (%d) is reached", p.policy.MaxOpen)
	case r != nil && r.MaxOpen > 0 && open.byRoute[r] >= r.MaxOpen:
		return fmt.Sprintf("max_open (%d) of route %s is reached", r.MaxOpen, r.Name)
	case fresh.all >= p.policy.MaxNewPerCycle:
		return fmt.Sprintf("max_new_per_cycle (%d) is reached", p.policy.MaxNewPerCycle)
	case r != nil && r.MaxNewPerCycle > 0 && fresh.byRoute[r] >= r.MaxNewPerCycle:
		return fmt.Sprintf("max_new_per_cycle (%d) of route %s is reached", r.MaxNewPerCycle, r.Name)
	}
	return ""
}
