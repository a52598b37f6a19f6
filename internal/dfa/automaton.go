package dfa

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// These bound one automaton's memory. A text that needs more states, or more classes beyond ASCII's, is left to regexp.
const maxStates, maxWideClasses = 2000, 4

// A state is a set of places in the program. Its transitions are worked out as they are first needed.
type state struct {
	places []uint32
	// before stands for the last rune in assertions such as \b, and is -1 at the start.
	before rune
	// next has an entry for each class of runes.
	next []atomic.Pointer[state]
}

// The states in which a run ends.
var matched, failed, unknown = new(state), new(state), new(state)

type automaton struct {
	program *syntax.Prog
	// anchored is set if a match can begin only at the start.
	anchored bool
	// A class is the same for runes that the program cannot tell apart. wide caches
	// the class of some runes beyond ASCII, in the low byte below the rune.
	ascii      [utf8.RuneSelf]uint8
	wide       [64]atomic.Uint32
	maxClasses int
	start      *state

	mu      sync.Mutex
	classes map[string]uint8
	states  map[string]*state
}

// endClass is the class of the end of the text.
const endClass = 0

func newAutomaton(pattern string) *automaton {
	// These are regexp's own steps, which have succeeded.
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	a := &automaton{program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0, states: map[string]*state{}}
	a.classes = map[string]uint8{"": endClass}
	for c := range rune(utf8.RuneSelf) {
		a.ascii[c] = a.classify(c)
	}
	a.maxClasses = len(a.classes) + maxWideClasses
	a.start = a.stateOf(nil, -1)
	return a
}

func (a *automaton) classify(c rune) uint8 {
	key := utf8.AppendRune(nil, contextOf(c))
	for i := range a.program.Inst {
		if consumes(&a.program.Inst[i], c) {
			key = binary.AppendUvarint(key, uint64(i))
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	class, ok := a.classes[string(key)]
	if !ok {
		if class = uint8(len(a.classes)); c < utf8.RuneSelf || len(a.classes) < a.maxClasses {
			a.classes[string(key)] = class
		}
	}
	return class
}

func (a *automaton) wideClass(c rune) uint8 {
	slot := &a.wide[int(c)%len(a.wide)]
	entry := slot.Load()
	if rune(entry>>8) != c {
		entry = uint32(c)<<8 | uint32(a.classify(c))
		slot.Store(entry)
	}
	return uint8(entry)
}

// contextOf returns one rune for all that assertions take alike.
func contextOf(c rune) rune {
	switch {
	case c == '\n':
		return c
	case syntax.IsWordChar(c):
		return 'a'
	}
	return ' '
}

func consumes(inst *syntax.Inst, c rune) bool {
	if inst.Op == syntax.InstRune || inst.Op == syntax.InstRune1 {
		return inst.MatchRune(c)
	}
	return inst.Op == syntax.InstRuneAny || inst.Op == syntax.InstRuneAnyNotNL && c != '\n'
}

// run returns matched, failed or unknown.
func (a *automaton) run(text string) *state {
	s := a.start
	for _, c := range text {
		var class uint8
		if c < utf8.RuneSelf {
			class = a.ascii[c]
		} else if class = a.wideClass(c); int(class) == a.maxClasses {
			return unknown
		}
		next := s.next[class].Load()
		if next == nil {
			next = a.step(s, c)
			s.next[class].Store(next)
		}
		if s = next; s.next == nil {
			return s
		}
	}
	if s.next[endClass].Load() == nil {
		s.next[endClass].Store(a.step(s, -1))
	}
	return s.next[endClass].Load()
}

// step returns the state after c, which is -1 for the end of the text.
func (a *automaton) step(from *state, c rune) *state {
	holds, seen := syntax.EmptyOpContext(from.before, c), make([]bool, len(a.program.Inst))
	var after []uint32
	for todo := append(slices.Clone(from.places), uint32(a.program.Start)); len(todo) > 0; {
		at := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[at] {
			continue
		}
		seen[at] = true
		switch inst := &a.program.Inst[at]; {
		case inst.Op == syntax.InstMatch:
			return matched
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case inst.Op == syntax.InstNop || inst.Op == syntax.InstCapture,
			inst.Op == syntax.InstEmptyWidth && inst.Arg&^uint32(holds) == 0:
			todo = append(todo, inst.Out)
		case c >= 0 && consumes(inst, c):
			after = append(after, inst.Out)
		}
	}
	if c < 0 || len(after) == 0 && a.anchored {
		return failed
	}
	slices.Sort(after)
	return a.stateOf(slices.Compact(after), contextOf(c))
}

func (a *automaton) stateOf(places []uint32, before rune) *state {
	key := binary.AppendVarint(nil, int64(before))
	for _, at := range places {
		key = binary.AppendUvarint(key, uint64(at))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.states[string(key)]
	if s == nil && len(a.states) == maxStates {
		return unknown
	} else if s == nil {
		s = &state{places, before, make([]atomic.Pointer[state], a.maxClasses)}
		a.states[string(key)] = s
	}
	return s
}
