package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// shUnit reads the failed assertions of shUnit2, below the name of their test.
var shUnit = scan.Reader{
	Cues: []string{"ASSERT:"},
	Read: func(s *scan.View, n int, line string) bool {
		message, ok := strings.CutPrefix(line, "ASSERT:")
		if !ok {
			return false
		}
		name := s.Back(n, scan.ShortStep, "test%w")
		return name != 0 && s.Add(scan.Finding{
			Line: n, End: n, Kind: scan.Test, Subject: s.Bare(name), Message: message, Tier: scan.Certain,
		})
	},
}
