package terminal

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/dejabug/dejabug/internal/sanitize"
)

// A Style is how text looks on a terminal with colour.
type Style string

// The styles. They use the terminal's own palette, so they suit light and dark themes.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Of returns text in the style.
func (s Style) Of(text string) Span { return Span{s, text} }

var flatten = strings.NewReplacer("\n", " ", "\t", "    ")

// oneLine replaces control characters, line ends and tabs, so that the text's width can be measured.
func oneLine(text string) string {
	return flatten.Replace(sanitize.Replace(text, unicode.ReplacementChar))
}

// split returns as many of text's first characters as fit in width cells, and the rest.
func split(text string, width int) (head, rest string) {
	state := -1
	for rest = text; rest != ""; {
		_, after, cells, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if width -= cells; width < 0 {
			break
		}
		rest, state = after, next
	}
	return text[:len(text)-len(rest)], rest
}

// fitWidth shortens text to width cells, and shows that it did.
func fitWidth(text string, width int) string {
	if _, rest := split(text, width); rest == "" {
		return text
	}
	head, _ := split(text, width-1)
	return head + "…"
}

// wrap breaks spans into lines of at most width cells, at a space where there is one.
func wrap(spans []Span, width int) [][]Span {
	lines := [][]Span{nil}
	room := width
	for _, span := range spans {
		for text := oneLine(span.Text); text != ""; {
			head, rest := split(text, room)
			if rest != "" && rest[0] != ' ' {
				if space := strings.LastIndexByte(head, ' '); space >= 0 {
					head, rest = text[:space+1], text[space+1:]
				} else if room < width {
					head, rest = "", text
				}
			}
			last := &lines[len(lines)-1]
			*last = append(*last, span.Style.Of(head))
			room -= uniseg.StringWidth(head)
			if text = strings.TrimLeft(rest, " "); rest != "" {
				lines, room = append(lines, nil), width
			}
		}
	}
	if last := len(lines) - 1; last > 0 && lines[last] == nil {
		return lines[:last]
	}
	return lines
}
