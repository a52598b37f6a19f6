package extract

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
)

// goTest reads go test: plain, with -v and with -json, and as gotestsum sums it up.
var goTest = reader{
	cues: []string{"FAIL"},
	read: func(s *scan, n int, line string) bool {
		text := trim(line)
		if f, ok := parse(text, "--- FAIL: %w (%s", "--- FAIL: %w"); ok {
			return readGoTest(s, n, f[0])
		}
		if f, ok := parse(text, "=== FAIL: %w %w (%s"); ok {
			if _, seen := s.failedTests[f[1]]; seen || s.hasFailedSubtest(f[1]) {
				return s.skip(s.untilLike(n, "=== %s", "DONE %s"))
			}
			return s.test(f[1], n, s.untilLike(n, "=== %s", "DONE %s", "--- FAIL: %s"))
		}
		// The package's verdict has a tab, unless an editor or a web page has made blanks of it.
		if rest, ok := strings.CutPrefix(line, "FAIL"); ok && trim(rest) != rest {
			if f := strings.Fields(rest); len(f) > 1 && (like(f[1], "%d.%ds") || f[len(f)-1] == "failed]") {
				return readGoPackage(s, n, f[0], f[len(f)-1] == "failed]")
			}
		}
		return false
	},
}

// A goTask is the package and test that a line of go test -json belongs to.
type goTask struct{ Package, Test string }

// unwrapGoJSON replaces an event of go test -json with the line that it carries.
func unwrapGoJSON(c *cleanLine) {
	if !strings.Contains(c.text[:min(len(c.text), 300)], `"Action":`) {
		return
	}
	var event struct {
		goTask
		Output string
	}
	if json.Unmarshal([]byte(c.text), &event) != nil {
		return
	}
	c.owner, c.gone = event.goTask, event.Output == ""
	c.text = clean.Unstamp(clean.Screen([]byte(strings.TrimSuffix(event.Output, "\n"))))
}

var goVerdicts = []string{"--- FAIL: %s", "--- PASS: %s", "--- SKIP: %s", "--- BENCH: %s"}

// endsGoPackage reports whether line is go test's verdict on a package.
func endsGoPackage(line string) bool {
	return like(line, "FAIL", "PASS", "FAIL\t%s", "FAIL %s", "ok  %s", "ok\t%s", "?  %s", "exit status %d", "coverage: %s")
}

func readGoTest(s *scan, n int, name string) bool {
	pkg, depth := s.cleaned(n).owner.Package, indent(s.line(n))
	before := s.goOutputBefore(n, name)
	// Without -v, a test's output follows its verdict, mixed with its subtests'.
	var after []int
	end, inSubtest, parent, crash := n, false, s.hasFailedSubtest(name), 0
	for i := n + 1; i <= n+maxBlock && s.has(i) && crash == 0; i++ {
		c := s.cleaned(i)
		text := trim(c.text)
		if c.gone || c.owner.Package != pkg || text == "" {
			continue
		}
		if like(c.text, "panic: %s") {
			crash = i
		} else if indent(c.text) <= depth {
			break
		} else if like(text, goVerdicts...) {
			inSubtest = true
			parent = parent || like(text, "--- FAIL: %s")
		} else if inSubtest = inSubtest && indent(c.text) > depth+4; !inSubtest {
			after, end = append(after, i), i
		}
	}
	own := slices.Concat(before, after)
	if parent && !slices.ContainsFunc(own, func(i int) bool { return s.isGoComplaint(i) }) {
		return true
	}
	f := Finding{Line: n, End: end, Kind: Test, Subject: name, tier: certain}
	if len(before) > 0 {
		f.Line = before[max(len(before)-2*contextLines, 0)]
		if n-f.Line > 2*contextLines+5 { // other tests' output lies between
			f.Line = n
		}
	}
	if crash != 0 && !parent {
		f.Kind, f.End = Crash, s.goStackEnd(crash)
		f.Focus = s.goText(crash, f.End)
	}
	f.Text = join(slices.Concat(s.linesAt(before), []string{s.line(n)}, s.linesAt(after), []string{f.Focus}))
	if f.Kind == Test {
		f.Focus = join(s.linesAt(own))
	}
	s.adoptRace(&f)
	claimed := s.claimed
	s.add(f)
	if parent {
		s.claimed = claimed // its subtests are still to be read
	}
	return true
}

// isGoComplaint reports whether a line of a parent test's own says that it, too, went wrong.
func (s *scan) isGoComplaint(n int) bool {
	return like(s.bare(n), "Error Trace:%s")
}

func (s *scan) linesAt(numbers []int) []string {
	block := make([]string, len(numbers))
	for i, n := range numbers {
		block[i] = s.line(n)
	}
	return block
}

// hasFailedSubtest reports whether one of the latest failures is a subtest of the named test.
func (s *scan) hasFailedSubtest(name string) bool {
	const latest = 50
	return slices.ContainsFunc(s.sure[max(len(s.sure)-latest, 0):], func(f Finding) bool {
		return len(f.Subject) > len(name) && f.Subject[len(name)] == '/' && strings.HasPrefix(f.Subject, name)
	})
}

// goOutputBefore returns the lines that a test printed, with -v, before its verdict at line n.
func (s *scan) goOutputBefore(n int, name string) []int {
	const within = 1000 // lines; no more than the cache holds, as each subtest looks again
	pkg := s.cleaned(n).owner.Package
	var own, pending []int
	verbose := false
	for i := n - 1; i >= max(n-within, s.start, s.win.First()); i-- {
		c := s.cleaned(i)
		if c.gone || c.owner.Package != pkg {
			continue
		}
		if f, ok := parse(c.text, "=== %w %s"); ok {
			if verbose = true; trim(f[1]) == name {
				own = append(own, pending...)
				if f[0] == "RUN" {
					break
				}
			}
			pending = pending[:0]
			continue
		}
		if c.text == name && strings.HasPrefix(name, "Benchmark") {
			own = append(own, pending...)
			break
		}
		if endsGoPackage(c.text) || !verbose && like(c.text, "--- FAIL: %s") && !strings.Contains(name, "/") {
			break
		}
		if like(trim(c.text), goVerdicts...) {
			pending = pending[:0]
		} else if c.text != "" {
			pending = append(pending, i)
		}
	}
	slices.Reverse(own)
	return own
}

// adoptRace makes one failure of a test and the race report that failed it.
func (s *scan) adoptRace(f *Finding) {
	if !strings.Contains(f.Focus, "race detected during execution") {
		return
	}
	for i := len(s.sure) - 1; i >= 0 && s.sure[i].Subject == "" && strings.Contains(s.sure[i].Focus, "DATA RACE"); i-- {
		race := s.sure[i]
		f.Line, f.Text, f.Focus = race.Line, race.Text, race.Focus
		s.sure = s.sure[:i]
	}
}

// readGoPackage reads why a package failed, at line n, if no test of it has said so.
func readGoPackage(s *scan, n int, pkg string, unbuilt bool) bool {
	if unbuilt {
		for i := n - 1; i >= max(n-10*maxBlock, s.start, s.win.First()); i-- {
			if f, ok := parse(s.line(i), "# %w", "# %w [%s"); ok && strings.HasPrefix(f[0], pkg) {
				end := s.until(i, func(line string) bool { return indent(line) == 0 && !isDiagnostic(line) })
				s.sure = slices.DeleteFunc(s.sure, func(f Finding) bool { return f.Line >= i && f.Line <= end })
				first, _ := parseDiagnostic(s.line(i + 1))
				s.add(Finding{Line: i, End: end, Kind: Build, Subject: pkg, Focus: s.line(i + 1), Path: first.path, tier: certain})
				slices.SortStableFunc(s.sure, byLine)
				return true
			}
		}
		return s.add(Finding{Line: n, End: n, Kind: Build, Subject: pkg, tier: account})
	}
	owner := s.cleaned(n).owner.Package
	from := n
	for i := n - 1; i >= max(n-10*maxBlock, s.start, s.win.First()); i-- {
		c := s.cleaned(i)
		if c.gone || c.owner.Package != owner {
			continue
		}
		if endsGoPackage(c.text) && !like(c.text, "FAIL", "PASS", "exit status %d", "coverage: %s") {
			break
		}
		if from = i; i <= s.lastSure().End && s.lastSure().tier == certain || like(c.text, "--- FAIL: %s") {
			return true
		}
	}
	from = max(from, n-contextLines)
	if from < n && s.lastSure().End >= from {
		return true
	}
	return s.add(Finding{Line: from, End: n, Kind: Test, Subject: pkg, Focus: s.goText(from, n-1), tier: certain})
}

// goText joins the lines from..to of the package that line to belongs to, without go test's own.
func (s *scan) goText(from, to int) string {
	pkg := s.cleaned(to).owner.Package
	var block []string
	for n := from; n <= to; n++ {
		if c := s.cleaned(n); !c.gone && c.owner.Package == pkg && !endsGoPackage(c.text) {
			block = append(block, c.text)
		}
	}
	return join(block)
}

// inOtherGoPackage reports whether the test that passes at line n may only share its name with one that failed.
func (s *scan) inOtherGoPackage(name string, n int) bool {
	if !like(s.bare(n), "--- PASS: %s") {
		return false
	}
	for _, f := range slices.Backward(s.sure) {
		if f.Subject == name {
			was, is := s.goPackageAt(f.End), s.goPackageAt(n)
			return was != is
		}
	}
	return true
}

// goPackageAt returns the package whose output line n is in, or "".
func (s *scan) goPackageAt(n int) string {
	if pkg := s.cleaned(n).owner.Package; pkg != "" {
		return pkg
	}
	for i := n; i <= n+10*maxBlock && s.has(i); i++ {
		if line := s.line(i); like(line, "FAIL\t%s", "FAIL %s", "ok  %s", "ok\t%s") {
			return strings.Fields(line)[1]
		}
	}
	return ""
}
