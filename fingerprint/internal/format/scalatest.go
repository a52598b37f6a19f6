package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// scalaTest reads ScalaTest, MUnit, sbt's JUnit runner and clojure.test.
var scalaTest = scan.Reader{
	Cues: []string{"FAILED *", "ABORTED *", "==> X", "failed:", "FAIL in", "ERROR in"},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		if f, ok := form.Parse(text, "%s *** FAILED ***%s", "%s *** ABORTED ***"); ok && !strings.HasPrefix(text, "***") {
			return s.AddTest(strings.TrimPrefix(f[0], "- "), n, s.Indented(n))
		}
		if f, ok := form.Parse(text, "Test %w failed: %s, took %s", "==> X %w %s"); ok {
			end := s.Indented(n)
			return s.AddTestBlock(f[0], n, end, f[1]+"\n"+s.Untagged(n+1, end))
		}
		if f, ok := form.Parse(text, "FAIL in (%w) (%s", "ERROR in (%w) (%s"); ok {
			return s.AddTest(f[0], n, s.Paragraph(n))
		}
		return false
	},
}
