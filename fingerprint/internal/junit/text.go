package junit

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
)

const (
	// keep is how much of each end of a long text is reported.
	keep = 6 << 10
	// margin more is read on the inner side of each end and dropped after
	// redaction, so that a secret across the cut is still whole when it is sought.
	margin = 4 << 10
	held   = keep + margin
)

// A text holds the two ends of an element's content, still escaped. A nil text
// discards what it is given.
type text struct {
	head, tail []byte
	cut        bool
}

// add appends b. Literal bytes, those of a CDATA section, hold no entities.
func (t *text) add(b []byte, literal bool) {
	if t == nil {
		return
	}
	if len(b) > 3*held {
		t.add(b[:held-len(t.head)], literal)
		t.tail, t.cut = t.tail[:0], true
		b = b[len(b)-held:]
	}
	for literal {
		i := bytes.IndexByte(b, '&')
		if i < 0 {
			break
		}
		t.write(b[:i])
		t.write(ampersand)
		b = b[i+1:]
	}
	t.write(b)
}

var ampersand = []byte("&amp;")

func (t *text) write(b []byte) {
	n := min(len(b), held-len(t.head))
	t.head = append(t.head, b[:n]...)
	t.tail = append(t.tail, b[n:]...)
	if len(t.tail) > 3*held {
		t.tail, t.cut = append(t.tail[:0], t.tail[len(t.tail)-held:]...), true
	}
}

func (t *text) reset() { *t = text{head: t.head[:0], tail: t.tail[:0]} }

// raw returns the start of the text as it was written.
func (t *text) raw() string {
	if t == nil {
		return ""
	}
	return string(t.head)
}

// read returns the text decoded, cleaned and redacted, and only then cut.
func (t *text) read(redact func(string) string) string {
	if t == nil {
		return ""
	}
	var head, tail string
	if t.cut {
		head, tail = redact(decode(string(t.head))), redact(decode(string(t.tail)))
		head, tail = clip.Head(head, len(head)-margin), clip.Tail(tail, len(tail)-margin)
	} else {
		head = redact(decode(string(t.head) + string(t.tail)))
		if len(head) <= 2*keep {
			return trim(head)
		}
		tail = head
	}
	head, tail = clip.Head(head, keep), clip.Tail(tail, keep)
	if i := strings.LastIndexByte(head, '\n'); i > keep/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i < keep/2 {
		tail = tail[i+1:]
	}
	return trim(head + "\n…\n" + tail)
}

// trim drops the blank lines around s, but keeps its first line's indentation.
func trim(s string) string {
	s = strings.TrimRightFunc(s, unicode.IsSpace)
	lead := len(s) - len(strings.TrimLeftFunc(s, unicode.IsSpace))
	return s[strings.LastIndexByte(s[:lead], '\n')+1:]
}

// colour matches a terminal sequence. XML forbids the ESC that starts one, so
// writers put various things in its place.
var colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|(?:\x{fffd}|␛|#x1[Bb]|&(?:amp)?#27;|\\u001[Bb]|\\x1[Bb])\[[0-9;]*[mK]`)

func decode(s string) string {
	s = strings.ToValidUTF8(unescape(s), "\ufffd")
	if strings.ContainsAny(s, "\x1b\ufffd␛#\\") {
		s = colour.ReplaceAllLiteralString(s, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

// unescape replaces XML's own entities. Those that a DOCTYPE declares stay as
// they are, so a report can neither grow nor name a file to be read.
func unescape(s string) string {
	const longest = len("#x0010FFFF;")
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, "&")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		name, _, closed := strings.Cut(after[:min(len(after), longest)], ";")
		if r, ok := entity(name); ok && closed {
			b.WriteRune(r)
			s = after[len(name)+1:]
		} else {
			b.WriteByte('&')
			s = after
		}
	}
}

func entity(name string) (rune, bool) {
	digits, numeric := strings.CutPrefix(name, "#")
	if !numeric {
		r, ok := entities[name]
		return r, ok
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseInt(digits, base, 32)
	return rune(n), err == nil
}
