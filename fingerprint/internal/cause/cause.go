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
	maxFrame   = 120
	maxText    = 1300 // bytes of the message and its detail
	maxDetail  = 6    // lines
)

// A Cause is what identifies a failure.
type Cause struct {
	Message string // the cause in one line
	Text    string // what the signature is made from
	Path    string // the source file named, if any
	test    string // the test's own frame, if Text is vague and lacks it
}

// WithTest adds the test's own frame to a vague cause. Where no runner names the test, that is all that tells it from another.
func (c Cause) WithTest() Cause {
	if c.test != "" {
		c.Text, c.test = c.Text+"\n"+FramePrefix+c.test, ""
	}
	return c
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
func Of(text string) Cause { return Parse(text).Cause() }

// Parse returns the parts of the cause in text, for a parser whose format holds other tools' output.
func Parse(text string) Parts { return of(split(text)) }

func of(lines []Line) Parts {
	for _, read := range parsers {
		if found, ok := read(lines); ok && len(found.Lines) > 0 {
			return found
		}
	}
	found, _ := general(lines)
	return found
}

// Cause formats the parts, which must be redacted already.
func (f Parts) Cause() Cause {
	lines, wrapped := unwrap(withoutDiffContext(distinct(f.Lines)))
	if len(lines) == 0 {
		return Cause{}
	}
	lines = joinHeading(lines[:min(len(lines), 1+maxDetail)])
	lines[0] = clip.Ends(lines[0], maxMessage)
	c := Cause{Message: lines[0], Text: clip.Head(strings.Join(lines, "\n"), maxText), Path: f.Path}
	vague := len(f.Frames) > 0 && VagueUnmasked(c.Text)
	frames, path := identifyingFrames(f.Frames, f.Crash, vague)
	if vague && len(frames) == 0 {
		c.test = clip.Tail(testFrame(f.Frames), maxFrame)
	}
	if _, exhausted := Exhausted(c.Message); exhausted {
		c.Text, frames = c.Message, nil
	}
	// A wrapper's frames are those of the helper that starts every child.
	if f.Anywhere || wrapped {
		frames = nil
	}
	for _, name := range frames {
		c.Text += "\n" + FramePrefix + clip.Tail(name, maxFrame)
	}
	c.Path = clip.Tail(cmp.Or(c.Path, path), 300)
	return c
}

// distinct returns the first lines with their spacing evened out, and without advice and bare places.
// A retry loop prints one line as often as time allows, so repeats are left out too.
func distinct(all []string) []string {
	var lines []string
	seen := map[string]bool{}
	for _, l := range all {
		if len(lines) > 5*maxDetail {
			break
		}
		l = clip.Ends(strings.TrimRight(strings.TrimPrefix(clip.Spaces(l), "# "), " ━─═⎯"), maxMessage)
		// What follows such advice is a list of things to try.
		if bare := WithoutAdvice(l); bare != l && introduces(l) {
			return append(lines, bare)
		}
		shape := l
		if len(all) > 1 {
			shape = mask.String(l)
		}
		isMessage := len(lines) == 0 || introduces(lines[len(lines)-1])
		if l != "" && !seen[shape] && (isMessage || !advice.MatchString(l) && !place.MatchString(l)) {
			lines, seen[shape] = append(lines, l), true
		}
	}
	return lines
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
