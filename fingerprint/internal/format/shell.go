package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// shell reads a shell's own errors, which have a place but no label, and a program's refusal of its arguments.
var shell = scan.Reader{
	Secondary: true,
	Cues:      []string{": line ", ": error: ", "parameter not set", "Bad substitution"},
	Read: func(s *scan.View, n int, line string) bool {
		if scan.IsBoilerplate(line) {
			return false
		}
		if form.Match(line, "%w: error: %s") && s.Back(n, scan.ContextLines, "usage: %s", "ERROR: usage: %s") != 0 {
			return addToolMessage(s, n, n, line)
		}
		f, ok := form.Parse(line, "%w: line %d: %s", "%w: %d: %s")
		if !ok || form.Match(f[1], "warning%s", "`%s'") {
			return false
		}
		message := f[1]
		if killed, ok := form.Parse(form.Trim(message), "%d %s"); ok { // the process's id, its signal and its command
			message = strings.Replace(clip.Spaces(killed[0]), " (core dumped)", "", 1)
		}
		shape := scan.ShapeOf(line)
		return s.Repeats(shape, n) || s.AddGuess(scan.Finding{Line: n, End: n, Message: message, Weight: scan.ErrorLabel, Shape: shape})
	},
}
