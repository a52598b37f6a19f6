package identity

import (
	"cmp"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// joinNoReason joins a test that gave no reason to that test's known cause, by adding to joined.
// Of several causes it picks a pinned one, else the commonest.
func joinNoReason(h *history.History, pins *pins, anchorOf, joined map[string]string) {
	blank, causes := map[string]*history.Signature{}, map[string][]*history.Signature{}
	for id, s := range h.Signatures {
		if s.Signature.NoReason && s.Signature.Kind == fingerprint.KindTest && s.Signature.Rule == "" && s.Example.Subject != "" {
			if other := blank[s.Example.Subject]; other == nil || id < other.Signature.ID {
				blank[s.Example.Subject] = s
			}
		}
	}
	for _, s := range h.Signatures {
		if len(blank) > 0 && !s.Signature.NoReason && s.Signature.Rule == "" && blank[s.Example.Subject] != nil &&
			!slices.ContainsFunc(s.Hits, func(hit *history.Hit) bool { return hit.Subject != s.Example.Subject }) {
			causes[s.Example.Subject] = append(causes[s.Example.Subject], s)
		}
	}
	for test, all := range causes {
		pinned := func(s *history.Signature) bool { return pins.bySignature[s.Signature.ID] != nil }
		best := slices.MinFunc(all, func(a, b *history.Signature) int {
			return cmp.Or(order.FirstIf(pinned(a), pinned(b)), cmp.Compare(len(b.Hits), len(a.Hits)), cmp.Compare(a.Signature.ID, b.Signature.ID))
		})
		from, to := blank[test].Signature.ID, best.Signature.ID
		if pinned(blank[test]) {
			from, to = to, from
		}
		// A signature that is pinned, or that has joined another, stays where it is.
		if anchorOf[from] == from {
			joined[from] = cmp.Or(anchorOf[to], to)
		}
	}
}
