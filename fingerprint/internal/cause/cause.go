// Package cause picks what identifies a failure out of all that it printed.
//
// A cause's text is the message, then any lines of detail, then up to two
// lines that start with [FramePrefix] and name where in the project's own code
// it arose. Its output feeds signatures.
//
// The rules here hold for any tool. Package format registers a [Parser] for each kind of stack trace or assertion.
package cause

import (
	"cmp"
	"regexp"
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

// Parts are what a tool's format says of a failure's cause.
type Parts struct {
	Lines    []string // the message, and then any detail
	Frames   []Frame  // the innermost first; those that identify the failure are picked here
	Path     string   // the source file, if the frames do not give it
	Crash    bool     // the place tells the failure from others, whatever its message
	Anywhere bool     // the place says nothing, since the fault is met by whichever code runs first
}

// A Parser reads the cause in a block, and reports whether the block is in its format.
type Parser func([]Line) (Parts, bool)

var parsers []Parser

// Register adds parsers, to be tried in order before the general rules. Call it only from an init function.
func Register(all ...Parser) { parsers = append(parsers, all...) }

// Of returns the cause in one failure's cleaned and redacted text.
func Of(text string) Cause {
	return of(split(text)).Cause()
}

func of(lines []Line) Parts {
	for _, read := range parsers {
		if found, ok := read(lines); ok && len(found.Lines) > 0 {
			return found
		}
	}
	found, _ := general(lines)
	return found
}

var (
	// exhausted matches resource exhaustion, which can occur anywhere, so that the frame means nothing.
	exhausted  = regexp.MustCompile(`(?i)out ?of ?memory|MemoryError|no space left|too many open files|cannot allocate memory`)
	crashStart = regexp.MustCompile(`^(?:panic: |fatal error: |Traceback \(most recent call last\)|Exception in thread "` +
		`|Unhandled [Ee]xception|thread '.*' .*panicked at |WARNING: DATA RACE|DATA RACE$|=+\d+=+ ?ERROR: \w+Sanitizer)`)
)

// Cause formats the parts, which must be redacted already.
func (f Parts) Cause() Cause {
	var lines []string
	seen := map[string]bool{}
	for _, l := range f.Lines {
		if len(lines) > maxDetail {
			break
		}
		l = clip.Ends(clip.Spaces(l), maxMessage)
		// A retry loop prints one line as often as time allows.
		shape := l
		if len(f.Lines) > 1 {
			shape = mask.String(l)
		}
		if l != "" && !seen[shape] {
			lines, seen[shape] = append(lines, l), true
		}
	}
	if len(lines) == 0 {
		return Cause{}
	}
	c := Cause{Message: lines[0], Text: clip.Head(strings.Join(lines, "\n"), maxText), Path: f.Path}
	// "Lists differ:" and "expected: 1" are half a message.
	for i := 1; i < min(len(lines), 3) && len(c.Message) < 100 &&
		(introduces(c.Message) || !hasSpecificWords(mask.String(c.Message), 1)); i++ {
		c.Message = clip.Head(c.Message+" "+lines[i], maxMessage)
	}
	frames, path := identifyingFrames(f.Frames, f.Crash, len(f.Frames) > 0 && Vague(mask.String(c.Text)))
	if f.Anywhere || exhausted.MatchString(lines[0]) {
		frames = nil
	}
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
		if l.Text != "" && !l.is(boilerplate) && !bareFailure.MatchString(l.Text) {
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
		if crashStart.MatchString(l.Text) {
			return of(lines[i:]).Cause(), skipped + i, true
		}
		if l.level == levelFatal || l.level == levelNone && strings.HasPrefix(strings.ToLower(l.Text), "fatal") {
			at = i
		}
	}
	if fatal = at >= 0; !fatal {
		at = lastError(lines)
	}
	if at < 0 {
		return Cause{}, -1, false
	}
	return Parts{Lines: []string{lines[at].Text}}.Cause(), skipped + at, fatal
}

// lastError returns the error that a process did not carry on after, or -1.
func lastError(lines []Line) int {
	const near = 5
	carriedOn := false
	for i, l := range slices.Backward(lines) {
		// The tail starts in mid-line, where the level may be lost.
		unlevelled := l.level == levelNone && l.role == 0 && (i > 0 || len(lines) == 1)
		switch {
		case unlevelled && strings.HasPrefix(strings.ToLower(l.Text), "error: "):
			return i // a command that refuses to start says why, and then prints its usage
		case !carriedOn && (l.level == levelError || unlevelled && hasErrorWord(l.Text)):
			return i
		case len(lines)-i >= near, l.role == 0 && !containsAny(l.Text, "shut", "exit", "stop", "terminat", "closing", "bye", "see you"):
			carriedOn = true
		}
	}
	return -1
}
