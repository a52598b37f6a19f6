package extract

import (
	"slices"
	"strings"
)

// pytest reads the sections under pytest's FAILURES and ERRORS, and its short
// summary where there are none.
var pytest = reader{
	cues: []string{"FAILURES", "ERROR", "FAILED", "____"},
	read: func(s *scan, n int, line string) bool {
		if like(line, "=%s= FAILURES =%s", "=%s= ERRORS =%s") {
			if next := s.next(n); pytestHeading(s.line(next)) != "" {
				return readPytestSection(s, n, next)
			}
		}
		if pytestHeading(line) != "" && s.inPytest {
			return readPytestSection(s, n, n)
		}
		if f, ok := parse(line, "FAILED %w.py::%s - %s", "FAILED %w.py::%s", "ERROR %w.py::%s - %s"); ok {
			name := strings.ReplaceAll(f[1], "::", ".")
			if _, seen := s.failedTests[name]; seen {
				return s.skip(n)
			}
			return s.add(Finding{Line: n, End: n, Kind: Test, Subject: name, Focus: f[2], Path: f[0] + ".py", tier: certain})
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

func readPytestSection(s *scan, from, n int) bool {
	// A long name leaves too few underscores for a cue, so each section is found from the one before.
	for {
		name := pytestHeading(s.line(n))
		for _, lead := range []string{"ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting "} {
			name = strings.TrimPrefix(name, lead)
		}
		ends := func(line string) bool { return pytestHeading(line) != "" || like(line, "==%s= %s =%s=") }
		end := s.until(n, func(line string) bool {
			return ends(line) || like(line, "-%s- Captured %s", "-%s- coverage: %s", "-%s generated xml %s")
		})
		f := Finding{Line: from, End: end, Kind: Test, Subject: name, tier: certain}
		if f.Focus = s.pytestGist(n+1, end); f.Focus == "" {
			f.Focus = s.text(n+1, end)
		} else if end-n > shortStep*2 {
			f.Text = s.line(n) + "\n" + f.Focus
		}
		s.inPytest = true
		s.add(f)
		s.skip(s.until(end, ends))
		if n = s.next(s.claimed); pytestHeading(s.line(n)) == "" || n > s.win.Last()-maxBlock && !s.win.AtEnd() {
			return true
		}
		from = n
	}
}

// pytestGist returns, of a section's lines, the first error and the project's own
// calls that led to it. The rest is the source of each function on the way, and errors that followed.
func (s *scan) pytestGist(from, to int) string {
	var gist []string
	for n := from; n <= to; n++ {
		switch line := s.line(n); {
		case like(line, "E  %s", "E"):
			for ; n <= to && like(s.line(n), "E  %s", "E"); n++ {
				gist = append(gist, s.line(n))
			}
			if place := s.next(n - 1); place <= to && like(s.line(place), "%w.py:%d: %s") {
				gist = append(gist, "", s.line(place))
			}
			return join(gist)
		case indent(line) == 0 && like(line, "> %s", "%w.py:%d:%s") && !like(line, "%s-packages/%s", "%s/lib/python%s"):
			gist = append(gist, line)
		}
	}
	return ""
}

// pythonUnittest reads a failure as unittest and nose print it.
var pythonUnittest = reader{
	cues: []string{"FAIL:", "ERROR:"},
	read: func(s *scan, n int, line string) bool {
		f, ok := parse(line, "FAIL: %s", "ERROR: %s")
		if !ok || !like(s.line(n-1), "==========%s") || s.ahead(n, 2, "----------%s") == 0 {
			return false
		}
		name := f[0]
		if g, ok := parse(name, "%w (%w)%s"); ok { // since Python 3.11, the brackets repeat the method
			name = strings.TrimSuffix(g[1], "."+g[0]) + "." + g[0] + g[2]
		}
		rule := s.ahead(n, 2, "----------%s")
		end := s.until(rule, isRule)
		return s.add(Finding{Line: n - 1, End: end, Kind: Test, Subject: name, Focus: s.text(rule+1, end), tier: certain})
	},
}

var pythonChains = []string{
	"During handling of the above exception, another exception occurred:",
	"The above exception was the direct cause of the following exception:",
}

// pythonTraceback reads a traceback, with those that it is chained to.
var pythonTraceback = reader{
	cues: []string{"Traceback"},
	read: func(s *scan, n int, line string) bool {
		if !strings.HasSuffix(line, "Traceback (most recent call last):") {
			return false
		}
		end := n
		for {
			end = s.indented(end)
			if s.line(end+1) != "" && !isClosing(s.line(end+1)) {
				end++ // the exception follows its frames
			}
			chain := s.next(end)
			if !slices.Contains(pythonChains, s.bare(chain)) || end-n > maxBlock {
				break
			}
			end = s.next(chain)
		}
		shape := shapeOf(s.line(end) + s.line(end-1))
		if s.repeats(shape, end) {
			return s.skip(end)
		}
		return s.addLoose(Finding{Line: n, End: end, weight: lessForChild(traced, s.bare(end)), shape: shape, uncaught: true})
	},
}
