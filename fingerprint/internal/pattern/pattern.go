// Package pattern makes regular expressions cheap where most texts do not match.
//
// Package regexp takes microseconds to turn a line down, and each line of a
// failure is tried against dozens of expressions. A [Pattern] gives the same
// answers, but first asks an automaton that takes one table look-up a byte.
// Only a text that matches, or is not ASCII, goes on to package regexp.
package pattern

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression that is compiled on first use. Its methods
// are those of [regexp.Regexp], and it is safe for concurrent use.
type Pattern struct {
	re        func() *regexp.Regexp
	automaton func() *automaton
}

// New returns the Pattern for a constant expression. If that is not valid, its first use panics.
func New(expr string) *Pattern {
	return &Pattern{
		re:        sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) }),
		automaton: sync.OnceValue(func() *automaton { return newAutomaton(expr) }),
	}
}

func (p *Pattern) misses(s string) bool { return p.automaton().run(s) == no }

// MatchString reports whether s holds a match.
func (p *Pattern) MatchString(s string) bool {
	answer := p.automaton().run(s)
	return answer == yes || answer == unsure && p.re().MatchString(s)
}

// FindString returns the first match in s, or "".
func (p *Pattern) FindString(s string) string {
	if p.misses(s) {
		return ""
	}
	return p.re().FindString(s)
}

// FindStringSubmatch returns the first match in s and its groups, or nil.
func (p *Pattern) FindStringSubmatch(s string) []string {
	if p.misses(s) {
		return nil
	}
	return p.re().FindStringSubmatch(s)
}

// FindStringSubmatchIndex returns the offsets of the first match in s and of its groups, or nil.
func (p *Pattern) FindStringSubmatchIndex(s string) []int {
	if p.misses(s) {
		return nil
	}
	return p.re().FindStringSubmatchIndex(s)
}

// ReplaceAllString replaces each match in s, expanding $1 and the like.
func (p *Pattern) ReplaceAllString(s, with string) string {
	if p.misses(s) {
		return s
	}
	return p.re().ReplaceAllString(s, with)
}

// Regexp returns the expression itself, for the methods that a Pattern lacks.
func (p *Pattern) Regexp() *regexp.Regexp { return p.re() }
