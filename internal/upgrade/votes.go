package upgrade

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// A place is where an old bug was in one run. If only an issue says so, it has no file, line or rank.
type place struct {
	model.Hit
	text fingerprint.Failure
}

// A vote says that in one run a new signature stands for an old bug.
type vote struct {
	run       *history.Run
	signature string
	// score says how surely it is the same failure. With 0 it is only the cause that the run shows in that one's stead.
	score int
	// part is set for a failure that the earlier version had taken for a part of the old one.
	part bool
}

// The signs that a new hit is an old one. Those that reach sameFailure are enough alone.
const (
	sameSignature = 4
	sameFailure   = 2
)

// The share of the shorter text's words that two texts of one failure have in common: within one run or test, and anywhere.
const (
	alikeNearby   = 0.6
	alikeAnywhere = 0.9
)

// voteByPlace finds what stands for a bug in each of its runs that was read again.
func (c *carrier) voteByPlace(b *oldBug) {
	for _, r := range b.runs() {
		if !isReread(r) {
			continue
		}
		b.reread++
		places := b.places[r]
		led := slices.ContainsFunc(places, func(p place) bool { return p.Rank <= 1 })
		if led {
			b.led++
		}
		var same []vote
		loose := true
		for _, p := range places {
			if h, score := c.sameAs(p, r, b.id()); h != nil {
				same = append(same, vote{run: r, signature: h.Signature, score: score})
				loose = loose && h.Rank > 1 && (h.Kind == fingerprint.KindError || h.Kind == fingerprint.KindBuild)
			}
		}
		fresh := c.newlyFound(r)
		b.votes = append(b.votes, same...)
		for _, h := range fresh {
			if slices.ContainsFunc(places, func(p place) bool { return c.isPart(h, p) }) {
				b.votes = append(b.votes, vote{run: r, signature: h.Signature, part: true})
			}
		}
		// A loose line that passed for the run's cause may still be found, below the real one.
		stoodForRun := led || b.isOpen()
		if r.Textless != nil && stoodForRun && (r.TimedOut || len(r.Hits) == 0) {
			b.votes = append(b.votes, vote{run: r, signature: r.Textless.Signature})
		} else if (len(same) == 0 || stoodForRun && loose) && r.Result == model.Failed && len(r.Hits) > 0 {
			for _, h := range append(fresh[:min(len(fresh), 1)], slices.MinFunc(r.Hits, byRank)) {
				b.votes = append(b.votes, vote{run: r, signature: h.Signature})
			}
		}
	}
}

func byRank(a, b history.Hit) int { return a.Rank - b.Rank }

// isPart reports whether a new hit is in an old failure's test, or its cause in that one's excerpt.
func (c *carrier) isPart(h history.Hit, p place) bool {
	cause, excerpt := c.textOfSignature(h.Signature), c.textOf(fingerprint.Failure{Cause: p.text.Excerpt})
	return sameSubject(p.Kind, p.Subject, h.Subject) || len(cause.words) <= len(excerpt.words) && cause.overlap(excerpt) >= alikeAnywhere
}

// sameAs returns the run's hit that is the failure at an old place, or nil. bug is the id of the old bug, if there is one.
func (c *carrier) sameAs(p place, r *history.Run, bug string) (best *history.Hit, bestScore int) {
	bestScore = sameFailure - 1
	for i := range r.Hits {
		h := &r.Hits[i]
		score := 0
		if h.Signature == p.Signature || h.Signature == p.text.Signature || bug != "" && c.owner[h.Signature] == bug {
			score += sameSignature
		}
		if sameSubject(p.Kind, p.Subject, h.Subject) {
			score += sameFailure
		}
		// A local file's folder depends on where the config was read from.
		if p.File != "" && filepath.Base(p.File) == filepath.Base(h.File) {
			if h.Line <= p.Line && p.Line <= max(h.Line, h.EndLine) {
				score += sameFailure
			}
			if h.Line == p.Line {
				score++
			}
		}
		if c.textOf(p.text).overlap(c.textOfSignature(h.Signature)) >= alikeNearby {
			score += sameFailure
		}
		if score > bestScore || score == bestScore && best != nil && h.Rank < best.Rank {
			best, bestScore = h, score
		}
	}
	return best, bestScore
}

// newlyFound returns the failures of a run that the earlier version had not found, the likeliest cause first.
func (c *carrier) newlyFound(r *history.Run) []history.Hit {
	found, ok := c.foundBefore[r]
	if !ok {
		for _, old := range c.Former.Hits[r.ID] {
			if h, _ := c.sameAs(place{old, c.Former.Texts[old.Signature]}, r, ""); h != nil {
				found = append(found, h.Signature)
			}
		}
		c.foundBefore[r] = found
	}
	hits := slices.SortedFunc(slices.Values(r.Hits), byRank)
	return slices.DeleteFunc(hits, func(h history.Hit) bool { return slices.Contains(found, h.Signature) })
}

// voteByText looks for the bugs that have no run to go by among the signatures that the new version has read.
func (c *carrier) voteByText() {
	var current []*history.Signature
	for _, b := range c.bugs {
		if b.reread > 0 {
			continue
		}
		c.signStoredText(b)
		if current == nil {
			current = c.currentSignatures()
		}
		for _, s := range current {
			owner, recent := c.owner[s.Signature.ID], c.Now.Sub(s.Hits.Last().Started) <= c.Window
			if owner == b.id() || owner == "" && recent && c.alike(b.Example, s) {
				for _, h := range s.Hits {
					b.votes = append(b.votes, vote{run: h.Run, signature: s.Signature.ID, score: sameFailure})
				}
			}
		}
	}
}

func (c *carrier) alike(old fingerprint.Failure, s *history.Signature) bool {
	const fewestWords = 3
	a, b := c.textOf(old), c.textOfSignature(s.Signature.ID)
	if sameSubject(old.Kind, old.Subject, s.Example.Subject) {
		return a.vague || a.overlap(b) >= alikeNearby
	}
	bound := a.vague || b.vague || old.Kind == fingerprint.KindEvent // to its subject
	return !bound && min(len(a.words), len(b.words)) >= fewestWords && a.overlap(b) >= alikeAnywhere
}

// currentSignatures returns those that the new version has read in a log, in order.
func (c *carrier) currentSignatures() []*history.Signature {
	current := []*history.Signature{}
	for _, id := range slices.Sorted(maps.Keys(c.History.Signatures)) {
		if c.isCurrent(id) {
			current = append(current, c.History.Signatures[id])
		}
	}
	return current
}

func (c *carrier) isCurrent(signature string) bool {
	s := c.History.Signatures[signature]
	return s != nil && slices.ContainsFunc(s.Hits, func(h *history.Hit) bool { return !h.Run.Outdated })
}

// signStoredText pins what the new version makes of a bug's stored causes, and of their excerpts read as logs.
func (c *carrier) signStoredText(b *oldBug) {
	var texts []fingerprint.Failure
	for _, old := range b.Signatures {
		if text, ok := c.Former.Texts[old]; ok {
			texts = append(texts, text)
		}
	}
	if b.Example.Excerpt != "" { // as its issue quotes it
		texts = append(texts, b.Example)
	} else if b.Example.Kind == "" && len(texts) > 0 {
		b.Example = texts[0]
	}
	for _, text := range texts {
		signatures := []string{c.Fingerprinter.Sign(text).ID}
		// An excerpt that cannot be read shows no failure.
		log, _ := c.Fingerprinter.Read(strings.NewReader(text.Excerpt + "\n"))
		for _, failure := range log.Failures {
			signatures = append(signatures, failure.Signature)
		}
		for _, s := range signatures {
			if c.owner[s] == "" {
				c.owner[s], b.Signatures = b.id(), append(b.Signatures, s)
			}
		}
	}
}

// sameSubject reports whether two subjects name one test or component, though one may add a file or package.
// That of a loose error is only its step.
func sameSubject(kind fingerprint.Kind, a, b string) bool {
	if a == "" || b == "" || kind == fingerprint.KindError || kind == fingerprint.KindBuild {
		return false
	}
	if a == b {
		return true
	}
	a, b = " "+strings.Join(split(a), " "), " "+strings.Join(split(b), " ")
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

func split(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

// A wordSet holds the words of a masked cause.
type wordSet struct {
	words map[string]bool
	vague bool
}

func (c *carrier) textOf(f fingerprint.Failure) wordSet {
	key := cmp.Or(f.Cause, f.Message)
	if _, ok := c.words[key]; !ok {
		c.words[key] = wordsOf(c.Fingerprinter.Sign(f))
	}
	return c.words[key]
}

func (c *carrier) textOfSignature(id string) wordSet {
	if _, ok := c.words[id]; !ok {
		c.words[id] = wordsOf(c.History.Signatures[id].Signature)
	}
	return c.words[id]
}

func wordsOf(s fingerprint.Signature) wordSet {
	set := wordSet{map[string]bool{}, s.Vague}
	for _, word := range split(s.Text) {
		set.words[word] = true
	}
	return set
}

// overlap returns the share of the shorter text's words that the other has too. A vague text is like no other.
func (a wordSet) overlap(b wordSet) float64 {
	if len(a.words) > len(b.words) {
		a, b = b, a
	}
	if a.vague || b.vague || len(a.words) == 0 {
		return 0
	}
	shared := 0
	for word := range a.words {
		if b.words[word] {
			shared++
		}
	}
	return float64(shared) / float64(len(a.words))
}
