package junit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// A lexer reads XML as test runners write it, which is not always well formed.
// encoding/xml would hold each text node whole, and stop at the first fault.
type lexer struct {
	in   *bufio.Reader
	line int
	err  error // what ended the input, other than its end
}

type tag struct {
	name           string // in lower case, without a namespace
	closing, empty bool   // </name> and <name/>
	line           int
	attrs          map[string]*text
}

const maxName = 64

// window returns at least n unread bytes, or all that are left.
func (l *lexer) window(n int) []byte {
	b, err := l.in.Peek(max(n, l.in.Buffered()))
	if err != nil && !errors.Is(err, io.EOF) && l.err == nil {
		l.err = err
	}
	return b
}

// take consumes b, which is the start of the window, and adds it to any text.
func (l *lexer) take(b []byte, to *text, literal bool) {
	l.line += bytes.Count(b, []byte{'\n'})
	to.add(b, literal)
	_, _ = l.in.Discard(len(b)) // the bytes are buffered, so this cannot fail
}

// until consumes all before the next end, and reports whether there is one.
func (l *lexer) until(end string, to *text, literal bool) bool {
	for {
		b := l.window(len(end))
		if len(b) < len(end) {
			l.take(b, to, literal)
			return false
		}
		if before, _, found := bytes.Cut(b, []byte(end)); found {
			l.take(before, to, literal)
			return true
		}
		l.take(b[:len(b)-len(end)+1], to, literal)
	}
}

// accept consumes s if it comes next.
func (l *lexer) accept(s string) bool {
	b := l.window(len(s))
	if len(b) < len(s) || string(b[:len(s)]) != s {
		return false
	}
	l.take(b[:len(s)], nil, false)
	return true
}

// next returns the next tag that has a meaning in a report. All before it goes
// to the text, other tags too: in a message, those are an unescaped "<init>".
func (l *lexer) next(to *text) (tag, bool) {
	for l.until("<", to, false) {
		switch {
		case l.accept("<![CDATA["):
			l.until("]]>", to, true)
			l.accept("]]>")
		case l.accept("<!--"):
			l.until("-->", nil, false)
			l.accept("-->")
		default:
			b := l.window(maxName)
			t, n := tagName(b)
			if _, known := elements[t.name]; !known {
				l.take(b[:1], to, false)
				continue
			}
			t.line = l.line
			l.take(b[:n], nil, false)
			whole := l.attributes(&t)
			return t, whole || len(t.attrs) > 0
		}
	}
	return tag{}, false
}

// tagName reads the name after the "<" that b starts with, and says where it ends.
func tagName(b []byte) (tag, int) {
	var t tag
	start := 1
	if t.closing = len(b) > 1 && b[1] == '/'; t.closing {
		start++
	}
	end := nameEnd(b, start)
	name := b[start:end]
	t.name = strings.ToLower(string(name[bytes.LastIndexByte(name, ':')+1:]))
	return t, end
}

func nameEnd(b []byte, i int) int {
	for i < min(len(b), maxName) && b[i] > ' ' && !strings.ContainsRune(`<>/="'`, rune(b[i])) {
		i++
	}
	return i
}

// attributes reads the rest of a tag, and reports whether the tag has an end.
func (l *lexer) attributes(t *tag) bool {
	var name string
	for {
		b := l.window(maxName)
		if len(b) == 0 {
			return false
		}
		switch c := b[0]; c {
		case '>':
			l.take(b[:1], nil, false)
			return true
		case '<':
			return true
		case '"', '\'':
			l.take(b[:1], nil, false)
			t.empty = false
			l.attribute(t, name, string(c))
		default:
			end := nameEnd(b, 0)
			if end > 0 {
				name = strings.ToLower(string(b[:end]))
			}
			t.empty = c == '/' || t.empty && c <= ' '
			l.take(b[:max(end, 1)], nil, false)
		}
	}
}

func (l *lexer) attribute(t *tag, name, quote string) {
	var value *text
	if attributes[name] && t.attrs[name] == nil {
		if t.attrs == nil {
			t.attrs = make(map[string]*text, 4)
		}
		value = new(text)
		t.attrs[name] = value
	}
	l.until(quote, value, false)
	l.accept(quote)
}

// Sniff reports whether head, the start of a file, is that of a JUnit report.
func Sniff(head []byte) bool {
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
	for {
		head = bytes.TrimSpace(head)
		var end string
		switch {
		case !bytes.HasPrefix(head, []byte("<")):
			return false
		case bytes.HasPrefix(head, []byte("<!--")):
			end = "-->"
		case bytes.HasPrefix(head, []byte("<?")):
			end = "?>"
		default:
			// Some tools put a root of their own, or a DOCTYPE, around the suites.
			if t, _ := tagName(head); elements[t.name] == suiteElement || elements[t.name] == caseElement {
				return true
			}
			end = ">"
		}
		_, head, _ = bytes.Cut(head, []byte(end))
		if end == ">" {
			head = bytes.TrimLeft(head, "]> \t\r\n")
		}
	}
}
