package identity

import (
	"hash/crc32"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A grouping caches the most expensive step of a plan for the next one.
type grouping struct {
	grouper fingerprint.Grouper
	// anchors is the input that gave anchorOf, whose keys are the rest of it.
	anchors  []fingerprint.Signature
	anchorOf map[string]string
	// partial is set if only some bugs were grouped again, and sketches holds the signatures seen since all were.
	partial  bool
	sketches map[string]sketch
}

// group sets anchorOf, which maps each signature that is not pinned to its anchor.
func (g *grouping) group(h *history.History, pinned map[string]*Pinned, anchors []fingerprint.Signature, onlyAlike bool) {
	var added []fingerprint.Signature
	kept := 0
	for id, s := range h.Signatures {
		switch {
		case pinned[id] != nil:
		case g.anchorOf[id] == "":
			added = append(added, s.Signature)
		default:
			kept++
		}
	}
	if len(added) == 0 && kept == len(g.anchorOf) && slices.Equal(anchors, g.anchors) && (onlyAlike || !g.partial) {
		return
	}
	anchorOf := make(map[string]string, kept+len(added))
	stays := func(string) bool { return false }
	if g.partial = onlyAlike && len(anchors) >= len(g.anchors) && slices.Equal(anchors[:len(g.anchors)], g.anchors); g.partial {
		stays = g.unaffected(h, added, anchors)
	} else {
		g.sketches = nil
	}
	for id, anchor := range g.anchorOf {
		switch s := h.Signatures[id]; {
		case s == nil || pinned[id] != nil:
		case stays(anchor):
			anchorOf[id] = anchor
		default:
			added = append(added, s.Signature)
		}
	}
	// A textless signature is a bug of its own, and is compared with no other.
	var compared []fingerprint.Signature
	for _, s := range added {
		if h.Signatures[s.ID].Textless {
			anchorOf[s.ID] = s.ID
		} else {
			compared = append(compared, s)
		}
	}
	maps.Copy(anchorOf, g.grouper.Group(compared, anchors))
	g.anchors, g.anchorOf = anchors, anchorOf
}

// unaffected returns a test for whether the last grouping still holds for an anchor's bug.
func (g *grouping) unaffected(h *history.History, added, anchors []fingerprint.Signature) func(anchor string) bool {
	if g.sketches == nil {
		g.sketches = make(map[string]sketch, len(g.anchorOf))
	}
	var fresh []sketch
	for _, s := range slices.Concat(added, anchors[len(g.anchors):]) {
		g.sketches[s.ID] = sketchOf(s)
		fresh = append(fresh, g.sketches[s.ID])
	}
	affected := map[string]bool{}
	for id, anchor := range g.anchorOf {
		old, ok := g.sketches[id]
		if !ok && h.Signatures[id] != nil {
			old = sketchOf(h.Signatures[id].Signature)
			g.sketches[id] = old
		}
		if slices.ContainsFunc(fresh, old.near) {
			affected[anchor] = true
		}
	}
	return func(anchor string) bool { return !affected[anchor] }
}

// A sketch is a Bloom filter of a signature's words, with the rule that placed it.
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

// lookAlikes keeps the last result of [fingerprint.Related], since the anchors seldom change from one plan to the next.
type lookAlikes struct {
	mu      sync.Mutex
	anchors []fingerprint.Signature
	related map[string][]string
}

func (l *lookAlikes) of(anchors []fingerprint.Signature) map[string][]string {
	slices.SortFunc(anchors, func(a, b fingerprint.Signature) int { return strings.Compare(a.ID, b.ID) })
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(anchors, l.anchors) {
		l.anchors, l.related = anchors, fingerprint.Related(anchors)
	}
	return l.related
}
