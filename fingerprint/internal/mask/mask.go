// Package mask finds the parts of a text that vary from run to run.
package mask

import (
	"regexp"
	"strings"
)

// A Span is a volatile part of a text, and what stands for it.
type Span struct {
	Start, End int
	As         string
}

var number = regexp.MustCompile(`\b[0-9a-f]*[0-9][0-9a-f]*`)

// FindWith returns the volatile parts of text.
func FindWith(text string, _, _ []*regexp.Regexp) []Span {
	var spans []Span
	for _, m := range number.FindAllStringIndex(text, -1) {
		spans = append(spans, Span{m[0], m[1], "<n>"})
	}
	return spans
}

// Apply replaces each span of text.
func Apply(text string, spans []Span) string {
	var b strings.Builder
	at := 0
	for _, s := range spans {
		b.WriteString(text[at:s.Start])
		b.WriteString(s.As)
		at = s.End
	}
	return b.String() + text[at:]
}

// Stem returns a name without its generated parts.
func Stem(name string) string { return strings.TrimRight(name, "-0123456789") }
