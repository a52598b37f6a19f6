// Package cause picks what identifies a failure out of all that it printed.
package cause

import "strings"

// A Cause is what identifies a failure.
type Cause struct {
	Message string // the cause in one line
	Text    string // what the signature is made from
	Path    string // the source file named, if any
}

// Of returns the cause in one failure's cleaned and redacted text.
func Of(text string) Cause {
	text = strings.TrimSpace(text)
	first, _, _ := strings.Cut(text, "\n")
	return Cause{Message: first, Text: strings.ToValidUTF8(text[:min(len(text), 1500)], "")}
}

// Empty reports whether text says no more than that something failed.
func Empty(text string) bool { return len(strings.Fields(text)) < 2 }

// OfTail returns the cause in the last lines of a log, and its line or -1.
func OfTail(lines []string) (found Cause, at int, fatal bool) {
	return Of(lines[len(lines)-1]), len(lines) - 1, false
}
