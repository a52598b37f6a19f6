package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// ctest reads the tests that failed under CTest or Meson.
var ctest = scan.Reader{
	Cues: []string{"***Failed", "***Exception", "***Timeout", "***Not Run", "exit status", "by signal"},
	Read: func(s *scan.View, n int, line string) bool {
		text := form.Trim(line)
		if f, ok := form.Parse(text, "%d/%d Test %s#%d: %s ..%s***%s", "Test %s#%d: %s ..%s***%s"); ok {
			status := strings.Fields(strings.TrimLeft(f[2], ".") + " " + f[3])
			status = status[:max(len(status)-2, 0)] // the time
			end := s.UntilMatch(n, "Start %s: %w", "%d/%d Test %s", "Test %s#%d: %s", "%s tests passed, %s")
			return addSuiteTest(s, f[1], strings.TrimSuffix(strings.Join(status, " "), " Exception:"), n, n+1, end)
		}
		f, ok := form.Parse(text, "%d/%d %s FAIL %s", "%d/%d %s TIMEOUT %s", "%d/%d %s ERROR %s")
		if !ok || !form.Match(f[1], "%ss %sexit status %d%s", "%ss %skilled by signal %s") {
			return false
		}
		name, status := form.Trim(strings.TrimRight(f[0], " ")), "Failed"
		if s.HasFailed(name) {
			return s.Skip(n) // Meson's closing list
		}
		if strings.Contains(text, " TIMEOUT ") {
			status = "TIMEOUT"
		} else if _, signal, killed := strings.Cut(f[1], "killed by "); killed {
			status = "killed by " + signal
		}
		from := max(s.Ahead(n, 3, "―%s ✀ %s"), s.Ahead(n, 1, ">>> %s"), n) + 1
		if form.Match(s.Line(from), "stdout:", "stderr:") {
			from++
		}
		end := s.UntilMatch(from-1, "――――%s", "%d/%d %s", "Summary of Failures:", "Ok: %s")
		s.Skip(from - 1)
		return addSuiteTest(s, name, status, n, from, end)
	},
}

// addSuiteTest records a test program that ended with status at line n, and printed lines from..to.
func addSuiteTest(s *scan.View, name, status string, n, from, to int) bool {
	if strings.Contains(status, "Disabled") {
		return s.Skip(n)
	}
	f := scan.Finding{Line: n, End: max(to, n), Kind: scan.Test, Subject: name, Focus: outputCause(s, from, to), Tier: scan.Probable}
	// After a signal or a time-out, what it printed last is no cause. An abort follows its reason.
	if status != "Failed" && (f.Focus == "" || !form.Match(status, "%saborted%s", "%sSIGABRT")) {
		f.Message = status
		if s.Ahead(n, to-n, "%sSanitizer%s", "%w FAILED:") == 0 {
			f.Tier = scan.Certain
		}
	}
	s.AddUnclaimed(f) // its output may be in a format that says more
	return s.Skip(n)
}
