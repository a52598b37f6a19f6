package triage

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// A claim is a bug's hits in one storm, with how well it would stand for that storm.
type claim struct {
	bug    *bug
	hits   []*hit
	filed  bool
	weight float64
}

// settleStorms picks each storm's lead, and takes the storm's runs from its other bugs.
func (p *Plan) settleStorms(runs []*struck) {
	var storms []*storm
	var bugs []*bug
	for _, r := range runs {
		if r.storm = r.storm.root(); r.storm == nil {
			continue
		}
		if r.storm.runs = append(r.storm.runs, r); len(r.storm.runs) == 1 {
			storms = append(storms, r.storm)
		}
		for _, b := range r.caught {
			if b.caught = append(b.caught, r); len(b.caught) == 1 {
				bugs = append(bugs, b)
			}
		}
	}
	for _, b := range bugs {
		p.claimStorms(b)
	}
	for _, s := range storms {
		if len(s.claims) < 2 {
			continue
		}
		// A bug that was filed for the storm stays its lead, or each change of lead would be one more issue.
		s.lead = slices.MinFunc(s.claims, func(a, b claim) int {
			if c := cmp.Or(firstIf(a.filed, b.filed), cmp.Compare(b.weight, a.weight)); c != 0 {
				return c
			}
			return cmp.Or(cmp.Compare(explains(b.bug), explains(a.bug)), byID(a.bug, b.bug))
		}).bug
		for _, c := range s.claims {
			switch b, hits := c.bug, hitsFrom(c.hits, p.from); {
			case len(hits) == 0:
			case b == s.lead:
				b.leads = s
			default:
				b.hits, b.stormy, b.caughtIn = except(b.hits, hits), b.stormy+len(hits), s
			}
		}
	}
}

// claimStorms enters the bug's claim in each storm that caught it.
func (p *Plan) claimStorms(b *bug) {
	var calm []*hit
	caught := make([]*hit, 0, len(b.caught))
	for _, h := range hitsFrom(b.all, p.from.Add(-day)) {
		if len(caught) < len(b.caught) && b.caught[len(caught)].run == h.run {
			caught = append(caught, h)
		} else {
			calm = append(calm, h)
		}
	}
	// A bug that strikes on other days too is one of its own, unless a run was a storm by its size.
	own := len(calm) > 1 && calm[len(calm)-1].run.Started.Sub(calm[0].run.Started) >= spell
	var storms []*storm
	for i, r := range b.caught {
		if own && !r.huge {
			continue
		}
		s := r.storm
		if !slices.Contains(storms, s) {
			storms, s.claims = append(storms, s), append(s.claims, claim{bug: b})
		}
		c := &s.claims[len(s.claims)-1]
		c.hits = append(c.hits, caught[i])
	}
	for _, s := range storms {
		c := &s.claims[len(s.claims)-1]
		n := float64(independent(c.hits))
		// A flake that merely was in the storm's runs has many others, and says least about it.
		c.filed, c.weight = p.filedFor(b, c.hits), n*n/(n+float64(len(calm)))
		if b.anchor.Example.Kind == fingerprint.KindBuild && n >= float64(p.policy.Threshold) {
			c.weight *= 4 // A failed set-up explains the rest.
		}
		if b.issue != nil {
			c.weight *= 1.5
		}
	}
}

// except returns the hits that are not among some of them. Both are in time order.
func except(hits, some []*hit) []*hit {
	rest := make([]*hit, 0, max(0, len(hits)-len(some)))
	for _, h := range hits {
		if len(some) > 0 && some[0] == h {
			some = some[1:]
		} else {
			rest = append(rest, h)
		}
	}
	return rest
}

// filedFor reports whether most of the runs that the bug's issue was filed for are among these.
func (p *Plan) filedFor(b *bug, hits []*hit) bool {
	var marker *model.Marker
	if pending := p.pendingCreate(b); pending != nil {
		marker = pending.Marker
	} else if len(b.own) > 0 {
		marker = b.own[len(b.own)-1].Marker
	}
	if marker == nil {
		// Someone tied it to an issue of their own, and it strikes in this storm alone.
		return b.issue != nil && len(hits) >= len(b.seen)
	}
	others := without(hits, func(h *hit) bool { return slices.Contains(marker.Reported.Runs, h.run.hash) })
	return 2*(len(hits)-len(others)) > len(marker.Reported.Runs)
}
