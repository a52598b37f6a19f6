// Package clean peels from a line of a log all that a terminal or a CI system
// wrapped around it, so that a wrapped log reads as the bare one does.
package clean

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Line returns one raw line without its escapes and time stamps. The result is valid UTF-8 with
// no control character but tab. If it held only a mark that a CI system hides, kept is false.
func Line(raw []byte) (line string, kept bool) {
	line = Screen(raw)
	hidden := len(raw) - len(line)
	line = Unstamp(line)
	// A mark is redrawn at once: by nothing, by a section's title, or by what Travis echoes.
	if hidden > len("travis_") && bytes.IndexByte(raw[:len(raw)-1], '\r') >= 0 {
		if contains(raw, "section_start:") || line == "" && (contains(raw, "travis_") || contains(raw, "section_end:")) {
			return "", false
		}
	}
	return line, true
}

func contains(raw []byte, s string) bool { return bytes.Contains(raw, []byte(s)) }

// Screen returns what a terminal would show of raw: no colours or other
// escapes, and only the last of the texts that redrew the line.
func Screen(raw []byte) string {
	raw = trimEnd(raw)
	run := plainLen(raw)
	if run == len(raw) {
		return string(raw)
	}
	var room [256]byte
	out, ascii, redraw := room[:0], true, false
	for ; len(raw) > 0; run = plainLen(raw) {
		for run < len(raw) && (raw[run] == '\t' || raw[run] >= utf8.RuneSelf) {
			run, ascii = run+1, ascii && raw[run] == '\t'
		}
		switch {
		case run > 0 && redraw:
			out, redraw = append(out[:0], raw[:run]...), false
		case run > 0:
			out = append(out, raw[:run]...)
		case raw[0] == '\r':
			redraw = true
		case raw[0] == '\b':
			_, width := utf8.DecodeLastRune(out)
			out = out[:len(out)-width]
		case raw[0] == 0x1b:
			run = escapeLen(raw)
			if escape := raw[:run]; string(escape) == "\x1b[G" || string(escape) == "\x1b[0G" || string(escape) == "\x1b[1G" {
				redraw = true // to the first column, as \r
			} else if redraw && escape[run-1] == 'K' {
				out = out[:0]
			}
		}
		raw = raw[max(run, 1):]
	}
	if ascii {
		return string(trimEnd(out))
	}
	return trimEnd(Printable(string(out)))
}

func trimEnd[T string | []byte](s T) T {
	for n := len(s); n > 0 && (s[n-1] == ' ' || s[n-1] == '\t' || s[n-1] == '\r'); n-- {
		s = s[:n-1]
	}
	return s
}

// plainLen returns how many printable ASCII bytes s starts with.
func plainLen(s []byte) int {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	n := 0
	// Eight at a time: only a byte below the blank or above the tilde sets a high bit.
	for ; n+8 <= len(s); n += 8 {
		if w := binary.LittleEndian.Uint64(s[n:]); (w|(w+ones)|(w-' '*ones))&high != 0 {
			break
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] < 0x7f {
		n++
	}
	return n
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
	}, s)
}

// escapeLen returns the length of the escape sequence that s starts with.
func escapeLen(s []byte) int {
	// Jenkins hides a serialized note between "conceal" and "reset".
	if bytes.HasPrefix(s, []byte("\x1b[8mha:")) {
		if end := bytes.Index(s, []byte("\x1b[0m")); end >= 0 {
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
			switch s[i] {
			case '\a':
				return i + 1
			case 0x1b:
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
