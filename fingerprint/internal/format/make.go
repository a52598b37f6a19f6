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
			errorWording.MatchString(s.Text(s.Earliest(n, scan.ClusterGap), n-1)) {
			return false
		}
		return s.AddGuess(scan.Finding{Line: n - 1, End: n, Message: last, Weight: scan.ErrorWord, Shape: scan.ShapeOf(last)})
	},
}
