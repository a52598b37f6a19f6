package group

import (
	"slices"
)

const (
	maxVisits     = 150 // entries that one search counts votes for
	maxCandidates = 6
)

// A Vocabulary numbers features from 0, so that an [Index] needs no map. It is ready to use as it is.
type Vocabulary struct {
	numbers map[uint64]int32
	keys    []uint64 // kept only to spare allocations
}

// Features returns what t is found by among the texts of its scope: each token
// and frame, and all its words together, for when each word alone is common.
func (v *Vocabulary) Features(scope string, t *Text) []int32 {
	salt := hash(scope)
	keys, allWords := v.keys[:0], salt
	for _, tok := range t.tokens {
		if tok.class != placeholder {
			keys = append(keys, pair(salt, tok.hash))
		}
		if tok.class >= word && tok.lead {
			allWords = pair(allWords, tok.hash)
		}
	}
	keys = append(keys, pair(allWords, 1))
	for _, frame := range t.frames {
		allWords = pair(allWords, frame)
		keys = append(keys, pair(salt, frame), allWords)
	}
	// Their order breaks ties, so it must not depend on what the vocabulary has seen.
	slices.Sort(keys)
	if v.keys = slices.Compact(keys); v.numbers == nil {
		v.numbers = map[uint64]int32{}
	}
	features := make([]int32, len(v.keys))
	for i, key := range v.keys {
		number, ok := v.numbers[key]
		if !ok {
			number = int32(len(v.numbers))
			v.numbers[key] = number
		}
		features[i] = number
	}
	return features
}

// An Index is an inverted index that finds the candidates for a similar text, with
// bounded work. Each shared feature votes with its inverse frequency.
// It is not safe for concurrent use.
type Index struct {
	postings [][]int32 // by feature
	used     []int32   // the features that have any
	votes    []float32 // by entry; all zero between searches

	// These are kept between searches only to spare allocations.
	lists       [][]int32
	voted, best []int32
}

// Reset empties the index, and keeps its memory.
func (x *Index) Reset() {
	for _, feature := range x.used {
		x.postings[feature] = x.postings[feature][:0]
	}
	x.used, x.votes = x.used[:0], x.votes[:0]
}

// Add enters a text's features under the next number, counting from 0.
func (x *Index) Add(features []int32) {
	entry := int32(len(x.votes))
	x.votes = append(x.votes, 0)
	for _, feature := range features {
		for int(feature) >= len(x.postings) {
			x.postings = append(x.postings, nil)
		}
		if len(x.postings[feature]) == 0 {
			x.used = append(x.used, feature)
		}
		x.postings[feature] = append(x.postings[feature], entry)
	}
}

// Near returns the numbers of the few entries that share the rarest of the features. The result is valid until the next call.
func (x *Index) Near(features []int32) []int32 {
	x.lists, x.voted = x.lists[:0], x.voted[:0]
	for _, feature := range features {
		if int(feature) < len(x.postings) && len(x.postings[feature]) > 0 {
			x.lists = append(x.lists, x.postings[feature])
		}
	}
	slices.SortStableFunc(x.lists, func(a, b []int32) int { return len(a) - len(b) })
	left := maxVisits
	for _, list := range x.lists {
		if len(list) > left && len(x.voted) >= maxCandidates {
			break
		}
		vote := 1 / float32(len(list))
		for _, entry := range list[:min(len(list), left)] {
			if x.votes[entry] == 0 {
				x.voted = append(x.voted, entry)
			}
			x.votes[entry] += vote
		}
		left = max(0, left-len(list))
	}
	x.best = x.best[:0]
	for _, entry := range x.voted {
		at := len(x.best)
		for at > 0 && x.beats(entry, x.best[at-1]) {
			at--
		}
		if at < maxCandidates {
			x.best = slices.Insert(x.best[:min(len(x.best), maxCandidates-1)], at, entry)
		}
	}
	for _, entry := range x.voted {
		x.votes[entry] = 0
	}
	return x.best
}

func (x *Index) beats(a, b int32) bool {
	return x.votes[a] > x.votes[b] || x.votes[a] == x.votes[b] && a < b
}

// Weight returns how many of t's tokens and frames are not placeholders.
func (t *Text) Weight() int { return t.weight + len(t.frames) }
