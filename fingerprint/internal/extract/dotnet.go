package extract

// dotnetTest reads a failed test as dotnet test and xUnit's own runner print it.
var dotnetTest = reader{
	cues: []string{"Failed ", "[FAIL]", "Error Message"},
	read: func(s *scan, n int, line string) bool {
		text := trim(line)
		if text == "Error Message:" {
			f, ok := parse(s.bare(n-1), "X %s [%s]")
			return ok && s.test(f[0], n, s.dotnetEnd(n))
		}
		if f, ok := parse(text, "Failed %s [%ss]", "Failed %w", "Failed   %w"); ok && s.bare(n+1) == "Error Message:" {
			end := s.dotnetEnd(n)
			return s.add(Finding{Line: n, End: end, Kind: Test, Subject: trim(f[0]), Focus: s.text(n+2, end), tier: certain})
		}
		if like(text, "[xUnit.net %s [FAIL]") { // dotnet test reports it in full
			return s.skip(n)
		}
		if f, ok := parse(text, "%w [FAIL]", "%w(%s) [FAIL]"); ok && indent(s.line(n+1)) > indent(line) {
			return s.test(f[0], n, s.indented(n))
		}
		return false
	},
}

func (s *scan) dotnetEnd(n int) int {
	return s.untilLike(n, "Failed %s]", "Passed %s", "Skipped %s", "X %s]", "Standard Output Messages:", "Failed!%s", "Test Run %s", "Total tests: %s",
		"Results File: %s", "[xUnit.net %s")
}
