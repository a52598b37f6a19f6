package triage

import (
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint"
)

// A grouping remembers the dearest step of resolve from one plan to the next.
type grouping struct {
	// anchors is the input that gave anchorOf, whose keys are the rest of it.
	anchors  []fingerprint.Signature
	anchorOf map[string]string
	// sketches is nil but in a replay, where it holds the signatures seen so far.
	sketches map[string]sketch
}

// ForReplay returns a planner for one history that is planned again and again
// as it grows. Where signatures are new, it groups again only the bugs that
// share half of their words, which is well short of what it takes to join them.
func (p *Planner) ForReplay() *Planner {
	return &Planner{policy: p.policy, f: p.f, routing: p.routing, grouping: grouping{sketches: map[string]sketch{}}}
}

func (p *Planner) sign(example fingerprint.Failure) fingerprint.Signature {
	return p.signed.get(example, func() fingerprint.Signature { return p.f.Sign(example) })
}

// group maps each signature that is not pinned to its anchor.
func (p *Planner) group(h *History, pinned map[string]*part, anchors []fingerprint.Signature) map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := &p.grouping
	var added []fingerprint.Signature
	kept := 0
	for id, s := range h.signatures {
		switch {
		case pinned[id] != nil:
		case last.anchorOf[id] == "":
			added = append(added, s.Signature)
		default:
			kept++
		}
	}
	if len(added) == 0 && kept == len(last.anchorOf) && slices.Equal(anchors, last.anchors) {
		return last.anchorOf
	}
	anchorOf := make(map[string]string, kept+len(added))
	stays := last.unaffected(h, added, anchors)
	for id, anchor := range last.anchorOf {
		switch s := h.signatures[id]; {
		case s == nil || pinned[id] != nil:
		case stays(anchor):
			anchorOf[id] = anchor
		default:
			added = append(added, s.Signature)
		}
	}
	maps.Copy(anchorOf, fingerprint.Group(added, anchors))
	last.anchors, last.anchorOf = anchors, anchorOf
	return anchorOf
}

// unaffected returns a test for whether the last grouping still holds for an anchor's bug.
func (g *grouping) unaffected(h *History, added, anchors []fingerprint.Signature) func(anchor string) bool {
	if g.sketches == nil || len(anchors) < len(g.anchors) || !slices.Equal(anchors[:len(g.anchors)], g.anchors) {
		return func(string) bool { return false }
	}
	var news []sketch
	for _, s := range slices.Concat(added, anchors[len(g.anchors):]) {
		g.sketches[s.ID] = sketchOf(s)
		news = append(news, g.sketches[s.ID])
	}
	affected := map[string]bool{}
	for id, anchor := range g.anchorOf {
		old, ok := g.sketches[id]
		if !ok {
			old = sketchOf(h.signatures[id].Signature)
			g.sketches[id] = old
		}
		if slices.ContainsFunc(news, old.near) {
			affected[anchor] = true
		}
	}
	return func(anchor string) bool { return !affected[anchor] }
}

// A sketch stands for a signature's words, and for the rule that placed it.
type sketch struct {
	words [8]uint64
	count int
	rule  string
}

func sketchOf(s fingerprint.Signature) sketch {
	k := sketch{rule: s.Rule}
	// Only the first line is sure to be there: a stack may be cut, or missing.
	text, _, _ := strings.Cut(s.Text, "\n")
	for word := range strings.FieldsFuncSeq(strings.ToLower(s.Subject+" "+text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		bit := crc32.ChecksumIEEE([]byte(word)) % uint32(64*len(k.words))
		k.words[bit/64] |= 1 << (bit % 64)
	}
	for _, w := range k.words {
		k.count += bits.OnesCount64(w)
	}
	return k
}

func (k sketch) near(o sketch) bool {
	shared := 0
	for i := range k.words {
		shared += bits.OnesCount64(k.words[i] & o.words[i])
	}
	return 2*shared > min(k.count, o.count) || shared == min(k.count, o.count) || k.rule != "" && k.rule == o.rule
}
