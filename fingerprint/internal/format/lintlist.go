package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// lintList reads the linters that name a file once, and list its faults below: yamllint, PHP_CodeSniffer, PHPStan,
// SQLFluff and Bandit.
var lintList = scan.Reader{
	Secondary: true,
	Cues:      []string{"error", "| P:", ">> Issue: ", "  Line  "},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		var file, message string
		from, end := n, 0
		if f, ok := form.Parse(text, "%d | ERROR %s| %s"); ok {
			from = s.Back(n, scan.ShortStep, "FILE: %s")
			file = strings.TrimPrefix(s.Bare(from), "FILE: ")
			message = strings.TrimPrefix(strings.TrimPrefix(f[1], "[x] "), "[ ] ") + cellRest(s, n)
		} else if f, ok := form.Parse(text, "L:%s | P:%s | %s | %s"); ok {
			from = s.Back(n, scan.ShortStep, "== [%s] FAIL")
			file, message = strings.TrimSuffix(strings.TrimPrefix(s.Bare(from), "== ["), "] FAIL"), form.Trim(f[2])+" "+f[3]+cellRest(s, n)
		} else if f, ok := form.Parse(text, ">> Issue: %s"); ok {
			place, _ := form.Parse(s.Bare(s.Ahead(n, 4, "Location: %s")), "Location: %s:%d%s")
			file, message, end = place[0], f[0], s.Until(n, form.IsRule)
		} else if f, ok := form.Parse(text, "Line %s"); ok && form.IsRule(s.Bare(n-1)) && form.IsRule(s.Bare(n+1)) {
			file, message = form.Trim(f[0]), strings.TrimLeft(s.Bare(n+2), ":0123456789 ")
		} else if f, ok := form.Parse(text, "%d:%d %s"); ok && strings.HasPrefix(form.Trim(f[0]), "error ") {
			for from--; n-from < scan.ShortStep && form.Match(s.Bare(from), "%d:%d %s"); {
				from--
			}
			if file = s.Bare(from); !form.Match(file, "%w.yml", "%w.yaml") {
				return false
			}
			message = clip.Spaces(strings.TrimPrefix(form.Trim(f[0]), "error "))
		}
		if from == 0 || file == "" {
			return false
		}
		if end == 0 {
			end = s.Paragraph(n)
		}
		return s.Add(scan.Finding{Line: from, End: end, Kind: scan.Build, Message: placed(file, message), Path: file, Tier: scan.Certain})
	},
}

// cellRest returns the lines on which a table goes on with the last cell of line n.
func cellRest(s *scan.View, n int) string {
	var rest strings.Builder
	for i := n + 1; i <= n+3 && strings.HasPrefix(s.Bare(i), "|"); i++ {
		rest.WriteString(" " + strings.TrimLeft(s.Bare(i), "| "))
	}
	return rest.String()
}
