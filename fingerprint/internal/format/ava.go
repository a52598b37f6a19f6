package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// ava reads the errors that AVA prints between two rules, above its count of failed tests.
var ava = scan.Reader{
	Cues: []string{"test failed", "tests failed"},
	Read: func(s *scan.View, n int, line string) bool {
		if !form.Match(line, "  %d test failed", "  %d tests failed") || s.Bare(n-2) != "─" {
			return false
		}
		top := s.Back(n-2, 10*scan.MaxBlock, "─")
		for at := s.Next(top); top != 0 && at < n-2; {
			f := avaFailure(s, s.Bare(at), at)
			if !form.Match(f.Subject, "Uncaught exception in %s", "Unhandled rejection in %s") {
				s.Add(f)
			}
			at = s.Next(f.End)
		}
		return top != 0
	},
}

// avaFailure reads the error below the test's name at line n, up to the next test's.
func avaFailure(s *scan.View, name string, n int) scan.Finding {
	blanks := 0
	end := s.Until(n, func(line string) bool {
		if blanks++; line != "" {
			blanks = 0
		}
		return blanks == 3 || form.Trim(line) == "─"
	})
	var said []string
	for i := n + 1; i <= end; i++ {
		if !form.Match(s.Bare(i), "%w:%d", "%d:", "%d: %s", "› %s") { // the place, its source and the frames
			said = append(said, s.Line(i))
		}
	}
	return scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Focus: scan.Join(said), Tier: scan.Certain}
}
