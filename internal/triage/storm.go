package triage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
)

// Two storm runs are the same storm when this share of one's bugs is in the other's storm.
const sameStorm = 0.25

// bugsByRun lists the bugs that weigh in each run of the window.
func (p *Plan) bugsByRun() map[*run][]*bug {
	in := map[*run][]*bug{}
	for _, b := range p.bugs {
		for _, h := range b.hits {
			in[h.run] = append(in[h.run], b)
		}
	}
	return in
}

// discountStorms gives each run with dozens of bugs one lead at most. The
// other bugs weigh nothing in that run, and keep their weight in all others.
func (p *Plan) discountStorms() {
	storms := p.bugsByRun()
	maps.DeleteFunc(storms, func(_ *run, bugs []*bug) bool { return len(bugs) < p.policy.StormSize })
	if len(storms) == 0 {
		return
	}
	runsOf := map[*bug][]*run{}
	for r, bugs := range storms {
		for _, b := range bugs {
			runsOf[b] = append(runsOf[b], r)
		}
	}
	// A failed set-up explains the rest, and a lead that has its issue stays the
	// lead. Neither outranks a bug that is in far more of the storm's runs.
	claim := func(b *bug) int {
		weight := 2
		if b.anchor.Example.Kind == fingerprint.KindBuild {
			weight += 3
		}
		if b.issue != nil || p.pendingCreate(b) != nil {
			weight += 2
		}
		return weight * len(runsOf[b])
	}
	claims := make(map[*bug]int, len(runsOf))
	for b := range runsOf {
		claims[b] = claim(b)
	}
	leads := map[*run]*bug{}
	for _, lead := range slices.SortedFunc(maps.Keys(runsOf), func(a, b *bug) int {
		return cmp.Or(cmp.Compare(claims[b], claims[a]), cmp.Compare(len(b.hits), len(a.hits)), byID(a, b))
	}) {
		claimStorm(lead, storms, runsOf, leads)
	}
	for b := range runsOf {
		before := len(b.hits)
		b.hits = without(b.hits, func(h *hit) bool { return storms[h.run] != nil && leads[h.run] != b })
		b.stormy = before - len(b.hits)
		b.led = len(runsOf[b]) - b.stormy
	}
}

// claimStorm makes a bug the lead of its storm runs that have none. It also
// takes the runs that fail much like those, so that an outage that hits other
// tests each time does not get a second lead.
func claimStorm(lead *bug, storms map[*run][]*bug, runsOf map[*bug][]*run, leads map[*run]*bug) {
	members := map[*bug]bool{}
	for _, r := range runsOf[lead] {
		if leads[r] == nil {
			leads[r] = lead
			for _, b := range storms[r] {
				members[b] = true
			}
		}
	}
	common := map[*run]int{}
	for b := range members {
		for _, r := range runsOf[b] {
			common[r]++
		}
	}
	for r, n := range common {
		if leads[r] == nil && float64(n) >= sameStorm*float64(len(storms[r])) {
			leads[r] = lead
		}
	}
}
