package extract

import (
	"cmp"
	"slices"
	"strings"
)

// A tier says how sure a reader is that its finding made the run fail. Findings
// of a lower tier are echoes or chatter where there are any of a higher one.
type tier int

const (
	loose    tier = iota // a line whose wording speaks of an error
	aside                // an event: reported always, but after any sure cause
	account              // a tool's own account of why it stopped
	probable             // what looks like a failed test, in no format that a reader knows
	certain              // a failed test, a crash or a compiler's error
)

const (
	// maxLoose is how many loose lines of a step are held for ranking.
	maxLoose = 512
	// maxNoise is how many errors are kept of the steps that passed.
	maxNoise = 200
)

// findings holds what has been found so far.
type findings struct {
	claimed       int              // the last line of the last block that a reader took
	continued     int              // the last line of the last loose message
	forgiven      int              // the line at which a build last succeeded
	sure          []Finding        // of this step, above the tier loose
	loose         []Finding        // of this step
	shapes        map[uint64]int   // index into loose
	failedTests   map[string]bool  // by subject; true once seen to pass too
	inTier        [certain + 1]int // how many findings are held, of all steps
	dropped       int
	hasFailedTest bool // this step has one that has not passed since
	inPytest      bool // pytest has begun its list of failures
}

// add records a reader's finding, filling in its text, and takes its lines.
func (s *scan) add(f Finding) bool {
	s.claimed = max(s.claimed, f.End)
	// A block that reaches back takes in the loose lines there.
	for last := len(s.loose) - 1; last >= 0 && s.loose[last].Line >= f.Line && s.loose[last].Line <= f.End; last-- {
		delete(s.shapes, s.loose[last].shape)
		s.loose = s.loose[:last]
	}
	// Each tier has room of its own, so that no flood of lesser findings keeps out a failed test.
	if s.inTier[f.tier] >= MaxFailures {
		if f.tier != account {
			s.dropped++
		}
		return true
	}
	if f.Text == "" && f.Event == nil {
		f.Text = s.text(f.Line, f.End)
	}
	if f.Focus == "" && f.Kind != Test {
		f.Focus = f.Text
	}
	if f.Kind == Test {
		if s.failedTests == nil {
			s.failedTests = map[string]bool{}
		}
		s.failedTests[f.Subject] = false
		s.hasFailedTest = s.hasFailedTest || f.tier == certain && !f.Flaky
	}
	s.inTier[f.tier]++
	s.sure = append(s.sure, f)
	return true
}

// test records a failed test whose name is on line n and whose output follows, up to line end.
func (s *scan) test(name string, n, end int) bool {
	return s.add(Finding{Line: n, End: end, Kind: Test, Subject: strings.TrimSpace(name), Focus: s.untagged(n+1, end), tier: certain})
}

// stopped records a tool's account, on lines n to end, of why it stopped.
func (s *scan) stopped(subject string, n, end int) bool {
	return s.add(Finding{Line: n, End: end, Kind: Build, Subject: subject, Focus: s.untagged(n, end), tier: account})
}

// skip takes the lines up to end, which say nothing new.
func (s *scan) skip(end int) bool {
	s.claimed = max(s.claimed, end)
	return true
}

// untagged joins the lines from..to, without their build tool's tags.
func (s *scan) untagged(from, to int) string {
	block := make([]string, 0, usualBlock)
	for n := from; n <= to; n++ {
		if c := s.cleaned(n); !c.gone {
			block = append(block, untag(c.text))
		}
	}
	return join(block)
}

// lastSure returns the latest finding of this step above the tier loose, or an empty one.
func (s *scan) lastSure() *Finding {
	if len(s.sure) == 0 {
		return &Finding{}
	}
	return &s.sure[len(s.sure)-1]
}

// repeats reports whether this step has printed a loose line of this shape, and notes that it did so again at line n.
func (s *scan) repeats(shape uint64, n int) bool {
	i, ok := s.shapes[shape]
	if ok {
		f := &s.loose[i]
		f.last = max(f.last, n)
	}
	return ok
}

// addLoose records a finding of the tier loose.
func (s *scan) addLoose(f Finding) bool {
	if len(s.loose) == maxLoose {
		s.thinLoose()
	}
	if s.shapes == nil {
		s.shapes = map[uint64]int{}
	}
	f.Kind, f.last = cmp.Or(f.Kind, Error), f.End
	if f.Text == "" {
		f.Text = s.text(f.Line, f.End)
	}
	f.Focus = cmp.Or(f.Focus, f.Text)
	// Where a message ends is a guess, so a reader that knows better may still have its lines.
	if s.continued = max(s.continued, f.End); f.weight > thrown || f.Kind == Build {
		s.claimed = max(s.claimed, f.End)
	}
	s.shapes[f.shape] = len(s.loose)
	s.loose = append(s.loose, f)
	return true
}

// thinLoose halves the loose findings, keeping the latest and the weightiest of the rest.
func (s *scan) thinLoose() {
	const quarter = maxLoose / 4
	older := s.loose[:maxLoose-quarter]
	slices.SortStableFunc(older, func(a, b Finding) int { return cmp.Or(b.weight-a.weight, b.last-a.last) })
	slices.SortFunc(older[:quarter], byLine)
	s.loose = append(older[:quarter], s.loose[len(older):]...)
	clear(s.shapes)
	for i, f := range s.loose {
		s.shapes[f.shape] = i
	}
}

func byLine(a, b Finding) int { return a.Line - b.Line }

// shapeOf hashes line without its digits, but for short numbers: those may be codes.
func shapeOf(line string) uint64 {
	const offset, prime, longestCode = 14695981039346656037, 1099511628211, 3
	h := uint64(offset)
	for i := 0; i < len(line); i++ {
		if isDigit(line[i]) {
			end := i
			for end < len(line) && (isDigit(line[end]) || line[end] == '.' || line[end] == ':') {
				end++
			}
			if end-i > longestCode {
				i = end - 1
				continue
			}
		}
		h = (h ^ uint64(line[i])) * prime
	}
	return h
}

var passCues = []string{"--- PASS", "PASSED", "passed: ("}

// readPass notes a test that passes after it has failed.
func (s *scan) readPass(n int) {
	f, ok := parse(s.bare(n), "--- PASS: %w (%s", "%s PASSED", "passed: (%s) %w \"%s\"")
	if !ok {
		return
	}
	name := f[0]
	if f[2] != "" {
		name = f[2]
	}
	name = gradleName(name)
	if _, failed := s.failedTests[name]; failed && !s.inOtherGoPackage(name, n) {
		s.failedTests[name], s.hasFailedTest = true, false
	}
}

// forgiveBuildErrors sets aside this step's compiler errors so far: the build that holds them succeeded at line n.
func (s *scan) forgiveBuildErrors(n int) {
	s.forgiven = n
	s.sure = slices.DeleteFunc(s.sure, func(f Finding) bool {
		if f.Kind == Build {
			s.quiet = append(s.quiet, f)
		}
		return f.Kind == Build
	})
}
