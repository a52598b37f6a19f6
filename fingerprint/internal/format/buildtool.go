package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// buildTool reads the errors that make, configure, Meson, Rake and TeX find themselves.
var buildTool = scan.Reader{
	Secondary: true,
	Cues:      []string{"Stop.", "error", "aborted!", "Undefined control"},
	Read: func(s *scan.View, n int, line string) bool {
		switch text := form.Trim(line); {
		case form.Match(text, "%w: *** %s.  Stop.", "%w: *** %s. Stop.", "configure: error: %s", "%wmeson.build:%d:%d: ERROR: %s",
			"meson.build:%d:%d: ERROR: %s", "ninja: error: %s", "xcodebuild: error: %s"):
			return s.AddToolError(n, s.Continuation(n))
		case line == "rake aborted!" && !form.Match(s.Line(n+1), "Command failed%s"):
			end := s.Until(n, func(line string) bool { return line == "" || scan.IsBoilerplate(line) })
			return s.AddToolErrorBlock(n, end, s.Text(n+1, end))
		case form.Match(line, "! LaTeX Error: %s", "! Package %w Error: %s", "! Undefined control sequence."):
			return s.AddToolError(n, max(s.Ahead(n, scan.ContextLines, "l.%d%s"), n))
		}
		return false
	},
}
