package identity

import (
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// findAnchors sets each pinned bug's anchor, and returns those that other signatures may join.
func (r *Resolver) findAnchors(pins *pins, h *history.History) (anchors []fingerprint.Signature) {
	for _, p := range pins.list {
		r.findAnchor(p, pins, h)
		pins.applyRules(p, h)
	}
	for _, p := range pins.list {
		anchor := p.anchor.Signature
		if anchor.ID == "" {
			continue
		}
		pins.add(model.Member{Bug: p.ID, Signatures: []string{anchor.ID}})
		// What a person split off a rule's bug takes nothing else along.
		splitOff := anchor.Named() && slices.ContainsFunc(p.splitFrom, func(o *Pinned) bool { return o.anchor.Signature.Rule == anchor.Rule })
		if pins.bySignature[anchor.ID] == p && !splitOff && !isOfTest(h, anchor.ID) {
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}

// findAnchor takes the bug's first signature, unless its example now has another: the
// first one's runs are gone, or the algorithm or the rules have changed since it was pinned.
func (r *Resolver) findAnchor(p *Pinned, pins *pins, h *history.History) {
	var first *history.Signature
	if at := p.firstOnRecord(h); at >= 0 {
		first = h.Signatures[p.signatures[at]]
		p.anchor = first.Known
	}
	if p.example.Kind == "" {
		return
	}
	example := r.signatures.Get(p.example, r.f.Sign)
	if first != nil && first.Signature.ID == p.signatures[0] && first.Signature.Rule == example.Rule {
		return
	}
	sameRule := func(id string) bool {
		return h.Signatures[id] != nil && h.Signatures[id].Signature.Rule == example.Rule
	}
	// A bug never loses all of its runs to a rule. Its example may lack the subject that the rule matches.
	if first != nil && !slices.ContainsFunc(p.signatures, sameRule) &&
		(h.Signatures[example.ID] == nil || pins.bySignature[example.ID] != nil) {
		p.example, p.regrouped = first.Example, p.recorded != nil
		return
	}
	p.anchor = model.Known{Signature: example, Example: p.example}
}

// firstOnRecord returns the index of the bug's first signature that some run has, or -1.
func (p *Pinned) firstOnRecord(h *history.History) int {
	return slices.IndexFunc(p.signatures, func(id string) bool { return h.Signatures[id] != nil })
}

func isOfTest(h *history.History, signature string) bool {
	return h.Signatures[signature] != nil && h.Signatures[signature].OfTest
}
