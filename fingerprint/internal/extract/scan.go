package extract

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
	"github.com/dejabug/dejabug/fingerprint/internal/lines"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
)

const (
	// MaxFailures is how many failed tests, crashes and events are kept of one file.
	MaxFailures = 1000
	// maxBlock is how many lines a reader looks through for the end of a block.
	maxBlock = 600
	// usualBlock is how many lines of a block are gathered without allocating.
	usualBlock = 32
	// maxText is how many bytes are kept of a block, and longLine of one line in it.
	maxText  = 12 << 10
	longLine = 3 << 10
)

// A scan is the state of reading one log.
type scan struct {
	win     *lines.Window
	redact  func(string) string
	readers []reader
	cache   [1 << 10]cleanLine // by line number
	seen    int                // the last line that moved has looked at
	hasText bool

	steps
	findings
	times

	search        *monitor.Search // nil once the file is known to be an ordinary log
	searchLines   int
	droppedEvents int
}

type cleanLine struct {
	n     int
	text  string
	gone  bool   // the line was the runner's own
	owner goTask // set for a line of go test -json
}

var scans = sync.Pool{New: func() any { return new(scan) }}

func newScan(redact func(string) string) *scan {
	s := scans.Get().(*scan)
	s.win, s.redact, s.readers = lines.Open(), redact, readers
	s.search = &monitor.Search{Redact: redact}
	s.start = 1
	return s
}

func (s *scan) close() {
	s.win.Close()
	*s = scan{}
	scans.Put(s)
}

// has reports whether line n exists and is at hand.
func (s *scan) has(n int) bool { return n >= s.win.First() && n <= s.win.Last() }

// line returns what a tool printed on line n, or "" if that is not at hand.
func (s *scan) line(n int) string { return s.cleaned(n).text }

// bare returns line n without its indent and its logger's tag.
func (s *scan) bare(n int) string { return trim(untag(s.line(n))) }

func (s *scan) cleaned(n int) *cleanLine {
	c := &s.cache[uint(n)%uint(len(s.cache))]
	if c.n == n {
		return c
	}
	if !s.has(n) {
		return &cleanLine{}
	}
	*c = cleanLine{n: n, gone: true}
	if s.head(n) != n {
		return c
	}
	raw := s.win.Raw(n)
	for next := n + 1; len(raw) < lines.MaxLine; next++ {
		rest, ok := clean.Continuation(s.win.Raw(next))
		if !ok {
			break
		}
		raw = slices.Concat(raw, rest)
	}
	text, kept := clean.Line(raw)
	c.text, c.gone = text, !kept
	if strings.HasPrefix(text, `{"`) {
		unwrapGoJSON(c)
	}
	if len(c.text) > longLine && !monitor.Is([]byte(c.text[:longLine])) {
		c.text = shorten(s.redact(c.text))
	}
	return c
}

// head returns the line that line n is the rest of, which is nearly always n.
func (s *scan) head(n int) int {
	for first := n; first > s.win.First() && n-first < maxBlock; first-- {
		if _, continued := clean.Continuation(s.win.Raw(first)); !continued {
			return first
		}
	}
	return n
}

// shorten takes the middle out of a long line, which must be redacted already.
func shorten(line string) string {
	if len(line) <= longLine {
		return line
	}
	head, tail := longLine*2/3, len(line)-longLine/4
	for !utf8.RuneStart(line[head]) {
		head--
	}
	for !utf8.RuneStart(line[tail]) {
		tail++
	}
	return line[:head] + " … " + line[tail:]
}

// hideKey overwrites the body of a private key that starts at line n. A block
// that starts within the key would not show the redactor what its lines are.
func (s *scan) hideKey(n int) {
	if raw := s.win.Raw(n); !bytes.Contains(raw, []byte("-----BEGIN ")) || bytes.Contains(raw, []byte("-----END ")) {
		return
	}
	const headerLines, shortestBodyLine = 4, 40
	for i := n + 1; s.has(i) && i-n < maxBlock; i++ {
		raw := s.win.Raw(i)
		if bytes.Contains(raw, []byte("-----END ")) {
			return
		}
		// A short line is the last of the body if the key ends after it.
		last := bytes.Contains(s.win.Raw(i+1), []byte("-----END "))
		if !last && longestBase64(raw) < shortestBodyLine {
			if i-n > headerLines {
				return
			}
			continue
		}
		for j := range raw {
			raw[j] = ' '
		}
		s.cache[uint(i)%uint(len(s.cache))].n = 0
	}
}

func longestBase64(raw []byte) int {
	longest, run := 0, 0
	for _, b := range raw {
		if run++; !isLetter(b) && !isDigit(b) && b != '+' && b != '/' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// text joins the lines from..to.
func (s *scan) text(from, to int) string {
	if from == to {
		return s.line(from)
	}
	block := make([]string, 0, usualBlock)
	for n := from; n <= to; n++ {
		if c := s.cleaned(n); !c.gone {
			block = append(block, c.text)
		}
	}
	return join(block)
}

// join makes one text of a block, leaving out whole lines in the middle of a long one.
func join(block []string) string {
	text := strings.Join(block, "\n")
	if len(text) > maxText {
		head := strings.LastIndexByte(text[:maxText*2/3], '\n')
		tail := len(text) - maxText/3
		if i := strings.IndexByte(text[tail:], '\n'); i >= 0 {
			tail += i
		} else {
			tail = len(text)
		}
		text = text[:max(head, 0)] + "\n…" + text[tail:]
	}
	return strings.Trim(text, "\n")
}

// until returns the last line of the block that starts at line n: the last that
// is not blank before one for which stop holds, or at which the runner speaks.
func (s *scan) until(n int, stop func(line string) bool) int {
	end := n
	for i := n + 1; i <= n+maxBlock && s.has(i); i++ {
		c := s.cleaned(i)
		if c.gone && s.startsStep(i) || !c.gone && (stop(c.text) || isClosing(c.text)) {
			break
		}
		if c.text != "" {
			end = i
		}
	}
	return end
}

// untilLike is until, for a block that ends before a line like one of the forms.
func (s *scan) untilLike(n int, forms ...string) int {
	return s.until(n, func(line string) bool { return like(trim(untag(line)), forms...) })
}

// paragraph returns the last line before the first blank one after line n.
func (s *scan) paragraph(n int) int {
	return s.until(n, func(line string) bool { return untag(line) == "" })
}

// indented returns the last of the lines after line n that are indented further.
func (s *scan) indented(n int) int {
	depth := indent(untag(s.line(n)))
	return s.until(n, func(line string) bool {
		line = untag(line)
		return line != "" && indent(line) <= depth
	})
}

// back returns the nearest of the within lines before line n, in the same step,
// that is like one of the forms, or 0.
func (s *scan) back(n, within int, forms ...string) int {
	for i := n - 1; i >= max(n-within, s.start, s.win.First()); i-- {
		if like(s.bare(i), forms...) {
			return i
		}
	}
	return 0
}

// ahead returns the nearest of the within lines after line n that is like one of the forms, or 0.
func (s *scan) ahead(n, within int, forms ...string) int {
	for i := n + 1; i <= min(n+within, s.win.Last()); i++ {
		if like(s.bare(i), forms...) {
			return i
		}
	}
	return 0
}

// next returns the first line after line n that is not blank, if it is near.
func (s *scan) next(n int) int {
	const near = 4
	for i := n + 1; i < n+near; i++ {
		if s.bare(i) != "" {
			return i
		}
	}
	return n + near
}
