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
