package lines

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// maxGroups is how many groups of cues there may be.
const maxGroups = 128

// A Set says which groups of cues a line holds, one bit a group.
type Set [maxGroups / 64]uint64

// Has reports whether the set holds the group.
func (s Set) Has(group int) bool { return s[group/64]>>(group%64)&1 != 0 }

// With returns the set with the group added.
func (s Set) With(group int) Set {
	s[group/64] |= 1 << (group % 64)
	return s
}

// All returns the groups in the set, in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Cues finds many short strings in one pass, ignoring ASCII case.
//
// It is a q-gram filter: it looks up four bytes at every second offset in a table, so the cost is
// nearly independent of the number of cues. Each cue is entered under two
// overlapping runs of four bytes, one of which must fall on an even offset.
type Cues struct {
	table   [1 << 16]uint8 // 0, or an index into buckets
	buckets [256][]entry
}

type entry struct {
	cue    string // folded
	offset int    // where the four bytes start in cue; -1 for just before it
	group  Set
	// gram is the four bytes, and known marks those of them that lie within cue.
	gram, known uint32
}

const (
	fold   = 0x20 // setting this bit lowers a letter; what it does to other bytes only adds matches
	minCue = 3
)

// NewCues returns a finder for the groups, whose cues have three bytes or more.
func NewCues(groups [][]string) *Cues {
	if len(groups) > maxGroups {
		panic("lines: more groups of cues than a Set has bits")
	}
	merged := map[string]Set{}
	var order []string
	for i, group := range groups {
		for _, cue := range group {
			if len(cue) < minCue {
				panic("lines: cue is too short: " + cue)
			}
			folded := []byte(cue)
			for j := range folded {
				folded[j] |= fold
			}
			if merged[string(folded)] == (Set{}) {
				order = append(order, string(folded))
			}
			merged[string(folded)] = merged[string(folded)].With(i)
		}
	}
	c := new(Cues)
	for i, cue := range order {
		at, bucket := rarest(cue), uint8(i%255+1)
		c.enter(entry{cue: cue, offset: at, group: merged[cue]}, bucket)
		c.enter(entry{cue: cue, offset: at + 1, group: merged[cue]}, bucket)
	}
	return c
}

// common is text that logs are full of, whether or not anything fails.
const common = "running installing building compiling testing tests downloading started finished created updated packages version " +
	"time: timeout file: files request travis\x7ftime travis\x7ffold -------- (test) test in (the " +
	"command comment environment assert class passed"

// rarest returns the offset of the five bytes of cue that logs print least, by a rough guess.
func rarest(cue string) int {
	const commonFirst = " etsaoirnlc/pdmu.-0gh1bf:"
	best, minWeight := len(cue)-4, math.MaxInt
	for at := 0; at+5 <= len(cue); at++ {
		weight := 0
		for i := at; i < at+5; i++ {
			if rank := strings.IndexByte(commonFirst, cue[i]); rank >= 0 {
				weight += len(commonFirst) - rank
			}
			if i < at+2 && strings.Contains(common, cue[i:i+4]) {
				weight += 100
			}
		}
		if weight < minWeight {
			best, minWeight = at, weight
		}
	}
	return best
}

// enter indexes e under its four bytes. One of them may lie outside a short cue, and
// takes each value that can stand beside it: any in ASCII, or for a symbol a blank or a colour.
func (c *Cues) enter(e entry, bucket uint8) {
	for i := range 4 {
		if at := e.offset + i; at >= 0 && at < len(e.cue) {
			e.gram |= uint32(e.cue[at]) << (8 * i)
			e.known |= 0xff << (8 * i)
		}
	}
	beside := e.cue[len(e.cue)-1] // the byte that the unknown one stands beside
	if e.offset < 0 {
		beside = e.cue[0]
	}
	var entered [256]bool
	for value := range uint32(utf8.RuneSelf) {
		if beside >= utf8.RuneSelf && !strings.ContainsRune(" \t\r\n\x1bm", rune(value)) {
			continue
		}
		slot := &c.table[hash(e.gram|value*0x01010101&^e.known|fold*0x01010101)]
		if *slot == 0 {
			*slot = bucket
		}
		if !entered[*slot] {
			entered[*slot] = true
			c.buckets[*slot] = append(c.buckets[*slot], e)
		}
	}
}

// hash takes four bytes that are folded already.
func hash(gram uint32) uint16 { return uint16(gram * 0x9e3779b1 >> 16) }

const (
	// stride is how many bytes filter tests at once, and slack how far past them it reads.
	stride = 8
	slack  = stride + 2
	// batch is how many strides are filtered before any is looked at.
	batch = 256
)

// filter lists the strides of text that may hold a cue, and returns their number. It takes
// no branch that depends on the text: a mispredicted branch costs as much as ten strides.
//
//go:noinline
func (c *Cues) filter(text []byte, offsets *[batch]uint16) int {
	const folds = fold * 0x0101010101010101
	table, n := &c.table, uint(0)
	for at := 0; at < len(text)-slack+1; at += stride {
		b := (*[slack]byte)(text[at : at+slack])
		even, odd := binary.LittleEndian.Uint64(b[0:])|folds, binary.LittleEndian.Uint64(b[2:])|folds
		buckets := table[hash(uint32(even))] | table[hash(uint32(even>>32))] | table[hash(uint32(odd))] | table[hash(uint32(odd>>32))]
		offsets[n%batch] = uint16(at)
		n += (uint(buckets) + 0xff) >> 8 // 1 unless buckets is 0
	}
	return int(n)
}

// find calls hit with the offset of each cue that starts in text[from:to]. Offsets
// rise from one line to the next. text must go on for slack bytes after to, and start before from.
func (c *Cues) find(text []byte, from, to int, hit func(at int, group Set)) {
	var offsets [batch]uint16
	for base := from - 1; base < to; base += batch * stride {
		last := min(base+(batch-1)*stride, to-1)
		for _, offset := range offsets[:c.filter(text[base:last+slack], &offsets)] {
			for i := base + int(offset); i < base+int(offset)+stride; i += 2 {
				gram := binary.LittleEndian.Uint32(text[i:]) | fold*0x01010101
				bucket := c.buckets[c.table[hash(gram)]]
				for j := range bucket {
					e := &bucket[j]
					if gram&e.known != e.gram {
						continue
					}
					if start := i - e.offset; start >= from && start < to && hasFolded(text[start:to], e.cue) {
						hit(start, e.group)
					}
				}
			}
		}
	}
}

func hasFolded(text []byte, cue string) bool {
	if len(text) < len(cue) {
		return false
	}
	for i := range len(cue) {
		if text[i]|fold != cue[i] || text[i] == '\n' {
			return false
		}
	}
	return true
}
