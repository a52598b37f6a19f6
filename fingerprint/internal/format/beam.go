package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// beamTest reads the failed tests of Erlang's Common Test and EUnit.
var beamTest = scan.Reader{
	Cues: []string{"failed"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "%w:%w failed on line %d", "%w:%w failed"); ok && form.Match(s.Line(n+1), "Reason: %s") {
			return s.AddTest(f[0]+":"+f[1], n, s.Until(n, func(line string) bool { return line == "" || form.IsRule(line) }))
		}
		if f, ok := form.Parse(form.Trim(line), "%s...*failed*"); ok {
			return s.AddTest(f[0], n, s.Paragraph(n))
		}
		return false
	},
}
