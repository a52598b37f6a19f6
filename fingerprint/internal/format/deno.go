package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// denoTest reads the list of errors with which deno test ends.
var denoTest = scan.Reader{
	Cues: []string{"=> ./", "=> ../", "(uncaught error)"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "%s => %w:%d:%d", "%s (uncaught error)")
		if !ok || !form.Match(s.Line(n+1), "error: %s") {
			return false
		}
		end := s.UntilMatch(n, "%s => %w:%d:%d", "%s (uncaught error)", "FAILURES%s", "This error was not caught %s")
		thrown := strings.TrimPrefix(strings.TrimPrefix(s.Text(n+1, end), "error: "), "(in promise) ")
		return s.AddTestBlock(inFile(f[1], f[0]), n, end, thrown)
	},
}
