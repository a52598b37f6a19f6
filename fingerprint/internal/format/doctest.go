package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// pythonDoctest reads an example that failed under Python's doctest.
var pythonDoctest = scan.Reader{
	Cues: []string{"Failed example:"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(s.Line(n-1), `File "%s", line %w, in %s`)
		if !ok || line != "Failed example:" {
			return false
		}
		end := s.UntilMatch(n, "**********%s")
		found := scan.Finding{Line: n - 1, End: end, Kind: scan.Test, Subject: f[2], Path: f[0], Tier: scan.Certain}
		if at := s.Ahead(n, end-n, "Exception raised:"); at != 0 {
			found.Focus = s.Text(at+1, end)
		} else {
			found.Message = unwrapped(s, n+1, min(end, n+scan.ContextLines))
		}
		return s.Add(found)
	},
}
