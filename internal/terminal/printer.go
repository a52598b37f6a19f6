// Package terminal formats output for a terminal: colour, tables, wrapped text and progress.
//
// Text from logs, file names and trackers is untrusted. Whatever passes through
// a [Printer] has its control characters replaced. Output to a file or pipe has no colour
// and is never cut.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/dejabug/dejabug/internal/sanitize"
)

const (
	unlimited = math.MaxInt32
	// minWidth is the narrowest screen that is laid out for; a narrower one wraps by itself.
	minWidth  = 40
	eraseLine = "\r\x1b[K"
)

// A Printer writes to one stream. It is safe for concurrent use.
type Printer struct {
	w      io.Writer
	screen bool
	colour bool
	width  int

	mu           sync.Mutex
	err          error
	nextProgress time.Time
	drawn        bool // a progress line is on the screen
}

// New returns a Printer for w. It honours NO_COLOR and TERM=dumb.
func New(w io.Writer) *Printer {
	p := &Printer{w: w, width: unlimited}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		p.screen = os.Getenv("TERM") != "dumb" && enableEscapes(f)
		p.colour = p.screen && os.Getenv("NO_COLOR") == ""
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			p.width = max(width, minWidth)
		}
	}
	return p
}

// Err returns the first error in writing.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *Printer) emit(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.emitLocked(data)
}

func (p *Printer) emitLocked(data []byte) {
	if p.drawn {
		data, p.drawn = append([]byte(eraseLine), data...), false
	}
	if p.err == nil && len(data) > 0 {
		_, p.err = p.w.Write(data)
	}
}

// Write prints text as it is, except for control codes. It keeps newlines and tabs.
func (p *Printer) Write(text []byte) (int, error) {
	p.emit([]byte(sanitize.Replace(string(text), unicode.ReplacementChar)))
	if err := p.Err(); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Line prints the spans as one line, whole, so that a path or link in it can be copied.
func (p *Printer) Line(spans ...Span) { p.emit(p.appendLine(nil, spans...)) }

// Linef prints one plain line.
func (p *Printer) Linef(format string, args ...any) { p.Line(Plain.Of(fmt.Sprintf(format, args...))) }

// Wrap prints the spans after label, on as many lines as the screen needs, each indented past the label.
func (p *Printer) Wrap(label Span, spans ...Span) {
	indent := uniseg.StringWidth(oneLine(label.Text))
	var out []byte
	for _, line := range wrap(spans, max(p.width-indent, minWidth/2)) {
		out = p.appendLine(out, append([]Span{label}, line...)...)
		label = Plain.Of(strings.Repeat(" ", indent))
	}
	p.emit(out)
}

// Quote prints the spans, a line of a log, behind a bar.
func (p *Printer) Quote(indent string, spans ...Span) {
	bar := Dim.Of(indent + "│ ")
	var out []byte
	for _, line := range wrap(spans, p.width-uniseg.StringWidth(bar.Text)) {
		out = p.appendLine(out, append([]Span{bar}, line...)...)
		bar = Dim.Of(indent + "┆ ")
	}
	p.emit(out)
}

func (p *Printer) appendLine(out []byte, spans ...Span) []byte {
	for _, span := range spans {
		if text := oneLine(span.Text); p.colour && span.Style != Plain && text != "" {
			out = fmt.Appendf(out, "\x1b[%sm%s\x1b[0m", span.Style, text)
		} else {
			out = append(out, text...)
		}
	}
	return append(bytes.TrimRight(out, " "), '\n')
}

// JSON prints v: indented on a screen, else on one line.
func (p *Printer) JSON(v any) error {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if p.screen {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(v); err != nil {
		return err
	}
	// JSON escapes only the lowest control codes.
	out := make([]byte, 0, buf.Len())
	for _, r := range buf.String() {
		if r != '\n' && sanitize.IsControl(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	p.emit(out)
	return p.Err()
}

// Progress shows how far some work has come; total is 0 if it is not known.
// Quick work shows nothing. A screen gets a bar that is redrawn, and a file a
// line now and then. Call [Printer.EndProgress] when the work is over.
func (p *Printer) Progress(what string, done, total int) {
	delay, pause := 10*time.Second, 10*time.Second
	if p.screen {
		delay, pause = 300*time.Millisecond, 100*time.Millisecond
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.nextProgress.IsZero() {
		p.nextProgress = now.Add(delay)
	}
	if now.Before(p.nextProgress) {
		return
	}
	p.nextProgress = now.Add(pause)

	text := fmt.Sprintf("%s: %d", oneLine(what), done)
	if total > 0 {
		text += fmt.Sprintf(" of %d", total)
	}
	if !p.screen {
		p.emitLocked([]byte(text + "\n"))
		return
	}
	if total > 0 {
		const cells = 20
		full := min(cells*done/total, cells)
		text = strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + text
	}
	p.emitLocked([]byte(fitWidth(text, p.width-1)))
	p.drawn = true
}

// EndProgress takes the progress line off the screen.
func (p *Printer) EndProgress() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.nextProgress = time.Time{}
	p.emitLocked(nil)
}
