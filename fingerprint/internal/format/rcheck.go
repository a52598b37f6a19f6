package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// rCheck reads R CMD check, and the testthat failures that it shows.
var rCheck = scan.Reader{
	Cues: []string{"ERROR", "Failure"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(form.Trim(line), "── %d. Failure: %s ─%s", "── %d. Error: %s ─%s", "── Failure (%s): %s ─%s",
			"── Error (%s): %s ─%s"); ok {
			name := f[0]
			if !form.IsDigit(form.Trim(line)[len("── ")]) {
				name = f[1]
			}
			name, _, _ = strings.Cut(name, " (@")
			end := s.Paragraph(n)
			return s.Add(scan.Finding{
				Line: n, End: end, Kind: scan.Test, Subject: name, Tier: scan.Certain,
				Message: s.Bare(n + 1), Detail: []string{s.Bare(min(n+2, end))},
			})
		}
		from := n
		if line == " ERROR" { // the check printed its progress first
			from = s.Back(n, scan.ContextLines, "* checking %s")
		}
		f, ok := form.Parse(s.Line(from), "* checking %s ...%s")
		if !ok || !strings.HasSuffix(line, " ERROR") {
			return false
		}
		end := s.Until(n, func(line string) bool { return form.Match(line, "* %s", "Status: %s") })
		if s.Ahead(n, end-n, "── %sFailure%s", "── %sError%s") != 0 {
			return true // testthat's own report says more
		}
		return s.Add(scan.Finding{Line: from, End: end, Kind: scan.Build, Subject: f[0], Focus: s.Text(n+1, end), Tier: scan.Certain})
	},
}
