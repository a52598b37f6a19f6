package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// terraform reads the errors of Terraform and OpenTofu: a heading, the place, and paragraphs of detail, with or without a box.
var terraform = scan.Reader{
	Secondary: true,
	Cues:      []string{"Error: "},
	Read: func(s *scan.View, n int, line string) bool {
		boxed := strings.HasPrefix(line, "│ ")
		text := func(i int) string { return strings.TrimPrefix(strings.TrimPrefix(s.Line(i), "│"), " ") }
		if !boxed {
			text = s.Line
		}
		heading, ok := strings.CutPrefix(text(n), "Error: ")
		if !ok || !boxed && (s.Line(n+1) != "" || !form.Match(s.Line(n+2), "  on %w line %d%s", "  with %s,")) {
			return false
		}
		end := s.Until(n, func(line string) bool {
			return boxed && !strings.HasPrefix(line, "│") || form.Match(line, "Error: %s", "Warning: %s")
		})
		f := scan.Finding{Line: n, End: end, Kind: scan.Build, Message: heading, Tier: scan.ToolError}
		var detail []string
		for i := n + 1; i <= end; i++ {
			if place, ok := form.Parse(text(i), "  on %w line %d%s"); ok {
				f.Path = place[0]
			}
			// What is indented before the detail is the place, and the source there. Later paragraphs give advice.
			if blank := form.Trim(text(i)) == ""; blank && len(detail) > 0 && !strings.HasSuffix(detail[len(detail)-1], ":") {
				break
			} else if !blank && (len(detail) > 0 || form.Indent(text(i)) == 0) {
				if detail = append(detail, form.Trim(text(i))); !boxed {
					f.End = i
				}
			}
		}
		said := strings.Join(detail, " ")
		if _, output, ok := strings.Cut(said, ". Output: "); ok { // of a provisioner's command
			said = output
		} else if first, _, ok := strings.Cut(said, ". "); ok && strings.Contains(first, `"`) {
			said = first
		}
		if said != "" {
			f.Message = strings.TrimRight(heading, ".:") + ": " + said
		}
		return s.Add(f)
	},
}
