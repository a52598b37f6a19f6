package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// juliaTest reads the failures of Julia's Test.
var juliaTest = scan.Reader{
	Cues: []string{"Test Failed", "During Test"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "%s: Test Failed at %s:%d", "%s: Error During Test at %s:%d")
		if !ok {
			return false
		}
		end := s.Indented(n)
		if stack := s.Ahead(n, end-n, "Stacktrace:"); stack != 0 {
			end = stack - 1
		}
		from := n + 1
		if thrown := s.Ahead(n, end-n, "Test threw exception", "Got exception %s"); thrown != 0 {
			from = max(s.Ahead(thrown, 1, "Expression: %s"), thrown) + 1
		}
		message := strings.TrimPrefix(unwrapped(s, from, min(end, from+2)), "Expression: ")
		return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: f[0], Message: message, Path: f[1], Tier: scan.Certain})
	},
}
