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

// A stormOf returns the storm that explains a hit of a flare, if any, and whether the run was a storm by its size.
type stormOf func(*flare, *hit) (s *storm, huge bool)

// settleStorms picks each storm's lead, and takes the storm's runs from its other bugs.
func (p *Plan) settleStorms(flares []flare, of stormOf) {
	var storms []*storm
	for len(flares) > 0 {
		n := 1
		for n < len(flares) && flares[n].bug == flares[0].bug {
			n++
		}
		for _, s := range p.claimStorms(flares[:n], of) {
			if len(s.claims) == 2 {
				storms = append(storms, s)
			}
		}
		flares = flares[n:]
	}
	slices.SortFunc(storms, compareStorms)
	for _, s := range storms {
		// A bug that was filed for the storm stays its lead, or each change of lead would be one more issue.
		s.lead = slices.MinFunc(s.claims, func(a, b claim) int {
			if c := cmp.Or(firstIf(a.filed, b.filed), cmp.Compare(b.weight, a.weight)); c != 0 {
				return c
			}
			return cmp.Or(cmp.Compare(explains(b.bug), explains(a.bug)), byID(a.bug, b.bug))
		}).bug
		for _, c := range s.claims {
			b, hits := c.bug, hitsFrom(c.hits, p.from)
			if len(hits) == 0 {
				continue
			}
			if b.leads == nil && b.stormy == 0 {
				b.calm = b.hits
			}
			if b.calm = except(b.calm, hits); b == s.lead {
				b.leads = s
			} else {
				b.hits, b.stormy, b.caughtIn = except(b.hits, hits), b.stormy+len(hits), s
			}
		}
	}
}

// claimStorms enters a bug's claim in each storm that caught some of its flares, and returns those storms.
func (p *Plan) claimStorms(flares []flare, of stormOf) (storms []*storm) {
	type share struct {
		storm        *storm
		hits, inHuge []*hit
	}
	var caught []share
	var calm []*hit
	b, all := flares[0].bug, 0
	for i := range flares {
		for j, h := range flares[i].hits {
			all++
			s, huge := of(&flares[i], h)
			if s == nil {
				calm = append(calm, h)
				continue
			}
			at := slices.IndexFunc(caught, func(c share) bool { return c.storm == s })
			if at < 0 {
				at, caught = len(caught), append(caught, share{storm: s, hits: make([]*hit, 0, len(flares[i].hits)-j)})
			}
			if caught[at].hits = append(caught[at].hits, h); huge {
				caught[at].inHuge = append(caught[at].inHuge, h)
			}
		}
	}
	// A bug that strikes on other days too is one of its own, unless a run was a storm by its size.
	own := len(calm) > 1 && calm[len(calm)-1].run.Started.Sub(calm[0].run.Started) >= spell
	for _, c := range caught {
		// One that was filed for the storm stands for it all the same, or the storm would get a second issue.
		filed := p.filedFor(b, c.hits, calm)
		if own && !filed {
			c.hits = c.inHuge
		}
		if len(c.hits) == 0 {
			continue
		}
		// A flake that merely was in the storm's runs has many others, and says least about it.
		n := float64(independent(c.hits))
		weight := n * n / (n + float64(all-len(c.hits)))
		if b.anchor.Example.Kind == fingerprint.KindBuild && n >= float64(p.policy.Threshold) {
			weight *= 4 // A failed set-up explains the rest.
		}
		// A storm that comes back keeps its issue. One filed since is for other runs, and must not shift the lead.
		if b.issue != nil && b.issue.Created.Before(c.hits[len(c.hits)-1].run.Started) {
			weight *= 1.5
		}
		c.storm.claims = append(c.storm.claims, claim{b, c.hits, filed, weight})
		storms = append(storms, c.storm)
	}
	return storms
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

// filedFor reports whether the bug was filed for these hits: they were most of its runs then, and its calm ones were too few.
func (p *Plan) filedFor(b *bug, hits, calm []*hit) bool {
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
	later := func(h *hit) bool { return !slices.Contains(marker.Reported.Runs, h.run.hash) }
	return 2*len(without(hits, later)) > len(marker.Reported.Runs) && independent(without(calm, later)) < p.policy.Threshold
}
