package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// check reads the failed tests of Check, Unity and cmocka.
var check = scan.Reader{
	Cues: []string{":F:", ":E:", ":FAIL", "ERROR   ] ---"},
	Read: func(s *scan.View, n int, line string) bool {
		f := scan.Finding{Line: n, End: n, Kind: scan.Test, Tier: scan.Certain}
		if g, ok := form.Parse(line, "%w.c:%d:F:%s:%d: %s", "%w.c:%d:E:%s:%d: %s", "%w.c:%d:%w:FAIL: %s"); ok {
			f.Subject, f.Message, f.Path = g[1], g[2], g[0]+".c"
		} else if g, ok := form.Parse(line, "[  ERROR   ] --- %s"); ok && runningGoogleTest(s, n) != "" {
			f.Subject, f.Message, f.End = runningGoogleTest(s, n), g[0], max(s.Ahead(n, scan.ContextLines, "[  FAILED  ] %s"), n)
		}
		return f.Subject != "" && s.Add(f)
	},
}
