package scan

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// maxAttached is how many of a step's tests are searched for their output.
const maxAttached = 30

// withOutput finds the output of the tests, in no known format, that one line names.
// It leaves out those that are only listed again.
func (s *scan) withOutput(tests []Finding, end int) []Finding {
	for i, f := range tests[:min(len(tests), maxAttached)] {
		if f.Tier == Probable && f.Line == f.End && s.lines.Has(f.Line) {
			s.lines.follow(f.Line)
			f = s.attachOutput(f, end)
			f.Line, f.End = s.lines.number(f.Line), s.lines.number(f.End)
			tests[i] = f
			s.lines.follow(0)
		}
	}
	silent := func(f Finding) bool { return f.Tier == Probable && f.Focus == "" }
	told := slices.DeleteFunc(slices.Clone(tests), func(f Finding) bool { return f.Tier != Probable || silent(f) })
	tests = slices.DeleteFunc(tests, func(f Finding) bool {
		return silent(f) && slices.ContainsFunc(told[:min(len(told), maxAttached)], func(g Finding) bool {
			return strings.Contains(g.Subject, f.Subject) || strings.Contains(f.Subject, g.Subject)
		})
	})
	// A runner may mark a suite or a file as it does the tests in it.
	if len(tests) > 1 && silent(tests[0]) && !silent(tests[1]) && tests[1].Tier == Probable {
		tests[0], tests[1] = tests[1], tests[0]
	}
	return tests
}

// attachOutput finds a test's output. Runners name the test again over it at
// the end, or print it between the test's start and its verdict, or next to that.
func (s *scan) attachOutput(f Finding, end int) Finding {
	with := func(from, to, focusFrom, focusTo int) Finding {
		f.Line, f.End, f.Text, f.Focus = from, to, s.lines.Text(from, to), s.lines.Untagged(focusFrom, focusTo)
		return f
	}
	name := searchName(f.Subject)
	for n := f.Line + 1; s.lines.number(n) < end && name != ""; n++ {
		if !s.analyzer.names(n, name) {
			continue
		}
		reason, _, _ := strings.Cut(f.Focus, "\n")
		if to := s.analyzer.section(n, end); to > n && !s.found.startsAt(s.lines.Next(n)) && strings.Contains(s.lines.Text(n+1, to), reason) {
			return with(n, to, n+1, to)
		}
	}
	if f.Focus != "" {
		return f
	}
	for n := f.Line - 2; n >= s.lines.Earliest(f.Line, ShortStep) && name != "" && !isTestResult(s.lines.Bare(n+1)); n-- {
		if s.analyzer.names(n, name) && !IsCommand(s.lines.Line(n)) && !s.found.startsAt(n) && s.analyzer.hasError(n+1, f.Line-1) {
			return with(n, f.Line, n+1, f.Line-1)
		}
	}
	for _, g := range s.found.guesses {
		if g.Line == s.lines.number(f.End+1) && g.Weight >= ErrorWord && !passesOn(g) {
			f = with(f.Line, f.End+1+g.End-g.Line, 0, 0)
			f.Focus = g.Focus
			return f
		}
	}
	// With nothing below its name, a test's output is what came just before.
	for _, g := range slices.Backward(s.found.guesses) {
		if g.Last < f.Line && g.Weight >= ErrorLabel && f.Line-g.Last <= ClusterGap && !isTestResult(s.lines.Bare(f.Line-1)) &&
			!s.analyzer.isIgnored(g.Last) {
			from := max(g.Line, f.Line-2*ContextLines)
			f.Line, f.Text, f.Focus = from, s.lines.Text(from, f.Line), g.Focus
			return f
		}
	}
	f.Line, f.End = s.lines.extendBack(f.Line, f.Line-ContextLines), min(s.lines.Paragraph(f.End), f.End+linesAfter, end)
	f.Text = s.lines.Text(f.Line, f.End)
	return f
}

// searchName returns the part of a test's name that its runner is likeliest to print again, or "" if that is too short to search for.
func searchName(subject string) string {
	const minLen = 6 // bytes
	name := strings.TrimPrefix(subject, "test ")
	for _, separator := range []string{" > ", " › ", "/", ":"} {
		if at := strings.LastIndex(name, separator); at >= 0 && len(name)-at-len(separator) >= 2*minLen {
			name = name[at+len(separator):]
		}
	}
	if len(name) < minLen {
		return ""
	}
	return name
}

// names reports whether line n holds name, and not as the start of a longer one or in a frame.
func (l analyzer) names(n int, name string) bool {
	word, _, _ := strings.Cut(name, " ") // colours may stand between words
	if !l.RawContains(n, word) {
		return false
	}
	_, after, ok := strings.Cut(l.Line(n), name)
	return ok && (after == "" || !form.IsLetter(after[0]) && !form.IsDigit(after[0])) && !IsFrame(l.Bare(n)) && !isQuotedSource(l.Bare(n))
}

// section returns the last line of a test's output under line n, or n if that is no heading over such output.
func (l analyzer) section(n, end int) int {
	isRuled := func(line string) bool {
		return form.Match(form.Trim(form.Untag(line)), "__%s", "==%s", "--%s", "──%s", "⎯%s")
	}
	first, to := l.Next(n), n
	switch {
	case isRuled(l.Line(n)) && !form.Match(l.Bare(n), "--- %w: %s", "=== %w %s"):
		return min(l.UntilWithin(n, ShortStep, isRuled), end)
	case form.Indent(form.Untag(l.Line(first))) > form.Indent(form.Untag(l.Line(n))):
		to = l.Indented(n)
	case l.Bare(n-1) == "" && !form.IsRule(l.Bare(first)):
		to = l.Paragraph(first)
	case form.IsRule(l.Bare(n-1)) && form.IsRule(l.Bare(first)) && first == n+1:
		to = l.Paragraph(l.Next(first))
	}
	if to = min(to, n+ShortStep, end); !l.hasError(n+1, to) {
		return n
	}
	return to
}

// hasError reports whether one of the lines from..to has the wording of an error, and says more than that something failed.
func (l analyzer) hasError(from, to int) bool {
	for n := from; n <= to; n++ {
		line := l.Bare(n)
		if isTestResult(line) {
			return false
		}
		if (weigh(line, line) > 0 || containsAny(line, "Error", "Exception", "ssert", "panicked", "Expected")) && !isFiller(line) {
			return true
		}
	}
	return false
}

// startsAt reports whether one of the step's findings above the tier Guess starts at line n.
func (r *Recorder) startsAt(n int) bool {
	return slices.ContainsFunc(r.recognized, func(f Finding) bool { return f.Line == r.lines.number(n) })
}
