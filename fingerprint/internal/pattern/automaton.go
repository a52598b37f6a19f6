package pattern

import (
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

type answer uint8

const (
	pending answer = iota // the rest of the text decides
	yes
	no
	unsure // the text is not ASCII, or needs too many states
)

// maxStates bounds an automaton's memory, whatever texts it is shown.
const maxStates = 1000

// An automaton says whether a text holds a match. It is the textbook subset
// construction, with each step worked out when a text first takes it.
type automaton struct {
	prog     *syntax.Prog
	anchored bool
	// Bytes that the expression cannot tell apart share a class, and so their steps.
	classOf [256]uint8
	samples []rune // by class, one of its members
	start   *state

	mu     sync.Mutex
	states map[string]*state
}

// The classes that every automaton has.
const (
	endOfText = iota
	notASCII
)

// A state is all that matters of the text so far.
type state struct {
	answer  answer
	next    []atomic.Pointer[state] // by class
	threads []uint32                // the instructions that partial matches have reached
	before  rune                    // stands for the last byte, as far as ^ and \b care
}

var matched, missed, givenUp = &state{answer: yes}, &state{answer: no}, &state{answer: unsure}

func newAutomaton(expr string) *automaton {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		panic(err)
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		panic(err)
	}
	a := &automaton{
		prog: prog, anchored: prog.StartCond()&syntax.EmptyBeginText != 0,
		samples: []rune{endOfText: -1, notASCII: utf8.RuneError}, states: map[string]*state{},
	}
	a.classify()
	a.start = a.state(nil, -1)
	return a
}

func (a *automaton) classify() {
	classes := map[string]uint8{}
	var key []byte
	for r := range rune(len(a.classOf)) {
		if r >= utf8.RuneSelf {
			a.classOf[r] = notASCII
			continue
		}
		key = utf8.AppendRune(key[:0], standIn(r))
		for pc := range a.prog.Inst {
			if takes(&a.prog.Inst[pc], r) {
				key = append(key, byte(pc>>8), byte(pc)) //nolint:gosec // a program has fewer than 2^16 instructions
			}
		}
		if classes[string(key)] == 0 {
			classes[string(key)] = uint8(len(a.samples)) //nolint:gosec // at most one class for each ASCII byte
			a.samples = append(a.samples, r)
		}
		a.classOf[r] = classes[string(key)]
	}
}

func (a *automaton) run(s string) answer {
	at := a.start
	for i := 0; at.answer == pending; i++ {
		class := uint8(endOfText)
		if i < len(s) {
			class = a.classOf[s[i]]
		}
		next := at.next[class].Load()
		if next == nil {
			next = a.step(at, class)
			at.next[class].Store(next)
		}
		at = next
	}
	return at.answer
}

// step works out the state that follows from, on a byte of the class.
func (a *automaton) step(from *state, class uint8) *state {
	if class == notASCII {
		return givenUp
	}
	r := a.samples[class]
	context := syntax.EmptyOpContext(from.before, r)
	seen := make([]bool, len(a.prog.Inst))
	var threads []uint32
	// A match may start at any byte.
	todo := append(append(make([]uint32, 0, 64), from.threads...), uint32(a.prog.Start)) //nolint:gosec // an index
	for len(todo) > 0 {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.prog.Inst[pc]; {
		case inst.Op == syntax.InstMatch:
			return matched
		case inst.Op == syntax.InstAlt, inst.Op == syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case inst.Op == syntax.InstNop, inst.Op == syntax.InstCapture, inst.Op == syntax.InstEmptyWidth && inst.Arg&^uint32(context) == 0:
			todo = append(todo, inst.Out)
		case takes(inst, r):
			threads = append(threads, inst.Out)
		}
	}
	if class == endOfText || a.anchored && len(threads) == 0 {
		return missed
	}
	slices.Sort(threads)
	return a.state(slices.Compact(threads), standIn(r))
}

// state returns the one state that has these contents.
func (a *automaton) state(threads []uint32, before rune) *state {
	key := utf8.AppendRune(make([]byte, 0, 64), before)
	for _, pc := range threads {
		key = append(key, byte(pc>>8), byte(pc)) //nolint:gosec // as in classify
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.states[string(key)]
	if s == nil {
		if len(a.states) == maxStates {
			return givenUp
		}
		s = &state{next: make([]atomic.Pointer[state], len(a.samples)), threads: threads, before: before}
		a.states[string(key)] = s
	}
	return s
}

// takes reports whether inst consumes r.
func takes(inst *syntax.Inst, r rune) bool {
	switch inst.Op {
	case syntax.InstRune1:
		return r == inst.Rune[0]
	case syntax.InstRune, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return inst.MatchRune(r)
	default:
		return false
	}
}

// standIn returns one rune for all those that ^, $ and \b treat like r.
func standIn(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}
