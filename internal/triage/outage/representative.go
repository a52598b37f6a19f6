package outage

import (
	"cmp"
	"slices"
	"sync"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A claim is a bug's hits in one storm, with how well it would stand for that storm.
type claim struct {
	bug    *bug
	hits   history.Hits
	filed  bool
	weight float64
}

// A stormOf returns the storm that explains a hit of a burst, if any, and whether the run was a storm by its size.
type stormOf func(*burst, *history.Hit) (s *storm, huge bool)

// settleStorms returns the storms of two bugs or more, each with its representative.
func (p *search) settleStorms(bursts []burst, of stormOf) []*Outage {
	var storms []*storm
	for len(bursts) > 0 {
		n := 1
		for n < len(bursts) && bursts[n].bug == bursts[0].bug {
			n++
		}
		for _, s := range p.claimStorms(bursts[:n], of) {
			if len(s.claims) == 2 {
				storms = append(storms, s)
			}
		}
		bursts = bursts[n:]
	}
	slices.SortFunc(storms, compareStorms)
	outages := make([]*Outage, len(storms))
	for i, s := range storms {
		// A bug that was filed for the storm stays its representative, or each change would be one more issue.
		best := slices.MinFunc(s.claims, func(a, b claim) int {
			return cmp.Or(order.FirstIf(a.filed, b.filed), cmp.Compare(b.weight, a.weight),
				cmp.Compare(b.bug.CauseRank(), a.bug.CauseRank()), byID(a.bug, b.bug))
		})
		o := &Outage{Representative: best.bug.Bug, Start: s.began}
		for _, c := range s.claims {
			o.Members = append(o.Members, Suspect{c.bug.Bug, c.hits})
		}
		o.Size, outages[i] = sync.OnceValue(o.measure), o
	}
	return outages
}

// claimStorms enters a bug's claim in each storm that caught some of its bursts, and returns those storms.
func (p *search) claimStorms(bursts []burst, of stormOf) (storms []*storm) {
	type share struct {
		storm        *storm
		hits, inHuge history.Hits
	}
	var caught []share
	var outside history.Hits
	b, all := bursts[0].bug, 0
	for i := range bursts {
		for j, h := range bursts[i].hits {
			all++
			s, huge := of(&bursts[i], h)
			if s == nil {
				outside = append(outside, h)
				continue
			}
			at := slices.IndexFunc(caught, func(c share) bool { return c.storm == s })
			if at < 0 {
				at, caught = len(caught), append(caught, share{storm: s, hits: make(history.Hits, 0, len(bursts[i].hits)-j)})
			}
			if caught[at].hits = append(caught[at].hits, h); huge {
				caught[at].inHuge = append(caught[at].inHuge, h)
			}
		}
	}
	// A bug that occurs on other days too is one of its own, unless a run was a storm by its size.
	own := len(outside) > 1 && outside[len(outside)-1].Run.Started.Sub(outside[0].Run.Started) >= episode
	for _, c := range caught {
		// One that was filed for the storm stands for it all the same, or the storm would get a second issue.
		filed := p.filedFor(b, c.hits, outside)
		if own && !filed {
			c.hits = c.inHuge
		}
		if len(c.hits) == 0 {
			continue
		}
		// A flake that merely was in the storm's runs has many others, and says least about it.
		n := float64(c.hits.Independent())
		weight := n * n / (n + float64(all-len(c.hits)))
		if b.Anchor.Example.Kind == fingerprint.KindBuild && n >= float64(p.policy.Threshold) {
			weight *= 4 // A failed set-up explains the rest.
		}
		// A storm that comes back keeps its issue. One filed since is for other runs, and must not shift the representative.
		if b.Issue != nil && b.Issue.Created.Before(c.hits[len(c.hits)-1].Run.Started) {
			weight *= 1.5
		}
		c.storm.claims = append(c.storm.claims, claim{b, c.hits, filed, weight})
		storms = append(storms, c.storm)
	}
	return storms
}

// filedFor reports whether the bug was filed for these hits: they were most of its runs then, and its other ones were too few.
func (p *search) filedFor(b *bug, hits, outside history.Hits) bool {
	var marker *model.Marker
	if b.PendingCreate != nil {
		marker = b.PendingCreate.Marker
	} else if len(b.Own) > 0 {
		marker = b.Own[len(b.Own)-1].Marker
	}
	if marker == nil {
		// Someone tied it to an issue of their own, and it occurs in this storm alone.
		return b.Issue != nil && len(hits) >= len(b.All.From(p.From))
	}
	later := func(h *history.Hit) bool { return !slices.Contains(marker.Reported.Runs, h.Run.Hash) }
	return 2*len(hits.Without(later)) > len(marker.Reported.Runs) && outside.Without(later).Independent() < p.policy.Threshold
}
