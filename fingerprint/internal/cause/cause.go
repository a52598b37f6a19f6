// Package cause picks what identifies a failure out of all that it printed.
//
// A cause's text is the message, then any lines of detail, then up to two
// lines that start with [FramePrefix] and name where in the project's own code
// it arose. Its output feeds signatures.
package cause

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
)

// FramePrefix starts each line of a cause that names a frame.
const FramePrefix = "\tat "

const (
	maxLines   = 400  // of a block that are read, half from each end
	maxLine    = 4000 // bytes of one of them
	maxMessage = 800
	maxText    = 1300 // bytes of the message and its detail
	maxDetail  = 6    // lines
)

// A Cause is what identifies a failure.
type Cause struct {
	Message string // the cause in one line
	Text    string // what the signature is made from
	Path    string // the source file named, if any
}

// A finding is a cause before it is formatted.
type finding struct {
	lines  []string // the message first
	frames []frame  // the innermost first
	path   string
	crash  bool // the place tells it from others, whatever its message
}

// formats are tried in order; the first that knows the block reads it.
var formats = []func([]line) (finding, bool){
	goRace, goPanic, sanitizer, rustPanic, testify, gomega, python, exception, general,
}

// Of returns the cause in one failure's cleaned and redacted text.
func Of(text string) Cause {
	return of(split(text)).cause()
}

func of(lines []line) finding {
	for _, read := range formats {
		if found, ok := read(lines); ok && len(found.lines) > 0 {
			return found
		}
	}
	return finding{}
}

func (f finding) cause() Cause {
	var lines []string
	seen := map[string]bool{}
	for _, l := range f.lines {
		if len(lines) > maxDetail {
			break
		}
		l = clip.Ends(clip.Spaces(l), maxMessage)
		// A retry loop prints one line as often as time allows.
		shape := l
		if len(f.lines) > 1 {
			shape = mask.String(l)
		}
		if l != "" && !seen[shape] {
			lines, seen[shape] = append(lines, l), true
		}
	}
	if len(lines) == 0 {
		return Cause{}
	}
	c := Cause{Message: lines[0], Text: clip.Head(strings.Join(lines, "\n"), maxText), Path: f.path}
	// "Lists differ:" and "expected: 1" are half a message.
	for i := 1; i < min(len(lines), 3) && len(c.Message) < 100 &&
		(introduces(c.Message) || !hasSpecificWords(mask.String(c.Message), 1)); i++ {
		c.Message = clip.Head(c.Message+" "+lines[i], maxMessage)
	}
	frames, path := identifyingFrames(f.frames, f.crash, len(f.frames) > 0 && Vague(mask.String(c.Text)))
	for _, name := range frames {
		c.Text += "\n" + FramePrefix + clip.Tail(name, 120)
	}
	c.Path = clip.Tail(cmp.Or(c.Path, path), 300)
	return c
}

// Empty reports whether text says no more than that something failed.
func Empty(text string) bool {
	if len(text) > 1000 {
		return false
	}
	for _, l := range split(text) {
		if l.text != "" && !l.is(boilerplate) && !bareFailure.MatchString(l.text) {
			return false
		}
	}
	return true
}

// OfTail returns the cause in the last lines of a process's log, and the index
// of its line, or -1 if they show none. A panic or a fatal line is the cause
// wherever it stands; a mere error only if the process ended right after it.
func OfTail(raw []string) (found Cause, at int, fatal bool) {
	skipped := max(0, len(raw)-maxLines)
	lines := parseAll(raw[skipped:])
	at = -1
	for i, l := range lines {
		if crashStart.MatchString(l.text) {
			return of(lines[i:]).cause(), skipped + i, true
		}
		if l.level == levelFatal || l.level == levelNone && strings.HasPrefix(strings.ToLower(l.text), "fatal") {
			at = i
		}
	}
	if fatal = at >= 0; !fatal {
		at = lastError(lines)
	}
	if at < 0 {
		return Cause{}, -1, false
	}
	return finding{lines: []string{lines[at].text}}.cause(), skipped + at, fatal
}

// lastError returns the error that a process did not carry on after, or -1.
func lastError(lines []line) int {
	const near = 5
	carriedOn := false
	for i, l := range slices.Backward(lines) {
		// The tail starts in mid-line, where the level may be lost.
		unlevelled := l.level == levelNone && l.role == 0 && (i > 0 || len(lines) == 1)
		switch {
		case unlevelled && strings.HasPrefix(strings.ToLower(l.text), "error: "):
			return i // a command that refuses to start says why, and then prints its usage
		case !carriedOn && (l.level == levelError || unlevelled && hasErrorWord(l.text)):
			return i
		case len(lines)-i >= near, l.role == 0 && !containsAny(l.text, "shut", "exit", "stop", "terminat", "closing", "bye", "see you"):
			carriedOn = true
		}
	}
	return -1
}
