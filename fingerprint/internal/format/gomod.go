package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// goModules reads why the go command could not load a module.
var goModules = scan.Reader{
	Secondary: true,
	Cues:      []string{"go: ", "SECURITY ERROR"},
	Read: func(s *scan.View, n int, line string) bool {
		if line == "SECURITY ERROR" {
			from := s.Back(n, scan.ContextLines, "verifying %s: checksum mismatch")
			return from != 0 && addToolMessage(s, from, s.Paragraph(n), s.Line(from))
		}
		if !form.Match(line, "go: %w: %s", "go: %w imports", "go: %w requires", "go: %w requires go >= %s", "go: module %w: %s",
			"go: updates to go.mod needed%s", "go: inconsistent vendoring%s", "go: errors parsing go.mod:") ||
			form.Match(line, "go: warning: %s", "go: %s; switching to %s") {
			return false
		}
		// The chain of imports comes first, and its end says what is wrong.
		end := s.Continuation(n)
		if form.Match(line, "%s imports", "%s requires") {
			return addToolMessage(s, n, end, s.Bare(end))
		}
		return s.AddToolError(n, end)
	},
}
