package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// ava reads AVA, which names each failed test as it goes and prints their errors at the end, below a rule.
var ava = scan.Reader{
	Cues: []string{"[fail]:"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(form.Trim(line), "✘ [fail]: %s", "× [fail]: %s")
		rule := 0
		if ok {
			rule = s.Ahead(n, 2*scan.MaxBlock, "─")
		}
		for i := rule + 1; rule != 0 && i <= rule+2*scan.MaxBlock && s.Has(i) && s.Bare(i) != "─"; i++ {
			// The verdict has the message after the name.
			if name := s.Bare(i); name != "" && s.Line(i-1) == "" && s.Line(i+1) == "" && strings.HasPrefix(f[0]+" ", name+" ") {
				s.AddUnclaimed(avaFailure(s, name, i))
				return s.Skip(n)
			}
		}
		return false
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
