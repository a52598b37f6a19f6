package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// testUnit reads the failures of Ruby's Test::Unit.
var testUnit = scan.Reader{
	Cues: []string{"Failure: ", "Error: "},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "Failure: %s(%w)", "Failure: %s(%w): %s", "Error: %s(%w): %s")
		if !ok || !form.Match(s.Line(n-1), "==========%s") {
			return false
		}
		end := s.UntilMatch(n, "==========%s")
		found := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: f[0] + "(" + f[1] + ")", Message: f[2], Tier: scan.Certain}
		for i := n + 1; i <= end; i++ {
			if frame, ok := cause.ParseFrame(s.Line(i)); ok {
				found.Frames = append(found.Frames, frame)
			} else if found.Message == "" && form.Indent(s.Line(i)) == 0 { // below the stack and its source
				found.Message = unwrapped(s, i, min(s.Paragraph(i), end))
			}
		}
		return s.Add(found)
	},
}
