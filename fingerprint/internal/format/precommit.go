package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// preCommit reads a hook that failed. What its linter printed is read on its own, and outranks it.
var preCommit = scan.Reader{
	Secondary: true,
	Cues:      []string{"hook id:"},
	Read: func(s *scan.View, n int, _ string) bool {
		n--
		line := s.Line(n)
		if !strings.HasSuffix(line, "...Failed") || !form.Match(s.Line(n+1), "- hook id: %s") {
			return false
		}
		hook, head := strings.TrimRight(strings.TrimSuffix(line, "Failed"), "."), s.Paragraph(n)
		end := s.Until(head, func(line string) bool {
			return form.Match(line, "%s...Failed", "%s...Passed", "%sSkipped", "All changes made by hooks:", "pre-commit hook(s) made %s")
		})
		f := scan.Finding{
			Line: n, End: end, Kind: scan.Build, Message: hook + ": " + strings.TrimPrefix(s.Line(head), "- "), Tier: scan.ToolError,
		}
		if first := s.Next(head); first <= end {
			f.Message = hook + ": " + s.Bare(first)
			if at := s.Ahead(head, end-head, "%w:%d:%s", "%w:%d %s"); at != 0 && isDiagnostic(s.Bare(at)) {
				f.Message, f.Path = hook+": "+diagnosticMessage(s, at), diagnosticPath(s.Bare(at))
			} else if at := s.Ahead(head, end-head, "--> %s"); at != 0 {
				f.Message = hook + ": " + s.Bare(at-1)
			}
		}
		s.AddUnclaimed(f)
		return s.Skip(head)
	},
}
