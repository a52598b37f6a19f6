package triage

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
)

// Two bugs share an issue while each is in this share of the other's runs.
const foldShare = 0.8

// fold puts each bug that nearly always comes with a better one under that
// one. It then weighs only in the runs that its head is not in. Bugs meet only
// through their runs, which after discountStorms hold few each.
func (p *Plan) fold() {
	in := map[*run][]*bug{}
	var order []*bug
	for _, b := range p.bugs {
		if len(b.hits) > 1 {
			order = append(order, b)
			for _, h := range b.hits {
				in[h.run] = append(in[h.run], b)
			}
		}
	}
	taken := make(map[*bug]bool, len(order))
	for _, b := range order {
		taken[b] = b.issue != nil || p.pendingCreate(b) != nil
	}
	slices.SortFunc(order, func(a, b *bug) int {
		return cmp.Or(firstIf(taken[a], taken[b]), cmp.Compare(explains(b), explains(a)),
			cmp.Compare(len(b.hits), len(a.hits)), byID(a, b))
	})
	// A folded bug still takes others in, so that filing one bug never sets another free.
	whole := make(map[*bug][]*hit, len(order))
	for _, b := range order {
		whole[b] = b.hits
	}
	placed := make(map[*bug]bool, len(order))
	shared := map[*bug]int{}
	for _, head := range order {
		placed[head] = true
		clear(shared)
		for _, h := range whole[head] {
			for _, b := range in[h.run] {
				if !placed[b] && !taken[b] {
					shared[b]++
				}
			}
		}
		for b, n := range shared {
			if float64(n) < foldShare*float64(max(len(whole[b]), len(whole[head]))) {
				continue
			}
			if b.head == nil {
				b.head = cmp.Or(head.head, head)
				b.head.folded = append(b.head.folded, b)
			}
			b.hits = without(b.hits, func(h *hit) bool { return slices.Contains(in[h.run], head) })
			b.shared = len(whole[b]) - len(b.hits)
		}
	}
	// A bug that is mostly a storm's is told of in the issue of the storm's lead.
	for _, b := range p.bugs {
		if b.head == nil && b.issue == nil && b.stormy > len(b.hits) {
			b.head = b.caughtIn.lead
			b.head.folded = append(b.head.folded, b)
		}
	}
}

// explains ranks bugs by how well they would explain the others in their runs.
func explains(b *bug) int {
	rank := 0
	switch b.anchor.Example.Kind {
	case fingerprint.KindBuild:
		rank = 8
	case fingerprint.KindCrash:
		rank = 6
	case fingerprint.KindTest:
		rank = 4
	case fingerprint.KindEvent:
		rank = 2
	case fingerprint.KindError:
	}
	if !b.anchor.Signature.Vague {
		rank++
	}
	return rank
}
