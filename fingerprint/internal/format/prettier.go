package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// prettier reads the files that prettier --check would change, and those that it cannot parse.
var prettier = scan.Reader{
	Secondary: true,
	Cues:      []string{"Code style issues", "SyntaxError: "},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "[error] %w: SyntaxError: %s (%d:%d)"); ok {
			end := s.Until(n, func(next string) bool { return !form.Match(next, "[error] %s|%s") })
			return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Build, Message: placed(f[0], f[1]), Path: f[0], Tier: scan.Certain})
		}
		from := n
		for from > s.Earliest(n, scan.MaxBlock) && form.Match(s.Line(from-1), "[warn] %s") {
			from--
		}
		file := strings.TrimPrefix(s.Line(from), "[warn] ")
		return from < n && form.Match(line, "[warn] Code style issues %s") && s.Add(scan.Finding{
			Line: from, End: n, Kind: scan.Build, Message: placed(file, "Code style issues found"), Path: file, Tier: scan.ToolError,
		})
	},
}
