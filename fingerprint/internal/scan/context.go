package scan

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

const (
	// ContextLines is how many lines are given with a cause that has no block of its own.
	ContextLines = 10
	// linesBefore and linesAfter are how many are given on either side of a guess.
	linesBefore, linesAfter = 6, 3
	// ShortStep is the length of output that is given whole with a guess.
	ShortStep = 25
)

// addContext extends a guess's text over the lines around it that a person would read with it.
func (s *scan) addContext(f Finding, last, end int) Finding {
	if !s.lines.Has(f.Line) || !s.lines.Has(f.End) {
		return f
	}
	from, to, before := f.Line, min(f.End+linesAfter, end), linesBefore
	if last-f.End <= ContextLines {
		to = max(f.End, min(last+linesAfter, end))
	}
	if to == end && s.lines.Has(end+1) && IsStepEnd(s.lines.Line(end+1)) {
		to++ // for the exit status
	}
	for _, g := range slices.Backward(s.found.guesses) {
		if g.Line < from && from-g.End <= ClusterGap && f.Line-g.Line <= ContextLines && s.lines.Has(g.Line) {
			from = g.Line
		}
	}
	switch {
	case f.Kind == Crash:
		from, before = f.Line, 0
	case f.Weight >= StackTrace || f.End-f.Line >= ContextLines-1:
		before = linesAfter
	case to-s.lines.start < ShortStep:
		before = ShortStep
	}
	f.Line, f.End = s.lines.extendBack(from, f.Line-before), to
	for f.End > f.Last && s.lines.Line(f.End) == "" {
		f.End--
	}
	f.Text = s.lines.Text(f.Line, f.End)
	return f
}

// attachOutput finds the output of a test of which one line gave only the name. Runners
// either name it again over its output, at the end, or print its verdict last.
func (s *scan) attachOutput(f Finding, end int) Finding {
	if !s.lines.Has(f.Line) {
		return f
	}
	const minNameLen = 12 // bytes
	name := f.Subject[strings.LastIndexAny(f.Subject, ":/")+1:]
	for n := f.Line + 1; n < end && len(name) >= minNameLen; n++ {
		if !s.lines.RawContains(n, name) {
			continue
		}
		// A heading stands apart, and has text under it; an entry in a list of failures does not.
		standsApart := s.lines.Bare(n-1) == "" || form.Match(s.lines.Bare(n), "_%s", "=%s", "-%s")
		if below := s.lines.Bare(s.lines.Next(n)); !standsApart || below == "" || form.IsRule(below) ||
			slices.ContainsFunc(s.found.recognized, func(g Finding) bool { return g.Line == n }) {
			continue
		}
		f.Line, f.End = n, min(s.lines.Paragraph(s.lines.Next(n)), n+ShortStep, end)
		f.Text, f.Focus = s.lines.Text(f.Line, f.End), s.lines.Untagged(n+1, f.End)
		return f
	}
	f.Line, f.End = s.lines.extendBack(f.Line, f.Line-ContextLines), min(s.lines.Paragraph(f.End), f.End+linesAfter, end)
	f.Text = s.lines.Text(f.Line, f.End)
	return f
}

// signalExits are the exit statuses of a command that was killed. They explain more than its last line.
var signalExits = map[string]string{
	"124": "the command timed out (exit status 124)",
	"137": "the command was killed, perhaps for lack of memory (exit status 137)",
}

// tail returns the last lines of output, up to line last, as a finding, and its
// score, which is 0 if they are no finding. The step ends at line end.
func (s *scan) tail(last, end int) (Finding, float64) {
	if last < s.lines.start || s.lines.Line(last) == "" {
		return Finding{}, 0
	}
	from := s.lines.extendBack(last, last-ContextLines+1)
	// The last line that has words in it stands for the rest, which are more likely to vary.
	focus := last
	for focus > from && !strings.ContainsFunc(s.lines.Line(focus), func(r rune) bool { return r > 'z' || form.IsLetter(byte(r)) }) {
		focus--
	}
	f := Finding{Line: from, End: last, Kind: Error, Subject: s.name, Focus: s.lines.Bare(focus), Last: last}
	if words := strings.Fields(s.lines.Line(end + 1)); len(words) > 0 {
		if reason := signalExits[strings.Trim(words[len(words)-1], ".'")]; reason != "" {
			f.Focus = strings.TrimPrefix(s.name+": "+reason, ": ")
			return f, signalExitScore
		}
	}
	// A step that dies in the middle of its usual output is unexplained: that output is no bug.
	if form.Match(form.Trim(s.lines.Line(focus)), progressLines...) || form.Match(f.Focus, notErrors...) {
		return f, 0
	}
	f.LastLines = true
	return f, tailScore
}

// progressLines are the lines that tools print while all is well.
var progressLines = []string{
	"[INFO]%s", "[info]%s", "[DEBUG]%s", "INFO%s", "DEBUG%s", "I%d %d:%s", "%slevel=info%s", "%s INFO %s",
	"collected %d item%s", "collecting %s", "running %d test%s", "Running %s", "Starting %s", "Building %s", "Testing %s", "RUN  %s",
	"> Task %s", "[%d of %d] %s", "[%d/%d] %s", "%w.py .%s", "Test run for %s", "%s ... done", "%s: OK", "%s  OK", "OK %s", "%s done in %s",
	"Done in %s", "%s completed successfully%s", "%s finished successfully%s", "Successfully %s",
}
