package group

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
)

// A long text varies in more ways than the costs of its gaps allow for, and
// has room for more in common than two bugs have by chance.
const (
	minLong     = 18 // tokens of a first line that is judged by its likeness as a whole
	minVeryLong = 32 // and of one in which even a single word may differ
	longDetail  = 12 // tokens of further lines that are a dump or a log, and not a part of the message
	minCosine   = 0.7
	// minNetworkCosine holds where both could not reach a peer, which happens at any step of talking to it.
	minNetworkCosine = 0.6
)

// How many specific words a first line needs for it to outweigh what else differs.
const (
	overMissingDetail = 3
	overLongDetail    = 5
	overFrames        = 7
)

func (t *Text) hasSpecificWords(n int) bool {
	if t.specific == 0 {
		t.specific = 1 + cause.SpecificWords(t.message, overFrames)
	}
	return t.specific > n
}

// standsAlone reports whether the message tells the cause wherever it arose.
func (t *Text) standsAlone() bool { return t.hasSpecificWords(overFrames) }

// sameMessage reports whether the texts have one specific first line, and what follows it is incidental.
func sameMessage(a, b *Text) bool {
	if !slices.EqualFunc(a.tokens[:a.leadLen], b.tokens[:b.leadLen], func(x, y token) bool { return x.hash == y.hash }) {
		return false
	}
	detail := min(len(a.tokens), len(b.tokens)) - a.leadLen
	if detail >= longDetail {
		return a.hasSpecificWords(overLongDetail) || strings.ContainsAny(a.message, "'\"`") && a.hasSpecificWords(2)
	}
	return detail == 0 && a.hasSpecificWords(overMissingDetail)
}

// alikeAtLength reports whether two long first lines are alike as a whole, and end in the same fault.
func alikeAtLength(a, b *Text, gapsA, gapsB []gap) bool {
	length := min(a.leadLen, b.leadLen)
	if length < minLong {
		return false
	}
	tells := func(mine, theirs []token) bool {
		if a.Exact || b.Exact {
			const maxName = 3 // tokens, as in "group:artifact:type"
			class, _ := maxClass(mine, theirs)
			return class >= name && max(len(mine), len(theirs)) <= maxName
		}
		return length < minVeryLong && len(mine) == 1 && len(theirs) == 1 && mine[0].class == word && mine[0].stem != theirs[0].stem
	}
	if opensOtherwise(a, b) || hasTellingGap(gapsA, gapsB, tells) || hasTellingGap(gapsB, gapsA, tells) {
		return false
	}
	likeness := cosine(a.tokens[:a.leadLen], b.tokens[:b.leadLen])
	rootA, rootB := rootOf(a.message), rootOf(b.message)
	return likeness >= minCosine && shareWord(rootA, rootB) ||
		likeness >= minNetworkCosine && unreachable.MatchString(rootA) && unreachable.MatchString(rootB)
}

// opensOtherwise reports whether two texts start alike and then go on in other words, before either has said what was tried.
func opensOtherwise(a, b *Text) bool {
	const opening = 6 // tokens
	for i := range opening {
		if x, y := a.tokens[i], b.tokens[i]; x.hash != y.hash {
			nextX, nextY := a.tokens[i+1], b.tokens[i+1]
			return i > 0 && min(x.class, y.class, nextX.class, nextY.class) >= word && nextX.hash != nextY.hash
		}
	}
	return false
}

// hasTellingGap reports whether the first line is negated, or has a value that tells in one slot of the same sentence.
func hasTellingGap(gaps, others []gap, tells func(mine, theirs []token) bool) bool {
	return slices.ContainsFunc(gaps, func(g gap) bool {
		isNegated := len(g.tokens) <= 2 && g.right != 0 && slices.ContainsFunc(g.tokens, func(t token) bool { return t.class == negation })
		return g.tokens[0].lead && (isNegated || slices.ContainsFunc(others, func(o gap) bool {
			return o.left == g.left && o.right == g.right && tells(g.tokens, o.tokens)
		}))
	})
}

// cosine compares the sets of tokens and of pairs of neighbouring tokens.
func cosine(a, b []token) float64 {
	x, y := terms(a), terms(b)
	shared := 0
	for _, term := range x {
		if _, ok := slices.BinarySearch(y, term); ok {
			shared++
		}
	}
	return float64(shared) / math.Sqrt(float64(len(x)*len(y)))
}

func terms(tokens []token) []uint64 {
	all := make([]uint64, 0, 2*len(tokens))
	for i, t := range tokens {
		if all = append(all, t.hash); i > 0 {
			all = append(all, pair(tokens[i-1].hash, t.hash))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// unreachable matches the wordings in which one peer that is down shows, by the moment at which it is asked.
var unreachable = regexp.MustCompile(`(?i)refused|reset by peer|time(?:d ?)?out|deadline|\bEOF\b|broken pipe|unreachable|no route to host` +
	`|no such host|name resolution|unavailable|bad gateway`)

// rootOf returns the last clause in a chain of wrapped errors, or "" if the message is no chain.
func rootOf(message string) string {
	if at := strings.LastIndex(message, ": "); at >= 0 {
		return message[at:]
	}
	return ""
}

// shareWord reports whether two clauses have a word in common, or one of them has none.
func shareWord(a, b string) bool {
	x, y := plainWords(a), plainWords(b)
	return len(x) == 0 || len(y) == 0 || slices.ContainsFunc(x, func(h uint64) bool { return slices.Contains(y, h) })
}

func plainWords(clause string) []uint64 {
	var t Text
	t.scan(clause, true)
	var words []uint64
	for _, tok := range t.tokens {
		if tok.class >= word {
			words = append(words, tok.hash)
		}
	}
	return words
}
