// Package dfa puts a deterministic automaton in front of a regular expression.
//
// Package regexp tries each branch at each byte, and most of what we ask it is about lines that
// do not match. The automaton says so at one lookup a byte. It gives no other result than regexp does.
package dfa

import (
	"regexp"
	"sync"
)

// A Regexp has the methods of [regexp.Regexp], and is safe for concurrent use.
type Regexp struct {
	*regexp.Regexp
	automaton func() *automaton
}

// MustCompile is [regexp.MustCompile].
func MustCompile(pattern string) *Regexp {
	return &Regexp{regexp.MustCompile(pattern), sync.OnceValue(func() *automaton { return newAutomaton(pattern) })}
}

// MatchString is [regexp.Regexp.MatchString].
func (re *Regexp) MatchString(s string) bool {
	end := re.automaton().run(s)
	return end == matched || end == unknown && re.Regexp.MatchString(s)
}

func (re *Regexp) lacks(s string) bool { return re.automaton().run(s) == failed }

// FindString is [regexp.Regexp.FindString].
func (re *Regexp) FindString(s string) string {
	if re.lacks(s) {
		return ""
	}
	return re.Regexp.FindString(s)
}

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (re *Regexp) FindStringSubmatch(s string) []string {
	if re.lacks(s) {
		return nil
	}
	return re.Regexp.FindStringSubmatch(s)
}

// FindAllString is [regexp.Regexp.FindAllString].
func (re *Regexp) FindAllString(s string, n int) []string {
	if re.lacks(s) {
		return nil
	}
	return re.Regexp.FindAllString(s, n)
}

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (re *Regexp) ReplaceAllString(s, with string) string {
	if re.lacks(s) {
		return s
	}
	return re.Regexp.ReplaceAllString(s, with)
}

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (re *Regexp) FindStringIndex(s string) []int {
	if re.lacks(s) {
		return nil
	}
	return re.Regexp.FindStringIndex(s)
}

// FindStringSubmatchIndex is [regexp.Regexp.FindStringSubmatchIndex].
func (re *Regexp) FindStringSubmatchIndex(s string) []int {
	if re.lacks(s) {
		return nil
	}
	return re.Regexp.FindStringSubmatchIndex(s)
}

// FindAllStringIndex is [regexp.Regexp.FindAllStringIndex].
func (re *Regexp) FindAllStringIndex(s string, n int) [][]int {
	if re.lacks(s) {
		return nil
	}
	return re.Regexp.FindAllStringIndex(s, n)
}

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (re *Regexp) FindAllStringSubmatch(s string, n int) [][]string {
	if re.lacks(s) {
		return nil
	}
	return re.Regexp.FindAllStringSubmatch(s, n)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (re *Regexp) ReplaceAllStringFunc(s string, with func(string) string) string {
	if re.lacks(s) {
		return s
	}
	return re.Regexp.ReplaceAllStringFunc(s, with)
}
