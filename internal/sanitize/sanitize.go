// Package sanitize removes the characters with which untrusted text could
// control a terminal, or hide or reorder what a reader sees.
package sanitize

import (
	"regexp"
	"strings"
	"unicode"
)

// IsControl reports whether r is obeyed rather than shown: a control character,
// a bidirectional override, or a line or paragraph separator.
func IsControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Replace puts another character in place of each control character but "\n"
// and "\t". A negative one drops them. Invalid UTF-8 becomes U+FFFD.
func Replace(text string, with rune) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && IsControl(r) {
			return with
		}
		return r
	}, text)
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
	spaces   = strings.NewReplacer("\n", " ", "\t", " ")
	colour   = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
)

// Text drops control characters, and leaves "\n" as the only line end.
func Text(text string) string { return Replace(lineEnds.Replace(text), -1) }

// Line is [Text] on one line.
func Line(text string) string { return spaces.Replace(Text(text)) }

// StripColours removes a terminal's escape sequences for colour and cursor movement.
func StripColours(text string) string { return colour.ReplaceAllString(text, "") }
