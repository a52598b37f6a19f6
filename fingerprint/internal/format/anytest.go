package format

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
	"github.com/dejabug/dejabug/internal/dfa"
)

// anyTest reads the line that names a failed test in the manner of most runners, known or not.
var anyTest = scan.Reader{
	Secondary: true,
	Cues:      []string{"FAIL", "✗", "✘", "✕", "✖", "× ", "❌", "⨯"},
	Read:      readAnyTest,
}

func readAnyTest(s *scan.View, n int, line string) bool {
	text := strings.TrimLeft(form.Untag(line), " \t│├└─")
	name, reason, crossed := failedName(text)
	if name == "" {
		return readFailureList(s, n, text)
	}
	if !strings.ContainsFunc(name, unicode.IsLetter) { // a mark of progress
		return false
	}
	if form.Match(name, "[ERROR]%s", "error%s", "Error%s", "%d test, %s", "%d tests, %s") ||
		scan.IsBoilerplate(text) || scan.IsCommand(line) ||
		form.Match(text, "BUILD %s", "%d %s", "FAILED: %w.o%s", "✖ %d %s", "%s|%s") {
		return false
	}
	end := s.Indented(n)
	if scan.IsBoilerplate(s.Bare(s.Next(n))) {
		end = n
	}
	found := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Focus: s.Untagged(n+1, end), Tier: scan.Probable}
	if reason != "" {
		found.Focus = strings.TrimSpace(reason + "\n" + found.Focus)
	}
	// Tools also mark their errors, and the stages of their work, in these ways.
	switch {
	case crossed && (strings.Contains(s.Line(n-1), name) || form.Match(s.Line(n+1), "ERROR%s", "Error%s", "error%s")): // a stage
		found.Weight = scan.WeakWord
	case crossed && !testDuration.MatchString(text):
		found.Weight = scan.ErrorLabel
	case !crossed && end == n && !strings.Contains(strings.ToLower(name), "test"):
		found.Weight = scan.ErrorWord
	}
	s.AddUnclaimed(found) // a reader that knows the format may find more below
	return s.Skip(n)
}

// readFailureList reads the numbered entries under a heading such as "Failures:".
func readFailureList(s *scan.View, n int, text string) bool {
	if !form.Match(strings.ToLower(text), "failures:", "failed tests:", "%d failing", "there w%w %d failure%s") {
		return false
	}
	entry := func(line string) (string, bool) {
		f, ok := form.Parse(form.Trim(form.Untag(line)), "%d) %s", "%d. %s")
		return strings.TrimSuffix(f[0], ":"), ok
	}
	found := false
	for at := s.Next(n); !s.NearWindowEnd(at); at = s.Next(n) {
		name, ok := entry(s.Line(at))
		if !ok {
			break
		}
		n = s.Until(at, func(line string) bool {
			_, next := entry(line)
			return next || form.Indent(line) == 0 && scan.IsBoilerplate(line)
		})
		found = s.Add(scan.Finding{Line: at, End: n, Kind: scan.Test, Subject: name, Focus: s.Untagged(at+1, n), Tier: scan.Probable})
	}
	return found
}

// testDuration matches how long a test took, at the end of its line.
var testDuration = dfa.MustCompile(` +(?:[(\[] ?\d[\d.,]* ?(?:[mµn]?s|secs?|seconds)[)\]]|\d[\d.]*m?s)$`)

// failedName returns the name in a line that marks something as failed, the reason if it gives one, and whether the mark is a cross.
func failedName(text string) (name, reason string, crossed bool) {
	if f, ok := form.Parse(text, "%s (retry %s)", "%s (attempt %s)"); ok {
		text = f[0]
	}
	if strings.HasSuffix(text, ")") || strings.HasSuffix(text, "s") || strings.HasSuffix(text, "]") {
		text = testDuration.ReplaceAllString(text, "")
	}
	f, crossed := form.Parse(text, "✗ %s", "✘ %s", "✕ %s", "✖ %s", "× %s", "❌ %s", "⨯ %s", "%s ✘ %s", "%s ✘", "%s ✗")
	if !crossed {
		f, _ = form.Parse(text, "FAIL: %s", "--- FAIL: %s", "=== FAIL: %s", "(fail) %s", "FAIL %s", "[FAIL] %s", "[FAILED] %s",
			"[  FAILED  ] %s", "FAILED: %s", "FAILED %w - %s", "FAILED %s", "%s ... FAILED", "%s ... FAIL", "%s ... failed",
			"%s *** FAILED ***", "%s FAIL", "%s FAIL (%d)", "%s FAILED", "%s [FAILED]", "%s [FAIL]", "%s: [Failed]")
	}
	return strings.Trim(f[0], " .:"), f[1], crossed
}

var passCues = []string{"--- PASS", "PASSED", "passed: ("}

// passedTest returns the test that go test, Gradle or openshift-tests passes at line n, if it has failed before.
func passedTest(s *scan.View, n int) (string, bool) {
	if f, ok := form.Parse(form.Trim(unglued(s.Line(n))), "--- PASS: %w (%s"); ok {
		return passedGoTest(s, n, f[0])
	}
	f, ok := form.Parse(s.Bare(n), "%s PASSED", `passed: (%s) %w "%s"`)
	name := gradleName(cmp.Or(f[2], f[0]))
	return name, ok && s.HasFailed(name)
}
