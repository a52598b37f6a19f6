package format

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// inPytestFailures is the flag that pytest is listing its failures.
const inPytestFailures = "pytest failures"

// pytest reads the sections under pytest's FAILURES and ERRORS, and its short
// summary where there are none. A test is named by its node id.
var pytest = scan.Reader{
	Cues: []string{"FAIL", "ERROR", "____", "+ Timeout +"},
	Read: func(s *scan.View, n int, line string) bool {
		switch {
		case form.Match(line, "=%s= FAILURES =%s", "=%s= ERRORS =%s"):
			return pytestHeading(s.Line(s.Next(n))) != "" && readPytestSections(s, n, s.Next(n))
		case s.Flags[inPytestFailures] && pytestHeading(line) != "":
			return readPytestSections(s, n, n)
		case form.Match(line, "ImportError while loading conftest %s"):
			focus, at := pytestError(s, n+1, s.UntilMatch(n, "=%s"))
			return at != 0 && s.AddToolErrorBlock(n, at, focus)
		case form.Match(line, "FAIL Required test coverage %s"):
			message, _, _ := strings.Cut(line[len("FAIL "):], ". Total")
			return addToolMessage(s, n, n, message)
		case form.Match(line, "%s++ Timeout ++%s") && s.Ahead(n, scan.MaxBlock, "~%s Stack of MainThread %s") != 0:
			return readPytestTimeout(s, n)
		}
		id, message, ok := pytestSummary(line)
		if !ok {
			return false
		}
		if hasPytestSection(s, id) {
			return s.Skip(n)
		}
		file, _, _ := strings.Cut(id, "::")
		return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Test, Subject: id, Message: message, Path: file, Tier: scan.Certain})
	},
}

// pytestSummary reads a line of the short summary.
func pytestSummary(line string) (id, message string, ok bool) {
	f, ok := form.Parse(line, "FAILED %w.py::%s", "ERROR %w.py::%s")
	if !ok {
		return "", "", false
	}
	// A parameter may hold a dash too.
	name, message, _ := strings.Cut(f[1], " - ")
	if strings.Count(name, "[") > strings.Count(name, "]") {
		if g, ok := form.Parse(f[1], "%s] - %s", "%s]"); ok {
			name, message = g[0]+"]", g[1]
		}
	}
	return f[0] + ".py::" + name, message, true
}

// hasPytestSection reports whether the test has been read already, perhaps without its file.
func hasPytestSection(s *scan.View, id string) bool {
	_, name, _ := strings.Cut(id, "::")
	if s.HasFailed(id) || s.HasFailed(name) {
		return true
	}
	for _, f := range s.Recent() {
		if f.Kind == scan.Crash && f.Subject == id || f.End > f.Line && strings.HasSuffix(f.Subject, "::"+name) {
			return true
		}
	}
	return false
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

func isPytestPart(line string) bool { return form.Match(line, "==%s= %s =%s=") }

// readPytestSections reads the sections from line n on. The first one's block starts at line from.
func readPytestSections(s *scan.View, from, n int) bool {
	ids := pytestIDs(s, n)
	ends := func(line string) bool { return pytestHeading(line) != "" || isPytestPart(line) }
	// A long name leaves too few underscores for a cue, so each section is found from the one before.
	for {
		end := s.Until(n, func(line string) bool {
			return ends(line) || form.Match(line, "-%s- Captured %s", "-%s- coverage: %s", "-%s generated xml %s")
		})
		f := scan.Finding{Line: from, End: end, Kind: scan.Test, Subject: pytestID(s, ids, n, end), Tier: scan.Certain}
		var at int
		if f.Focus, at = pytestError(s, n+1, end); at == 0 {
			f.Focus = s.Text(n+1, end)
			at = end
		}
		// A child process's error says why it failed.
		if stderr := s.Ahead(end, scan.ShortStep, "-%s- Captured stderr %s"); stderr != 0 && stderr < s.Until(end, ends) &&
			strings.Contains(f.Focus, "returned non-zero exit status") {
			f.End = s.Until(stderr, func(line string) bool { return ends(line) || form.Match(line, "-%s- Captured %s") })
			f.Focus, at = cmp.Or(outputCause(s, stderr+1, f.End), f.Focus), min(f.End, stderr+scan.ContextLines)
		}
		if at-n > scan.ShortStep { // the source of each function on the way stands between
			f.Line, f.Text = at-scan.ContextLines, s.Line(n)+"\n"+f.Focus
		}
		if crashed, ok := form.Parse(s.Line(end), "worker %w crashed while running '%s'"); ok {
			f.Subject, f.Message = crashed[1], "worker crashed"
		}
		if f.Message == "" || s.Last().Kind != scan.Crash { // Python's own report of the crash says more
			s.Add(f)
		}
		end = s.Until(end, ends)
		s.Skip(end)
		n = s.Next(end)
		s.Flags[inPytestFailures] = !isPytestPart(s.Line(n))
		if pytestHeading(s.Line(n)) == "" || s.NearWindowEnd(n) {
			return true
		}
		from = n
	}
}

// pytestIDs returns the node ids in the short summary after line n, in order, by their tests' names.
func pytestIDs(s *scan.View, n int) map[string][]string {
	ids := map[string][]string{}
	at := s.Ahead(n, 4*scan.MaxBlock, "=%s short test summary info =%s")
	for i := at + 1; at != 0 && s.Has(i) && !isPytestPart(s.Line(i)) && i-at < 4*scan.MaxBlock; i++ {
		if id, _, ok := pytestSummary(s.Line(i)); ok {
			_, name, _ := strings.Cut(id, "::")
			ids[name] = append(ids[name], id)
		}
	}
	return ids
}

// pytestID returns the node id of the section on lines n..end. Its heading leaves out the
// file, which the summary gives, or else the first frame. The id is taken from ids.
func pytestID(s *scan.View, ids map[string][]string, n, end int) string {
	name := pytestHeading(s.Line(n))
	if file, ok := strings.CutPrefix(name, "ERROR collecting "); ok {
		return file
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "ERROR at setup of "), "ERROR at teardown of ")
	if function, _, _ := strings.Cut(name, "["); !strings.Contains(function, " ") && !strings.HasSuffix(function, ".py") {
		name = strings.ReplaceAll(function, ".", "::") + name[len(function):]
	}
	var file string
	if at := s.Ahead(n, end-n, "%w.py:%d:%s"); at != 0 {
		file, _, _ = strings.Cut(s.Line(at), ".py:")
	}
	own := file + ".py::" + name
	switch listed := ids[name]; {
	case slices.Contains(listed, own):
		return own
	case len(listed) > 0:
		ids[name] = listed[1:]
		return listed[0]
	case form.Match(path.Base(file), "test_%w", "%w_test", "tests") && !path.IsAbs(file):
		return own
	}
	return name
}

// pytestError returns, of a section's lines, the first error and the project's own calls that led to
// it, and the error's line or 0. The rest is the source of each function on the way, and errors that followed.
func pytestError(s *scan.View, from, to int) (focus string, at int) {
	var kept []string
	for n := from; n <= to; n++ {
		switch line := s.Line(n); {
		case form.Match(line, "E  %s", "E"):
			// The short form does not mark the source.
			if source := s.Back(n, 2, "assert %s", "self.assert%s", "> %s"); source != 0 && s.Line(source)[0] != '>' {
				kept = append(kept, s.Line(source))
			}
			for at = n; n <= to && form.Match(s.Line(n), "E  %s", "E"); n++ {
				kept = append(kept, s.Line(n))
			}
			if place := s.Next(n - 1); place <= to && form.Match(s.Line(place), "%w.py:%d: %s") {
				kept = append(kept, "", s.Line(place))
			}
			return scan.Join(kept), at
		case form.Indent(line) == 0 && form.Match(line, "> %s", "%w.py:%d:%s") && !form.Match(line, "%s-packages/%s", "%s/lib/python%s"):
			kept = append(kept, line)
		}
	}
	return "", 0
}

// readPytestTimeout reads the stacks that pytest-timeout prints before it ends the whole run.
func readPytestTimeout(s *scan.View, n int) bool {
	f := scan.Finding{Line: n, End: s.UntilMatch(n, "++%s Timeout ++%s") + 1, Kind: scan.Crash, Message: "Timeout", Tier: scan.Certain}
	f.Subject = runningPytest(s.Line(n))
	main := s.Ahead(n, scan.MaxBlock, "~%s Stack of MainThread %s")
	for i := s.UntilMatch(main, "~%s Stack of %s", "++%s"); i > main; i-- {
		if frame, ok := cause.ParseFrame(s.Bare(i)); ok {
			f.Frames = append(f.Frames, frame)
		}
	}
	return s.Add(f)
}

// runningPytest returns the node id that pytest -v left at the start of a line, or "".
func runningPytest(line string) string {
	if id, _, _ := strings.Cut(line, " "); strings.Contains(id, ".py::") {
		return id
	}
	return ""
}

// pythonFatal reads what Python's fault handler prints of a crash.
var pythonFatal = scan.Reader{
	Cues: []string{"Fatal Python"},
	Read: func(s *scan.View, n int, line string) bool {
		at := strings.Index(line, "Fatal Python error: ")
		if at < 0 {
			return false
		}
		f := scan.Finding{Line: n, Kind: scan.Crash, Subject: runningPytest(line), Message: line[at:], Tier: scan.Certain}
		f.End = s.Until(n, func(line string) bool {
			return line != "" && form.Indent(line) == 0 && !form.Match(line, "Thread 0x%s", "Current thread%s", "Python runtime state%s")
		})
		if current := s.Ahead(n, f.End-n, "Current thread %s"); current != 0 {
			for i, end := current+1, s.Paragraph(current); i <= end; i++ {
				if frame, ok := form.Parse(s.Bare(i), `File "%s", line %d in %s`); ok {
					f.Frames = append(f.Frames, cause.Frame{File: frame[0], Function: frame[1]})
				}
			}
		}
		return s.Add(f)
	},
}
