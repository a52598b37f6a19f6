package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// dotnetTest reads a failed test as dotnet test and xUnit's own runner print it.
var dotnetTest = scan.Reader{
	Cues: []string{"Failed ", "[FAIL]", "Error Message"},
	Read: func(s *scan.View, n int, line string) bool {
		text := form.Trim(line)
		if text == "Error Message:" {
			f, ok := form.Parse(s.Bare(n-1), "X %s [%s]")
			return ok && s.AddTest(f[0], n, dotnetEnd(s, n))
		}
		if f, ok := form.Parse(text, "Failed %s [%ss]", "Failed %w", "Failed   %w"); ok && s.Bare(n+1) == "Error Message:" {
			end := dotnetEnd(s, n)
			return s.AddTestBlock(form.Trim(f[0]), n, end, s.Text(n+2, end))
		}
		// Microsoft.Testing.Platform
		if f, ok := form.Parse(line, "failed %s (%dms)", "failed %s (%ds %dms)"); ok && form.Indent(s.Line(n+1)) > 0 {
			return s.AddTest(f[0], n, s.Indented(n))
		}
		if form.Match(text, "[xUnit.net %s [FAIL]") { // dotnet test reports it in full
			return s.Skip(n)
		}
		if f, ok := form.Parse(text, "%w [FAIL]", "%w(%s) [FAIL]"); ok && form.Indent(s.Line(n+1)) > form.Indent(line) {
			return s.AddTest(f[0], n, s.Indented(n))
		}
		return false
	},
}

func dotnetEnd(s *scan.View, n int) int {
	return s.UntilMatch(n, "Failed %s]", "Passed %s", "Skipped %s", "X %s]", "Standard Output Messages:", "Failed!%s", "Test Run %s",
		"Total tests: %s", "Results File: %s", "[xUnit.net %s")
}
