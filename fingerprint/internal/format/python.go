package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// inPytestFailures is the flag that pytest has begun its list of failures.
const inPytestFailures = "pytest failures"

// pytest reads the sections under pytest's FAILURES and ERRORS, and its short
// summary where there are none.
var pytest = scan.Reader{
	Cues: []string{"FAILURES", "ERROR", "FAILED", "____"},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Match(line, "=%s= FAILURES =%s", "=%s= ERRORS =%s") {
			if next := s.Next(n); pytestHeading(s.Line(next)) != "" {
				return readPytestSection(s, n, next)
			}
		}
		if pytestHeading(line) != "" && s.Flags[inPytestFailures] {
			return readPytestSection(s, n, n)
		}
		if f, ok := form.Parse(line, "FAILED %w.py::%s - %s", "FAILED %w.py::%s", "ERROR %w.py::%s - %s"); ok {
			name := strings.ReplaceAll(f[1], "::", ".")
			if s.HasFailed(name) {
				return s.Skip(n)
			}
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Test, Subject: name, Focus: f[2], Path: f[0] + ".py", Tier: scan.Certain})
		}
		return false
	},
}

// pytestHeading returns the name in "____ test_name ____", or "".
func pytestHeading(line string) string {
	if !strings.HasPrefix(line, "_") || !strings.HasSuffix(line, "_") {
		return ""
	}
	name := strings.Trim(line, "_")
	if !strings.HasPrefix(name, " ") || !strings.HasSuffix(name, " ") || strings.Trim(name, "_ ") == "" || name == " summary " {
		return ""
	}
	return strings.TrimSpace(name)
}

func readPytestSection(s *scan.View, from, n int) bool {
	// A long name leaves too few underscores for a cue, so each section is found from the one before.
	for {
		name := pytestHeading(s.Line(n))
		for _, lead := range []string{"ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting "} {
			name = strings.TrimPrefix(name, lead)
		}
		ends := func(line string) bool { return pytestHeading(line) != "" || form.Match(line, "==%s= %s =%s=") }
		end := s.Until(n, func(line string) bool {
			return ends(line) || form.Match(line, "-%s- Captured %s", "-%s- coverage: %s", "-%s generated xml %s")
		})
		f := scan.Finding{Line: from, End: end, Kind: scan.Test, Subject: name, Tier: scan.Certain}
		if f.Focus = pytestError(s, n+1, end); f.Focus == "" {
			f.Focus = s.Text(n+1, end)
		} else if end-n > scan.ShortStep*2 {
			f.Text = s.Line(n) + "\n" + f.Focus
		}
		s.Flags[inPytestFailures] = true
		s.Add(f)
		end = s.Until(end, ends)
		s.Skip(end)
		if n = s.Next(end); pytestHeading(s.Line(n)) == "" || s.NearWindowEnd(n) {
			return true
		}
		from = n
	}
}

// pytestError returns, of a section's lines, the first error and the project's own
// calls that led to it. The rest is the source of each function on the way, and errors that followed.
func pytestError(s *scan.View, from, to int) string {
	var kept []string
	for n := from; n <= to; n++ {
		switch line := s.Line(n); {
		case form.Match(line, "E  %s", "E"):
			for ; n <= to && form.Match(s.Line(n), "E  %s", "E"); n++ {
				kept = append(kept, s.Line(n))
			}
			if place := s.Next(n - 1); place <= to && form.Match(s.Line(place), "%w.py:%d: %s") {
				kept = append(kept, "", s.Line(place))
			}
			return scan.Join(kept)
		case form.Indent(line) == 0 && form.Match(line, "> %s", "%w.py:%d:%s") && !form.Match(line, "%s-packages/%s", "%s/lib/python%s"):
			kept = append(kept, line)
		}
	}
	return ""
}

// pythonUnittest reads a failure as unittest and nose print it.
var pythonUnittest = scan.Reader{
	Cues: []string{"FAIL:", "ERROR:"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "FAIL: %s", "ERROR: %s")
		if !ok || !form.Match(s.Line(n-1), "==========%s") || s.Ahead(n, 2, "----------%s") == 0 {
			return false
		}
		name := f[0]
		if g, ok := form.Parse(name, "%w (%w)%s"); ok { // since Python 3.11, the brackets repeat the method
			name = strings.TrimSuffix(g[1], "."+g[0]) + "." + g[0] + g[2]
		}
		rule := s.Ahead(n, 2, "----------%s")
		end := s.Until(rule, form.IsRule)
		return s.AddTestBlock(name, n-1, end, s.Text(rule+1, end))
	},
}

var pythonChains = []string{
	"During handling of the above exception, another exception occurred:",
	"The above exception was the direct cause of the following exception:",
}

// pythonTraceback reads a traceback, with those that it is chained to.
var pythonTraceback = scan.Reader{
	Cues: []string{"Traceback"},
	Read: func(s *scan.View, n int, line string) bool {
		if !strings.HasSuffix(line, "Traceback (most recent call last):") {
			return false
		}
		end := n
		for {
			end = pythonTracebackEnd(s, end)
			chain := s.Next(end)
			if !slices.Contains(pythonChains, s.Bare(chain)) || end-n > scan.MaxBlock {
				break
			}
			end = s.Next(chain)
		}
		shape := scan.ShapeOf(s.Line(end) + s.Line(end-1))
		if s.Repeats(shape, end) {
			return s.Skip(end)
		}
		return s.AddGuess(scan.Finding{
			Line: n, End: end, Weight: exceptionWeight(scan.StackTrace, s.Bare(end)), Shape: shape, Uncaught: true,
		})
	},
}

// pythonTracebackEnd returns the last line of the traceback that starts at line n.
func pythonTracebackEnd(s *scan.View, n int) int {
	if strings.HasPrefix(s.Bare(n), "+ Exception Group") {
		return s.Until(n, func(line string) bool { return !form.Match(form.Trim(line), "|%s", "+%s") })
	}
	end := s.Indented(n)
	if s.Line(end+1) == "" || scan.IsStepEnd(s.Line(end+1)) {
		return end
	}
	return s.Continuation(end + 1) // the exception follows its frames
}

// parseExceptionGroup reads the first exception in a group, which the group's own message only counts.
func parseExceptionGroup(lines []cause.Line) (cause.Parts, bool) {
	const first = "+-+--%s 1 --%s"
	at := cause.Index(lines, first)
	if at < 0 {
		return cause.Parts{}, false
	}
	var member []string
	for _, l := range lines[at:] {
		if text, ok := strings.CutPrefix(l.Text, "|"); ok {
			member = append(member, text)
		} else if form.Match(l.Text, first) {
			member = nil // groups nest
		} else {
			break
		}
	}
	return cause.Parse(strings.Join(member, "\n")), true
}

var pytestPlace = regexp.MustCompile(`^(\S+\.py):\d+:(?: \w+)?$`)

// parsePython reads a traceback, or pytest's report of one. Both give the innermost
// frame last, and the first of a chain of errors first.
func parsePython(lines []cause.Line) (cause.Parts, bool) {
	at := slices.IndexFunc(lines, func(l cause.Line) bool { return l.Marked })
	var found cause.Parts
	end := at
	if at >= 0 {
		for ; end < len(lines) && lines[end].Marked; end++ {
			// "+ where 3 = len(...)" spells out values, which vary.
			if text := lines[end].Text; !strings.HasPrefix(text, "+ ") && lines[end].IsPlain() {
				found.Lines = append(found.Lines, text)
			}
		}
		// The long form names each frame's file after its source.
		end = min(len(lines), end+2)
	} else {
		start := cause.Index(lines, `File "%s`)
		if start < 0 || !lines[start].IsStack() {
			return found, false
		}
		end = start + slices.IndexFunc(lines[start:], func(l cause.Line) bool {
			return l.IsPlain() && (l.Indent < lines[start].Indent || lines[start].Indent == 0 && isThrown(l.Text))
		})
		if end < start {
			return found, false
		}
		found.Lines = cause.Paragraph(lines[end:])
		if !strings.Contains(lines[end].Text, "Assert") && !strings.HasSuffix(lines[end].Text, ":") {
			found.Lines = []string{lines[end].Text} // what follows is the next program's
		}
	}
	for _, l := range slices.Backward(lines[:end]) {
		if strings.Contains(l.Text, ".py:") && pytestPlace.MatchString(l.Text) {
			found.Frames = append(found.Frames, cause.Frame{File: pytestPlace.FindStringSubmatch(l.Text)[1]})
		} else if f, ok := cause.ParseFrame(l.Text); ok {
			found.Frames = append(found.Frames, f)
		}
	}
	// A module that is missing is missing for whoever imports it first.
	found.Anywhere = len(found.Lines) > 0 && strings.Contains(found.Lines[0], "No module named")
	return found, true
}
