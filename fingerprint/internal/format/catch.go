package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// catch reads the failed assertions of Catch2, doctest and Boost.Test.
var catch = scan.Reader{
	Cues: []string{"FAILED:", "error: in ", "TEST CASE:"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, `%s: error: in "%w": %s`, `%s: fatal error: in "%w": %s`); ok {
			return s.AddTestBlock(f[1], n, n, f[2])
		}
		if f, ok := form.Parse(line, "TEST CASE: %s"); ok && form.IsRule(s.Line(n-2)) {
			return readDoctest(s, n, form.Trim(f[0]))
		}
		f, ok := form.Parse(line, "%w:%d: FAILED:", "%w(%d): FAILED:")
		if !ok {
			return false
		}
		// The test's name and its sections stand between two rules.
		below := s.Back(n, scan.MaxBlock, "--------------------%s")
		above := s.Back(below, scan.ContextLines, "--------------------%s")
		if below == 0 || above == 0 {
			return false
		}
		end := s.Paragraph(n)
		found := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: unwrapped(s, above+1, below-1), Path: f[0], Tier: scan.Certain}
		if n-below < scan.ContextLines && s.Back(n, n-below, "%w FAILED:") == 0 {
			found.Line = above
		}
		if why := s.Ahead(n, end-n, "due to %s:", "explicitly with message%s"); why != 0 {
			found.Message = unwrapped(s, why+1, s.Indented(why))
		} else if values := s.Ahead(n, end-n, "with expansion:"); values != 0 {
			found.Message = unwrapped(s, n+1, s.Indented(values))
		} else {
			found.Message = s.Bare(n + 1)
		}
		return s.Add(found)
	},
}

func readDoctest(s *scan.View, n int, name string) bool {
	at := s.Ahead(n, scan.ContextLines, "%w ERROR: %s", "%w FATAL ERROR: %s")
	if at == 0 {
		return false
	}
	_, message, _ := strings.Cut(s.Line(at), "ERROR: ")
	if form.Match(s.Bare(at+1), "values: %s") {
		message += " " + s.Bare(at+1)
	}
	end := s.Until(n, form.IsRule)
	return s.Add(scan.Finding{Line: n - 1, End: end, Kind: scan.Test, Subject: name, Message: message, Tier: scan.Certain})
}
