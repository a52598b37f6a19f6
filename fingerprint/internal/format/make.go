package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// makeRecipe reads the last words of a recipe that failed without wording an error.
var makeRecipe = scan.Reader{
	Secondary: true,
	Cues:      []string{"] Error "},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "%w: *** [%s] Error %d")
		last := s.Bare(n - 1)
		if !ok || !strings.Contains(f[0], "make") || last == "" || scan.IsBoilerplate(last) || form.IsRule(last) ||
			scan.IsCommand(last) || s.InGoStack(n-1) ||
			errorWording.MatchString(s.Text(s.Earliest(n, scan.ClusterGap), n-1)) {
			return false
		}
		return s.AddGuess(scan.Finding{Line: n - 1, End: n, Message: last, Weight: scan.ErrorWord, Shape: scan.ShapeOf(last)})
	},
}

// automake reads a failed test's output in the log of make check.
var automake = scan.Reader{
	Cues: []string{"FAIL: ", "ERROR: "},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "FAIL: %w", "ERROR: %w")
		if !ok || s.Line(n+1) != strings.Repeat("=", len(line)) {
			return false
		}
		end := s.UntilMatch(n+1, "%w %w (exit status: %d)", "FAIL: %w", "SKIP: %w", "ERROR: %w", "Testsuite summary %s")
		s.AddTestBlock(f[0], n, end, outputCause(s, n+2, end))
		return s.Skip(s.Ahead(end, 2, "%w %w (exit status: %d)"))
	},
}
