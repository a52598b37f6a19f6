// Package extract finds what went wrong in the text of a log.
//
// One pass over the bytes picks the lines that hold a cue. Each is offered to
// the readers that asked for that cue. A reader knows one tool's format: it
// looks at the lines around, and adds a [Finding] for the whole block. Lines
// that no reader takes are weighed by their wording. When the CI runner says
// that a step failed, or the log ends, that step's findings are ranked.
//
// To add a format, write its reader in a file of its own, list it in readers,
// and put a log under testdata.
package extract

import (
	"fmt"
	"io"
	"math/bits"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
	"github.com/dejabug/dejabug/fingerprint/internal/lines"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
)

// A reader knows one format.
type reader struct {
	// cues are strings of which the line that read looks for holds one, in any
	// case. Colours may stand between words, so a cue is best one rare word.
	cues []string
	// read reports whether line n was its own. It is also shown the last lines
	// of a failed step, with or without a cue.
	read func(s *scan, n int, line string) bool
	// lesser is set if nothing that it finds counts beside a failed test.
	lesser bool
}

// readers are tried in order, so the more general come later.
var readers = []reader{
	monitorEvent,
	goTest,
	goCrash,
	ginkgo,
	openshiftTests,
	pytest,
	pythonUnittest,
	pythonTraceback,
	surefire,
	gradle,
	maven,
	scalaTest,
	jest,
	numberedList,
	tap,
	cargoTest,
	rustPanic,
	dotnetTest,
	googleTest,
	xcTest,
	rCheck,
	beamTest,
	bazel,
	sanitizer,
	compiler,
	linter,
	packageManager,
	docker,
	buildTool,
	ciOperator,
	exception,
	anyTest,
	looseError,
}

// Cues that are no reader's come after the readers' in a lines.Set.
var (
	runnerCue = lines.Set(1) << len(readers)
	keyCue    = runnerCue << 1
	passCue   = runnerCue << 2
)

// lesserReaders is the set of those that rest once a step has a failed test.
var lesserReaders = func() (set lines.Set) {
	for i, r := range readers {
		if r.lesser {
			set |= 1 << i
		}
	}
	return set
}()

var cues = sync.OnceValue(func() *lines.Cues {
	var groups [][]string
	for _, r := range readers {
		groups = append(groups, r.cues)
	}
	return lines.NewCues(append(groups, runnerCues, []string{"private key"}, passCues))
})

// A Kind is one of fingerprint's kinds of failure.
type Kind string

// The kinds.
const (
	Test  Kind = "test"
	Crash Kind = "crash"
	Build Kind = "build"
	Event Kind = "event"
	Error Kind = "error"
)

// A Finding is a failure as the log printed it. Its text is clean, but not yet redacted.
type Finding struct {
	Line, End int
	Kind      Kind
	Subject   string
	// Text is the block that a person needs to read.
	Text string
	// Focus is the part that tells the cause. It does not depend on where in a
	// log the block stands, or on how the run ended.
	Focus string
	// Path is the source file, where the reader knows it.
	Path  string
	Flaky bool
	// Event, where set, holds the text in place of the fields above.
	Event *monitor.Event

	tier     tier
	weight   int    // of the wording, within the tier loose
	shape    uint64 // equal for repeats of one loose line
	last     int    // the line of the last repeat
	uncaught bool   // a stack trace, and so a crash if nothing follows it
}

// A Result is what a log says.
type Result struct {
	// Failures holds the likeliest cause first.
	Failures []Finding
	// Passed and Failed are the runner's verdict, if it gave one.
	Passed, Failed bool
	// Noise holds the other errors of a log that passed, or may have.
	Noise       []Finding
	First, Last clean.Stamp
	Date        time.Time
	// Runs is set, and Failures is not, for saved ci-search results.
	Runs     []monitor.Run
	Warnings []string
}

// Log reads a log in UTF-8, or nearly so. Text passes through redact before any
// line of it is cut. The error is r's own.
func Log(r io.Reader, redact func(string) string) (Result, error) {
	s := newScan(redact)
	defer s.close()
	if err := s.win.Scan(r, cues(), s.moved, s.visit); err != nil {
		return Result{}, err
	}
	result := Result{First: s.firstStamp, Last: s.lastStamp, Date: s.date}
	if s.search != nil && len(s.search.Runs) > 0 {
		result.Runs, s.dropped = s.search.Runs, 0 // the limit on a log's events does not apply
	} else {
		s.conclude(&result)
	}
	result.Warnings = s.warnings()
	return result, nil
}

// moved looks at what must be taken from every part of a log, cue or no cue.
func (s *scan) moved() {
	s.readStamps()
	s.readSearchResults()
	s.seen = s.win.Last()
}

func (s *scan) visit(n int, found lines.Set) {
	if found&keyCue != 0 {
		s.hideKey(n)
	}
	if found&runnerCue != 0 && s.readRunner(n) {
		return
	}
	if found&passCue != 0 && len(s.failedTests) > 0 {
		s.readPass(n)
	}
	if s.hasFailedTest {
		found &^= lesserReaders
	}
	if found &= runnerCue - 1; found != 0 {
		s.offer(s.head(n), found)
	}
}

// offer shows line n to the readers in the set, until one takes it.
func (s *scan) offer(n int, to lines.Set) {
	if n <= s.claimed {
		return
	}
	line := s.line(n)
	if line == "" {
		return
	}
	for ; to != 0; to &= to - 1 {
		if s.readers[bits.TrailingZeros64(uint64(to))].read(s, n, line) {
			return
		}
	}
}

func (s *scan) warnings() []string {
	var all []string
	if !s.hasText {
		all = append(all, "the file is empty")
	}
	if w := s.win; w.Cut > 0 {
		all = append(all, fmt.Sprintf("cut the middle out of %d line(s) of over %d KiB, first at line %d", w.Cut, lines.MaxLine>>10, w.FirstCut))
	}
	if s.dropped > 0 {
		all = append(all, fmt.Sprintf("%d more failures were left out: the limit is %d a file", s.dropped, MaxFailures))
	}
	if s.droppedEvents > 0 {
		all = append(all, fmt.Sprintf("%d more lines of search results were left out: the limit is %d a file", s.droppedEvents, maxSearchLines))
	}
	if s.runner != noRunner && s.verdict == undecided && len(s.failed) == 0 && !s.stepFailed {
		all = append(all, "the log ends before its runner says how the run went: it may be cut off")
	}
	return all
}
