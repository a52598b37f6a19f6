package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// googleTest reads the failed tests of GoogleTest, and one that ended the program.
var googleTest = scan.Reader{
	Cues: []string{"FAILED  ]", "terminate called", "Assertion `"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "%s[  FAILED  ] %s")
		if !ok {
			name := runningGoogleTest(s, n)
			return name != "" && form.Match(line, "terminate called %s", "%s: Assertion `%s' failed.") && s.Add(scan.Finding{
				Line: n, End: s.Indented(n), Kind: scan.Test, Subject: name, Focus: s.Text(n, s.Indented(n)), Tier: scan.Certain,
			})
		}
		if !form.Match(line, "%s (%d ms)") {
			return s.Skip(n) // the closing list
		}
		name, _, _ := strings.Cut(strings.ReplaceAll(f[1], ",", " "), " ")
		// With --gtest_brief, no line marks a test's start.
		start := max(s.Back(n, scan.MaxBlock, "[ RUN      ] %s", "[  FAILED  ] %s"), s.Earliest(n, scan.MaxBlock)-1)
		if at := s.Ahead(start, n-start, googleFailure...); at != 0 {
			return s.AddTestBlock(name, at, n, s.Text(at, n-1))
		}
		return s.AddTestBlock(name, max(start+1, n-scan.ShortStep), n, s.Text(start+1, n-1))
	},
}

var googleFailure = []string{"%w:%d: Failure", "unknown file: Failure", "%w(%d): error: %s", "unknown file: error: %s"}

// runningGoogleTest returns the test that has started, but not ended, at line n, or "".
func runningGoogleTest(s *scan.View, n int) string {
	f, _ := form.Parse(s.Bare(s.Back(n, scan.ShortStep, "[ RUN      ] %s", "[       OK ] %s", "[  %w  ] %s")), "[ RUN      ] %s")
	return f[0]
}

// parseGoogleTest reads a test's first failed assertion.
func parseGoogleTest(lines []cause.Line) (cause.Parts, bool) {
	at := cause.Index(lines, googleFailure[:2]...)
	if at < 0 { // its XML report leaves out the word
		if at = cause.Index(lines, "Expected equality of these values:", "Value of: %s") - 1; at < -1 {
			return cause.Parts{}, false
		}
	}
	var found cause.Parts
	if f, ok := form.Parse(lines[max(at, 0)].Text, "%w:%d: Failure", "%w:%d"); ok {
		found.Path = f[0]
	}
	body := texts(before(lines[at+1:], func(l cause.Line) bool {
		return l.Text == "" || form.Match(l.Text, googleFailure...) || form.Match(l.Text, "[  FAILED  ] %s", "Google Test trace:")
	}))
	if len(body) > 1 && body[0] == "Failed" { // FAIL() and ADD_FAILURE()
		body = body[1:]
	}
	if len(body) == 0 {
		return found, false
	}
	message, rest := body[0], body[1:]
	if message == "Expected equality of these values:" {
		var sides []string
		for ; len(rest) > 0 && (len(sides) < 2 || strings.HasPrefix(rest[0], "Which is: ")); rest = rest[1:] {
			if value, ok := strings.CutPrefix(rest[0], "Which is: "); ok && len(sides) > 0 {
				sides[len(sides)-1] += " (" + value + ")"
			} else {
				sides = append(sides, rest[0])
			}
		}
		message = "Expected equality of " + strings.Join(sides, " and ")
	}
	for ; len(rest) > 0 && form.Match(rest[0], "Expected: %s", "Actual: %s"); rest = rest[1:] {
		message += ", " + rest[0]
	}
	if f, ok := form.Parse(message, `C++ exception with description "%s" thrown in %s`); ok {
		message = "C++ exception: " + f[0]
	}
	found.Lines = append([]string{message}, rest...)
	return found, true
}

// parseTerminate reads the exception that ended a C++ program.
func parseTerminate(lines []cause.Line) (cause.Parts, bool) {
	at := cause.Index(lines, "terminate called after throwing an instance of '%s'")
	if at < 0 {
		return cause.Parts{}, false
	}
	f, _ := form.Parse(lines[at].Text, "%s'%s'")
	message := "uncaught " + f[1]
	if what := cause.Index(lines[at:], "what(): %s"); what == 1 {
		message += ":" + strings.TrimPrefix(lines[at+1].Text, "what():")
	}
	return cause.Parts{Lines: []string{message}}, true
}
