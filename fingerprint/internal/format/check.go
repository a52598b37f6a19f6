package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// check reads the failed tests of Check, Unity, cmocka, CppUnit and Criterion.
var check = scan.Reader{
	Cues: []string{":F:", ":E:", ":FAIL", "ERROR   ] ---", ") test: ", "Assertion Failed"},
	Read: func(s *scan.View, n int, line string) bool {
		f := scan.Finding{Line: n, End: n, Kind: scan.Test, Tier: scan.Certain}
		if g, ok := form.Parse(line, "%w.c:%d:F:%s:%d: %s", "%w.c:%d:E:%s:%d: %s", "%w.c:%d:%w:FAIL: %s"); ok {
			f.Subject, f.Message, f.Path = g[1], g[2], g[0]+".c"
		} else if g, ok := form.Parse(line, "[  ERROR   ] --- %s"); ok && runningGoogleTest(s, n) != "" {
			f.Subject, f.Message, f.End = runningGoogleTest(s, n), g[0], max(s.Ahead(n, scan.ContextLines, "[  FAILED  ] %s"), n)
		} else if g, ok := form.Parse(line, "%d) test: %w (%w)%s"); ok {
			f.Subject, f.End = g[0], s.Paragraph(n)
			f.Message = strings.ReplaceAll(unwrapped(s, n+1, f.End), " - ", ", ")
		} else if end := s.Ahead(n, scan.ShortStep, "[FAIL] %w: (%s)"); end != 0 && form.Match(line, "[----] %w: Assertion Failed") {
			name, _ := form.Parse(s.Bare(end), "[FAIL] %w: (%s)")
			f.Subject, f.End, f.Message = name[0], end, strings.TrimSpace(strings.ReplaceAll(unwrapped(s, n+1, end-1), "[----]", ""))
		}
		return f.Subject != "" && s.Add(f)
	},
}
