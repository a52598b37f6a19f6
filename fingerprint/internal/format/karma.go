package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// karma reads the failed tests of Karma and QUnit, which run in a browser.
var karma = scan.Reader{
	Cues: []string{"FAILED"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "%s (%s) %s FAILED"); ok && form.Indent(s.Line(n+1)) > 0 && !strings.Contains(line, "Executed ") {
			return s.AddTest(f[2], n, s.Indented(n)) // the browser comes first
		}
		f, ok := form.Parse(form.Trim(line), "Test Failed: %s")
		return ok && form.Indent(s.Line(n+1)) > form.Indent(line) && s.AddTest(f[0], n, s.Indented(n))
	},
}
