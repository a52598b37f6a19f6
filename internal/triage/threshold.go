package triage

import (
	"cmp"
	"fmt"
	"slices"
)

// weigh works out a bug's impact: its independent runs, with those of pull
// requests and of the last day counting more, as they hold people up now.
func (p *Plan) weigh(b *bug) {
	if len(b.hits) == 0 {
		return
	}
	b.independent = independent(b.hits)
	recent := independent(hitsFrom(b.hits, p.in.Now.Add(-day)))
	b.impact = float64(b.independent) + float64(changes(b.hits))/2 + float64(recent)
}

// independent counts each run of a branch, and all runs of one pull request once.
func independent(hits []*hit) int {
	changes, inChanges := countChanges(hits)
	return len(hits) - inChanges + changes
}

// changes counts the pull requests hit.
func changes(hits []*hit) int {
	n, _ := countChanges(hits)
	return n
}

func countChanges(hits []*hit) (changes, runs int) {
	const usual = 64 // so that most lists stay on the stack
	seen := make([]int, 0, usual)
	for _, h := range hits {
		if h.run.change != 0 {
			seen = append(seen, h.run.change)
		}
	}
	slices.Sort(seen)
	return len(slices.Compact(seen)), len(seen)
}

// A gate is what a bug must reach to be filed.
type gate struct {
	threshold int
	minRate   float64
}

// crosses reports whether the bug is common enough to file, and gives the
// numbers. Where jobs have gates of their own, a hit counts towards its job's
// gate and all stricter ones.
func (p *Plan) crosses(b *bug) (bool, string) {
	base := gate{p.policy.Threshold, p.policy.MinRate}
	if r := p.routeOf(b); r != nil {
		base = gate{cmp.Or(r.Threshold, base.threshold), cmp.Or(r.MinRate, base.minRate)}
	}
	gateOf := map[string]gate{}
	var gates []gate
	for _, h := range b.hits {
		if _, ok := gateOf[h.run.Job]; !ok {
			gateOf[h.run.Job] = p.jobGate(h.run.Job, base)
			gates = append(gates, gateOf[h.run.Job])
		}
	}
	if len(gates) == 0 {
		gates = []gate{base}
	}
	slices.SortFunc(gates, func(a, b gate) int {
		return cmp.Or(cmp.Compare(a.threshold, b.threshold), cmp.Compare(a.minRate, b.minRate))
	})
	var why string
	for _, g := range slices.Compact(gates) {
		var ok bool
		ok, why = p.passes(g, without(b.hits, func(h *hit) bool {
			return gateOf[h.run.Job].threshold > g.threshold || gateOf[h.run.Job].minRate > g.minRate
		}))
		if ok {
			return true, why
		}
	}
	return false, why
}

func (p *Plan) passes(g gate, hits []*hit) (bool, string) {
	n := independent(hits)
	why := fmt.Sprintf("it hit %s%s, and the threshold is %d", count(n, "independent run"), p.inWindow(), g.threshold)
	if n < len(hits) {
		why += fmt.Sprintf(" (%s in all, but those of one pull request count once)", count(len(hits), "run"))
	}
	if n < g.threshold || g.minRate == 0 {
		return n >= g.threshold, why
	}
	share, runs, ok := p.rate(hits)
	if !ok {
		return true, why + "; search results give no rate to hold against the minimum"
	}
	return share >= g.minRate, fmt.Sprintf("%s; that is %s of %s, and the minimum is %s", why, percent(share), count(runs, "run"), percent(g.minRate))
}
