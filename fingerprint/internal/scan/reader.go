package scan

import (
	"iter"
	"strings"
)

// A Reader knows one tool's format.
type Reader struct {
	// Cues are strings of which the line that Read looks for holds one, in any
	// case. Colours may stand between words, so a cue is best one rare word.
	Cues []string
	// Read reports whether line n was its own. If not, the next reader is asked.
	Read func(s *View, n int, line string) bool
	// ReadTail, if set, is shown the last lines of a step with no certain finding, cue or no cue.
	ReadTail func(s *View, n int, line string) bool
	// Secondary is set if the reader is not asked once the step has a failed test.
	Secondary bool
}

// Formats is all that a [Scanner] knows of tools' output.
type Formats struct {
	Readers []Reader
	// IsDiagnostic reports whether a bare line is an entry in a compiler's or linter's list.
	IsDiagnostic func(line string) bool
	// Passed is shown each line with one of PassCues, and returns the failed test that passes there.
	Passed   func(s *View, n int) (name string, ok bool)
	PassCues []string
}

// A View is all that a reader sees of a scan: lines to read, and a place for its findings.
type View struct {
	*Lines
	Recorder
	// Flags is for what readers must remember until the log ends. The scanner does not use it.
	Flags map[string]bool
}

// A Recorder takes the findings of the step being read.
//
// A line that is claimed is offered to no reader again. The methods that claim
// lines return true, so that Read can return their result.
type Recorder interface {
	// Add records a finding above the tier Guess, and claims its lines.
	Add(f Finding) bool
	// AddUnclaimed is Add, but leaves the lines to readers that may find more in them.
	AddUnclaimed(f Finding)
	// AddGuess records a finding of the tier Guess.
	AddGuess(f Finding) bool
	// Repeats reports whether the step has a guess of this shape, and notes that it recurs at line n.
	Repeats(shape uint64, n int) bool
	// Skip claims the lines up to end.
	Skip(end int) bool

	// Recent returns the step's findings above the tier Guess, the latest first.
	Recent() iter.Seq[Finding]
	// LastGuess returns the step's latest guess, or an empty one.
	LastGuess() Finding
	// Count returns how many findings of the tier have been recorded, in all steps.
	Count(tier Tier) int
	// HasFailed reports whether the named test has failed, in any step.
	HasFailed(test string) bool
	// EarlierStepFailed reports whether the failure of an earlier step has been explained.
	EarlierStepFailed() bool

	// DropLast withdraws the latest of Recent.
	DropLast()
	// Replace is Add, in place of the findings that start within f's lines.
	Replace(f Finding)
	// MarkFlaky notes that the named test, if it has failed, passed on a retry.
	MarkFlaky(test string)
	// BuildSucceeded withdraws the step's build errors: the build that printed them succeeded at line n.
	BuildSucceeded(n int)
}

// Last returns the latest of Recent, or an empty finding.
func (s *View) Last() Finding {
	for f := range s.Recent() {
		return f
	}
	return Finding{}
}

// AddTest records a failed test whose name is on line n and whose output follows, up to line end.
func (s *View) AddTest(name string, n, end int) bool {
	return s.AddTestBlock(strings.TrimSpace(name), n, end, s.Untagged(n+1, end))
}

// AddTestBlock records a failed test on lines from..to, of which focus tells the cause.
func (s *View) AddTestBlock(name string, from, to int, focus string) bool {
	return s.Add(Finding{Line: from, End: to, Kind: Test, Subject: name, Focus: focus, Tier: Certain})
}

// AddToolError records a tool's message, on lines from..to, about why it stopped.
func (s *View) AddToolError(from, to int) bool {
	return s.AddToolErrorBlock(from, to, s.Untagged(from, to))
}

// AddToolErrorBlock is AddToolError where only focus tells the cause.
func (s *View) AddToolErrorBlock(from, to int, focus string) bool {
	return s.Add(Finding{Line: from, End: to, Kind: Build, Focus: focus, Tier: ToolError})
}
