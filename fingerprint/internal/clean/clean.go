// Package clean peels from a line of a log all that a terminal or a CI system
// wrapped around it, so that a wrapped log reads as the bare one does.
package clean

import (
	"strings"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint/internal/decode"
)

// Line returns what a tool printed on one raw line. The result is valid UTF-8
// with no control character but tab. If the line holds nothing but a CI
// system's own marks, kept is false.
func Line(raw string) (line string, kept bool) {
	line = Screen(raw)
	if line == "" {
		return "", !strings.Contains(raw, "travis_") && !strings.Contains(raw, "section_")
	}
	return unmark(Unstamp(line))
}

// Screen returns what a terminal would show of raw: no colours or other
// escapes, and only the last of the texts that redrew the line.
func Screen(raw string) string {
	raw = strings.TrimRight(raw, "\r ")
	if plain(raw) {
		return raw
	}
	out := make([]byte, 0, len(raw))
	redraw := false
	for i := 0; i < len(raw); i++ {
		switch b := raw[i]; {
		case b >= ' ' && b != 0x7f || b == '\t':
			if redraw {
				out, redraw = out[:0], false
			}
			run := i
			for i+1 < len(raw) && raw[i+1] >= ' ' && raw[i+1] != 0x7f {
				i++
			}
			out = append(out, raw[run:i+1]...)
		case b == '\r':
			redraw = true
		case b == '\b':
			_, width := utf8.DecodeLastRune(out)
			out = out[:len(out)-width]
		case b == 0x1b:
			end := i + escapeLen(raw[i:])
			if escape := raw[i:end]; escape == "\x1b[G" || escape == "\x1b[0G" || escape == "\x1b[1G" {
				redraw = true // to the first column, as \r
			}
			i = end - 1
		}
	}
	return strings.TrimRight(Printable(string(out)), " \t")
}

// plain reports whether s is all printable ASCII, as most lines are.
func plain(s string) bool {
	for i := range len(s) {
		if s[i]-' ' >= 0x7f-' ' && (s[i] != '\t' || i == len(s)-1) {
			return false
		}
	}
	return true
}

// Printable makes s valid UTF-8, and drops the control characters other than
// tab and newline, and the marks that hide or reorder text.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < 0x7f, r == '\t', r == '\n':
			return r
		case r == 0xa0:
			return ' '
		case r < 0xa0, r == 0xfeff, r == 0x200b, r >= 0x2028 && r <= 0x202e, r >= 0x2066 && r <= 0x2069:
			return -1
		}
		return r
	}, decode.Repair(s))
}

// escapeLen returns the length of the escape sequence that s starts with.
func escapeLen(s string) int {
	// Jenkins hides a serialized note between "conceal" and "reset".
	if strings.HasPrefix(s, "\x1b[8mha:") {
		if end := strings.Index(s, "\x1b[0m"); end >= 0 {
			return end
		}
		return len(s)
	}
	if len(s) < 2 {
		return 1
	}
	i := 2
	switch s[1] {
	case '[': // parameters, then a final letter
		for i < len(s) && s[i] >= ' ' && s[i] < '@' {
			i++
		}
		return min(i+1, len(s))
	case ']', '_', 'P', '^': // a string, such as a link or Buildkite's stamp
		for ; i < len(s); i++ {
			if s[i] == '\a' {
				return i + 1
			} else if s[i] == 0x1b {
				return i // the terminator is an escape of its own
			}
		}
	case '(', ')':
		return min(3, len(s))
	case 0x1b:
		return 1
	}
	return i
}
