// Package clip shortens text without splitting a character.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Head returns the start of s, at most n bytes long.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Tail returns the end of s, at most n bytes long.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	at := len(s) - max(n, 0)
	for at < len(s) && !utf8.RuneStart(s[at]) {
		at++
	}
	return s[at:]
}

// Ends returns s in at most n bytes, with an ellipsis for its middle. A chain
// of wrapped errors says what was tried at its start and why not at its end,
// so both are worth more than what lies between.
func Ends(s string, n int) string {
	const gap = " … "
	if len(s) <= n {
		return s
	}
	if n <= len(gap) {
		return Head(s, n)
	}
	half := (n - len(gap)) / 2
	head, tail := Head(s, half), Tail(s, half)
	// Half a word would read as another word.
	if i := strings.LastIndexAny(head, " \n"); i > half/2 {
		head = head[:i]
	}
	if i := strings.IndexAny(tail, " \n"); i >= 0 && i < half/2 {
		tail = tail[i+1:]
	}
	return head + gap + tail
}

// Spaces returns the words of s with one blank between them.
func Spaces(s string) string {
	before := byte(' ')
	for i := range len(s) {
		c := s[i]
		if c < ' ' || c >= utf8.RuneSelf || c == ' ' && (before == ' ' || i == len(s)-1) {
			return strings.Join(strings.Fields(s), " ")
		}
		before = c
	}
	return s
}
