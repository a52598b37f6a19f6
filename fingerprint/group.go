package fingerprint

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/group"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

// An entry is a signature made ready for comparing.
type entry struct {
	Signature
	text *group.Text
	// scope holds what two signatures must have in common to be compared at all.
	scope    string
	features []int32
	key      string
	// compared holds the outcomes of its latest comparisons.
	compared []comparison
	// filedAnchor caches the filed anchor that it belongs to, or "". It is valid while filedVersion is the Grouper's version.
	filedAnchor  string
	filedVersion int
}

// A comparison gives an anchor's similarity if it is the same bug, and else 0.
type comparison struct {
	anchor     *entry
	similarity float64
}

// A Grouper is [Group] for a caller that groups much the same signatures again and again. It keeps them
// parsed, and remembers its comparisons. The zero value is ready to use. It is not safe for concurrent use.
type Grouper struct {
	known          map[string]*entry
	vocabulary     group.Vocabulary
	filed, unfiled anchorSet
	// anchors is the list that filed was built from. version goes up each time that it changes.
	anchors []Signature
	version int
	// largest is the most signatures that one call has had.
	largest int
}

// entries returns each signature once, the longest first: it makes the best
// anchor, since a terse one could be the start of several bugs.
func (g *Grouper) entries(sigs []Signature) []*entry {
	if g.known == nil {
		g.known = make(map[string]*entry, len(sigs))
	}
	all, seen := make([]*entry, 0, len(sigs)), make(map[string]bool, len(sigs))
	for _, sig := range sigs {
		if seen[sig.ID] {
			continue
		}
		e := g.known[sig.ID]
		if e == nil || e.Signature != sig {
			e = &entry{Signature: sig, text: group.Parse(sig.Text), scope: subjectKey(sig.Subject) + "\x00" + sig.Rule}
			e.text.Exact = e.text.Exact || sig.Kind == KindBuild
			e.features, e.key = g.vocabulary.Features(e.scope, e.text), keyOf(e)
			g.known[sig.ID] = e
		}
		all, seen[sig.ID] = append(all, e), true
	}
	slices.SortFunc(all, func(a, b *entry) int {
		if c := b.text.Weight() - a.text.Weight(); c != 0 {
			return c
		}
		return strings.Compare(a.ID, b.ID)
	})
	return all
}

// keyOf is equal for signatures that are one bug without any comparing.
func keyOf(e *entry) string {
	switch {
	case e.Ignored || e.Text == "" && e.Subject == "":
		return e.ID
	case e.Named():
		return e.Rule
	}
	// A generated suffix is now and then all digits.
	return e.scope + "\x00" + strings.ReplaceAll(e.Text, mask.Number, mask.ID)
}

// isComparable reports whether e may be compared with others. A vague cause is, with those of its own subject.
func (e *entry) isComparable() bool {
	return (!e.Vague || e.Subject != "") && !e.Ignored && !e.Named()
}

// similarityTo returns 0 unless e is of the anchor's bug.
func (e *entry) similarityTo(anchor *entry) float64 {
	const remembered = 24
	for _, c := range e.compared {
		if c.anchor == anchor {
			return c.similarity
		}
	}
	similarity, same := group.Compare(e.text, anchor.text)
	if !same || anchor.scope != e.scope {
		similarity = 0
	}
	e.compared = append(e.compared[max(0, len(e.compared)-remembered):], comparison{anchor, similarity})
	return similarity
}

// An anchorSet finds the anchor that a signature belongs to.
type anchorSet struct {
	byKey   map[string]string
	index   group.Index
	indexed []*entry
}

func (s *anchorSet) reset() {
	s.byKey, s.indexed = map[string]string{}, s.indexed[:0]
	s.index.Reset()
}

func (s *anchorSet) add(e *entry) {
	if s.byKey[e.key] == "" {
		s.byKey[e.key] = e.ID
	}
	if e.isComparable() {
		s.index.Add(e.features)
		s.indexed = append(s.indexed, e)
	}
}

// find returns the ID of the anchor that e is most like, or "".
func (s *anchorSet) find(e *entry) string {
	if id := s.byKey[e.key]; id != "" || !e.isComparable() {
		return id
	}
	var id string
	var best float64
	for _, i := range s.index.Near(e.features) {
		if similarity := e.similarityTo(s.indexed[i]); similarity > best {
			id, best = s.indexed[i].ID, similarity
		}
	}
	return id
}

// Group clusters signatures into bugs, by leader clustering. It maps the ID of each of sigs to the ID
// of its bug's anchor, which is one of anchors or of sigs.
//
// The anchors stand for bugs that are filed already. They never merge with one
// another, and have the first claim on each signature. A signature joins a bug
// by its similarity to the anchor alone, so that no chain of near misses links
// two bugs. Another code, exception type or subject keeps it out, and so does another
// frame or word unless the message is long. The result depends on neither the order of the arguments nor on
// repeats in them, and the work for each signature is bounded.
func Group(sigs, anchors []Signature) map[string]string { return new(Grouper).Group(sigs, anchors) }

// Group gives the result of [Group].
func (g *Grouper) Group(sigs, anchors []Signature) map[string]string {
	// A grouper may live as long as a server, and signatures come and go. So it starts afresh once most of them are unused.
	const spare = 100
	if g.largest = max(g.largest, len(sigs)+len(anchors)); len(g.known) > 2*g.largest+spare {
		*g = Grouper{largest: len(sigs) + len(anchors)}
	}
	if !slices.Equal(anchors, g.anchors) {
		g.anchors, g.version = slices.Clone(anchors), g.version+1
		g.filed.reset()
		for _, e := range g.entries(anchors) {
			g.filed.add(e)
		}
	}
	isFiled := make(map[string]bool, len(anchors))
	for _, a := range anchors {
		isFiled[a.ID] = true
	}
	g.unfiled.reset()
	groups := make(map[string]string, len(sigs))
	for _, e := range g.entries(sigs) {
		anchor := e.ID
		if !isFiled[e.ID] {
			if anchor = g.findFiled(e); anchor == "" {
				anchor = g.unfiled.find(e)
			}
		}
		if anchor == "" {
			g.unfiled.add(e)
			anchor = e.ID
		}
		groups[e.ID] = anchor
	}
	return groups
}

func (g *Grouper) findFiled(e *entry) string {
	if e.filedVersion != g.version {
		e.filedAnchor, e.filedVersion = g.filed.find(e), g.version
	}
	return e.filedAnchor
}
