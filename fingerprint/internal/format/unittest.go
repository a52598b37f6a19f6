package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// pythonUnittest reads a failure as unittest, Django and nose print it.
var pythonUnittest = scan.Reader{
	Cues: []string{"FAIL:", "ERROR:"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "FAIL: %s", "ERROR: %s")
		if !ok || !form.Match(s.Line(n-1), "==========%s") || s.Ahead(n, 2, "----------%s") == 0 {
			return false
		}
		name := f[0]
		if g, ok := form.Parse(name, "%w (%w)%s"); ok { // since Python 3.11, the brackets repeat the method
			name = strings.TrimSuffix(g[1], "."+g[0]) + "." + g[0] + g[2]
		}
		name = strings.TrimPrefix(name, "unittest.loader._FailedTest.") // a module that could not be imported
		rule := s.Ahead(n, 2, "----------%s")
		end := s.Until(rule, form.IsRule)
		return s.AddTestBlock(name, n-1, end, s.Text(rule+1, end))
	},
}
