// Package scan streams a log, follows its steps, and ranks what went wrong in them.
//
// One pass over the bytes picks the lines that hold a cue. Each is offered to
// the readers that asked for that cue. A [Reader] knows one tool's format: it
// looks at the lines around through a [View], and adds a [Finding] for the whole
// block. Lines that no reader takes are weighed by their wording. When the CI
// runner says that a step failed, or the log ends, that step's findings are ranked.
// Ranking passes over what only reports another failure (wrapper.go), what follows the
// end of the work (ending.go), and what the job survived (survival.go).
//
// The readers are in package format.
package scan

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
	"github.com/dejabug/dejabug/fingerprint/internal/lines"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
)

// A Result is what a log says.
type Result struct {
	// Failures holds the likeliest cause first.
	Failures []Finding
	// Passed and Failed are the runner's verdict, if it gave one.
	Passed, Failed bool
	// TimedOut is set if the runner says that it stopped the job at its time limit.
	TimedOut bool
	// Noise holds the other errors of a log that passed, or may have.
	Noise       []Finding
	First, Last clean.Stamp
	Date        time.Time
	// Runs is set, and Failures is not, for saved ci-search results.
	Runs     []monitor.Run
	Warnings []string
	// Account is empty if Passed is set.
	Account Account
}

// A Scanner reads logs with a fixed list of formats. It is safe for concurrent use.
type Scanner struct {
	Formats
	cues *lines.Cues
	// Group i of the cues is reader i's. The scanner's own come after the readers'.
	wordingCue, runnerCue, keyCue, passCue, totalCue int
}

// New returns a Scanner that tries the readers in order, and then scores a line by its wording.
func New(formats Formats) *Scanner {
	s := &Scanner{Formats: formats}
	var groups [][]string
	for _, r := range s.Readers {
		groups = append(groups, r.Cues)
	}
	s.wordingCue, s.runnerCue, s.keyCue, s.passCue = len(groups), len(groups)+1, len(groups)+2, len(groups)+3
	s.totalCue = len(groups) + 4
	s.cues = lines.NewCues(append(groups, wordingCues, runnerCues, []string{"private key"}, s.PassCues, s.TotalCues))
	return s
}

// A scan is the state of reading one log.
type scan struct {
	*Scanner
	lines    Lines
	analyzer analyzer
	found    Recorder
	view     View // lines and found, as readers see them
	seen     int  // the last line that readWindow has looked at
	hasText  bool

	steps
	times   times
	account Account

	search        *monitor.Search // nil once the file is known to be an ordinary log
	searchLines   int
	droppedEvents int
}

// scans are reused, since their caches are far larger than a short log.
var scans = sync.Pool{New: func() any { return new(scan) }}

// Log reads a log in UTF-8, or nearly so. Text passes through redact before any
// line of it is cut. The error is r's own.
func (scanner *Scanner) Log(r io.Reader, redact func(string) string) (Result, error) {
	win := lines.Open()
	defer win.Close()
	s := scans.Get().(*scan)
	defer func() {
		*s = scan{}
		scans.Put(s)
	}()
	s.Scanner, s.lines.win, s.lines.redact, s.lines.start = scanner, win, redact, 1
	s.lines.accepted, s.lines.rejected = map[string]bool{}, map[string]rejection{}
	s.search = &monitor.Search{Redact: redact}
	s.found = Recorder{lines: &s.lines, shapes: map[uint64]int{}, failedTests: map[string]bool{}, noiseShapes: map[uint64]bool{}}
	s.analyzer, s.found.analyzer = analyzer{&s.lines}, analyzer{&s.lines}
	s.found.claims = map[string]claim{}
	s.view = View{Lines: &s.lines, Recorder: &s.found, Tally: &Tally{lines: &s.lines}, Flags: map[string]bool{}}
	if err := win.Scan(r, s.cues, s.readWindow, s.visit); err != nil {
		return Result{}, err
	}
	var result Result
	result.First, result.Last, result.Date = s.times.span()
	if s.isSearch() {
		result.Runs, s.found.dropped = s.search.Runs, 0 // the limit on a log's events does not apply
	} else {
		s.conclude(&result)
	}
	if s.found.dropped > 0 {
		s.account.addGap(Gap{Kind: Unlisted, Text: "there are too many failures to keep"})
	}
	if s.isCutOff() {
		s.account.addGap(Gap{Kind: CutOff, Text: "the CI system gives no verdict"})
	}
	if result.Warnings = s.warnings(); !result.Passed {
		result.Account = s.account
	}
	return result, nil
}

// visit handles line n, which holds the cues.
func (s *scan) visit(n int, cues lines.Set) {
	if s.isSearch() && s.lines.win.AtEnd() {
		return // No line is left that could make it an ordinary log.
	}
	if cues.Has(s.keyCue) {
		s.lines.hideKey(n)
	}
	if cues.Has(s.runnerCue) && s.readRunner(n) {
		return
	}
	if cues.Has(s.passCue) && len(s.found.failedTests) > 0 {
		if name, ok := s.Passed(&s.view, n); ok {
			s.found.MarkFlaky(name)
			s.found.hasFailedTest = false
		}
	}
	if cues.Has(s.totalCue) {
		s.Count(&s.view, n)
	}
	s.offer(n, cues)
}

// offer shows line n to the readers in the set, until one takes it.
func (s *scan) offer(n int, to lines.Set) {
	defer s.lines.follow(0)
	line := ""
	for i := range to.All() {
		if i > s.wordingCue || s.found.hasFailedTest && (i == s.wordingCue || s.Readers[i].Secondary) {
			continue
		}
		if line == "" {
			n = s.lines.firstPart(n)
			if s.found.follow(n); n <= s.found.claimed {
				return
			}
			if line = s.lines.Line(n); line == "" {
				return
			}
		}
		if i == s.wordingCue {
			s.found.readWording(n, line)
		} else if s.Readers[i].Read(&s.view, n, line) {
			return
		}
	}
}

func (s *scan) isCutOff() bool {
	return s.runner != noRunner && s.verdict == undecided && len(s.found.failed) == 0 && !s.stepFailed
}

func (s *scan) warnings() []string {
	var all []string
	if !s.hasText {
		all = append(all, "the file is empty")
	}
	if w := s.lines.win; w.Cut > 0 {
		all = append(all,
			fmt.Sprintf("cut the middle out of %d line(s) of over %d KiB, first at line %d", w.Cut, lines.MaxLine>>10, w.FirstCut))
	}
	if s.found.dropped > 0 {
		all = append(all, fmt.Sprintf("%d more failures were left out: the limit is %d a file", s.found.dropped, MaxFailures))
	}
	if s.droppedEvents > 0 {
		all = append(all,
			fmt.Sprintf("%d more lines of search results were left out: the limit is %d a file", s.droppedEvents, maxSearchLines))
	}
	if s.isCutOff() {
		all = append(all, "the log ends before its runner says how the run went: it may be cut off")
	}
	return all
}
