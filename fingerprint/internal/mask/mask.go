// Package mask finds the parts of a text that vary from run to run.
//
// It goes by shape alone, in one pass: times, durations, addresses, ids,
// versions, machine-specific folders, generated names and counts. It leaves
// what tells causes apart, such as exit and status codes. Its output feeds
// signatures, so any change here needs a new algorithm version.
package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/memo"
)

// What stands for each kind of volatile part.
const (
	Time     = "<time>"
	Duration = "<duration>"
	Size     = "<size>"
	Number   = "<n>"
	ID       = "<id>"
	Host     = "<host>"
	Version  = "<version>"
	Dir      = "<dir>"
	Query    = "<query>"
	Cut      = "<cut>"
	Custom   = "<masked>"
)

var placeholders = []string{Number, ID, Time, Duration, Size, Host, Version, Dir, Query, Cut, Custom}

// PlaceholderLen returns the length of the placeholder that s starts with, or 0.
func PlaceholderLen(s string) int {
	if strings.HasPrefix(s, "<") {
		for _, p := range placeholders {
			if strings.HasPrefix(s, p) {
				return len(p)
			}
		}
	}
	return 0
}

// A Span is a volatile part of a text, and what stands for it.
type Span struct {
	Start, End int
	As         string
}

// String returns text with a placeholder for each volatile part.
var String = memo.Recent(func(text string) string { return Apply(text, Find(text)) })

// Apply replaces each span of text.
func Apply(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	at := 0
	for _, s := range spans {
		b.WriteString(text[at:s.Start])
		b.WriteString(s.As)
		at = s.End
	}
	b.WriteString(text[at:])
	return b.String()
}

// Find returns the volatile parts of text, in order and without overlap.
func Find(text string) []Span {
	var spans []Span
	for i := 0; i < len(text); {
		c := text[i]
		if !isAlnum(c) && c != '/' && c != '[' && c != '?' && c != ':' && c != '~' {
			i++
			continue
		}
		s, next := match(text, i)
		if s.End > s.Start {
			spans = append(spans, s)
		}
		i = next
	}
	return spans
}

// A shape returns the length of its match at text[i:], or 0.
type shape struct {
	as  string
	len func(text string, i int) int
}

// shapes are tried in order at the start of each word, the more particular first.
var shapes = []shape{
	{ID, idValueLen}, {Cut, elisionLen}, {Time, timeLen}, {ID, uuidLen}, {Host, addressLen}, {Host, hostLen},
	{Version, versionLen}, {Duration, durationLen}, {Size, sizeLen},
}

// match returns what is volatile at text[i:], if anything, and where to go on.
func match(text string, i int) (Span, int) {
	whole := func(as string, n int) (Span, int) { return Span{i, i + n, as}, i + max(n, 1) }
	// Most of a message is small letters between spaces, with which no shape begins. A short word with a vowel is no id either.
	if end := span(text, i, isLower); end > i && byteAt(text, i-1) == ' ' && byteAt(text, end) == ' ' {
		if end-i < minBareHash && span(text, i, isConsonant) < end {
			return Span{}, end
		}
		return matchWord(text, i)
	}
	if n := dirLen(text, i); n > 0 {
		return whole(Dir, n)
	}
	switch text[i] {
	case '/', '~':
		return Span{}, i + 1
	case '?':
		return whole(Query, queryLen(text, i))
	case '[', ':':
		return whole(Host, ipv6Len(text, i))
	}
	for _, s := range shapes {
		if n := s.len(text, i); n > 0 {
			return whole(s.as, n)
		}
	}
	return matchWord(text, i)
}

// FindWith is Find under a user's rules: what matches one of extra is volatile
// too, and what matches one of keep never is.
func FindWith(text string, extra, keep []*regexp.Regexp) []Span {
	spans := Find(text)
	for _, s := range matches(text, extra) {
		// A rule for part of a word takes the built-in spans that it touches along.
		for _, t := range spans {
			if overlap(s, t) {
				s.Start, s.End = min(s.Start, t.Start), max(s.End, t.End)
			}
		}
		spans = append(slices.DeleteFunc(spans, func(t Span) bool { return overlap(s, t) }), s)
	}
	for _, s := range matches(text, keep) {
		spans = without(spans, s)
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

func matches(text string, patterns []*regexp.Regexp) []Span {
	var spans []Span
	for _, re := range patterns {
		for _, m := range re.FindAllStringIndex(text, -1) {
			if m[1] > m[0] {
				spans = append(spans, Span{m[0], m[1], Custom})
			}
		}
	}
	return spans
}

// without returns what lies outside hole of each span: keeping a port still masks its address.
func without(spans []Span, hole Span) []Span {
	var rest []Span
	for _, s := range spans {
		if !overlap(s, hole) {
			rest = append(rest, s)
			continue
		}
		if s.Start < hole.Start {
			rest = append(rest, Span{s.Start, hole.Start, s.As})
		}
		if hole.End < s.End {
			rest = append(rest, Span{hole.End, s.End, s.As})
		}
	}
	return rest
}

func overlap(a, b Span) bool { return a.Start < b.End && b.Start < a.End }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// byteAt returns text[i], or 0 outside the text.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// span returns the end of the run of bytes at text[i:] that are ok.
func span(text string, i int, ok func(byte) bool) int {
	for i < len(text) && ok(text[i]) {
		i++
	}
	return i
}

// maxLookahead bounds how far a shape looks ahead, which keeps the pass linear.
const maxLookahead = 512

// ahead returns the run of letters, digits and extra bytes at text[i:].
func ahead(text string, i int, extra string) string {
	end := i
	for end < min(len(text), i+maxLookahead) && (isAlnum(text[end]) || strings.IndexByte(extra, text[end]) >= 0) {
		end++
	}
	return text[i:end]
}

func hasDigit(s string) bool { return span(s, 0, func(c byte) bool { return !isDigit(c) }) < len(s) }
