package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// anyTest reads the line that names a failed test in the manner of most runners, known or not.
var anyTest = scan.Reader{
	Secondary: true,
	Cues:      []string{"FAIL", "✗", "✘", "✕", "✖", "× "},
	Read: func(s *scan.View, n int, line string) bool {
		text := form.Trim(form.Untag(line))
		f, ok := form.Parse(text, "FAIL: %s", "FAIL %s", "[FAIL] %s", "[FAILED] %s", "FAILED: %s", "FAILED %s", "✗ %s", "✘ %s", "✕ %s",
			"✖ %s", "× %s", "%s FAIL", "%s FAIL (%w)", "%s FAILED", "%s [FAILED]", "%s [FAIL]", "%s: [Failed]", "%s ... FAIL",
			"%s ... failed")
		name := strings.Trim(f[0], " .:")
		if !ok || name == "" || scan.IsBoilerplate(text) || scan.IsCommand(line) ||
			form.Match(text, "BUILD %s", "%d %s", "FAILED: %w.o%s", "✖ %d %s", "%s|%s", "× %s") && !form.Match(text, "× %sms") {
			return false
		}
		end := s.Indented(n)
		found := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Focus: s.Untagged(n+1, end), Tier: scan.Probable}
		// With nothing below its name, a test's output is what came just before.
		if last := s.LastGuess(); end == n && last.Weight >= scan.ErrorLabel && n-last.Last <= scan.ClusterGap {
			found.Line, found.Focus = max(last.Line, n-2*scan.ContextLines), last.Focus
		}
		s.AddUnclaimed(found) // a reader that knows the format may find more below
		return s.Skip(n)
	},
}

var passCues = []string{"--- PASS", "PASSED", "passed: ("}

// passedTest returns the test that go test, Gradle or openshift-tests passes at line n, if it has failed before.
func passedTest(s *scan.View, n int) (string, bool) {
	f, ok := form.Parse(s.Bare(n), "--- PASS: %w (%s", "%s PASSED", `passed: (%s) %w "%s"`)
	name := gradleName(cmp.Or(f[2], f[0]))
	return name, ok && s.HasFailed(name) && !inOtherGoPackage(s, name, n)
}
