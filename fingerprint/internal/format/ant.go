package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// ant reads why Ant stopped, and the failed tests of its JUnit task's plain report.
var ant = scan.Reader{
	Cues: []string{"FAILED", "Caused an"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(s.Bare(n-1), "Testcase: %s took %s"); ok && form.Match(s.Bare(n), "FAILED", "Caused an ERROR") {
			name := f[0]
			if suite, ok := form.Parse(s.Bare(s.Back(n, scan.MaxBlock, "Testsuite: %w")), "Testsuite: %w"); ok {
				name = suite[0] + "." + name
			}
			end := s.Paragraph(n)
			return s.AddTestBlock(name, n-1, end, s.Untagged(n+1, end))
		}
		if line != "BUILD FAILED" || !isDiagnostic(s.Line(n+1)) {
			return false
		}
		// Each build file on the way to the task adds a line.
		last := n + 1
		for strings.HasSuffix(s.Line(last), "while executing this line:") && isDiagnostic(s.Line(last+1)) {
			last++
		}
		end := s.Until(last, func(line string) bool { return line == "" || scan.IsBoilerplate(line) })
		_, message, _ := parseDiagnostic(s.Line(last))
		if target := s.Back(n, scan.ShortStep, "%w:"); target != 0 && target < n-2 && form.Match(message, "%w returned: %d") {
			return addFailedCommand(s, n-2, target+1, n-2) && s.Skip(end)
		}
		return addToolMessage(s, n, end, message)
	},
}
