package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// busted reads the failures of Lua's Busted.
var busted = scan.Reader{
	Cues: []string{".lua @ "},
	Read: func(s *scan.View, n int, line string) bool {
		if !form.Match(line, "Failure %w %w @ %d", "Error %w %w @ %d") {
			return false
		}
		end := s.Paragraph(n)
		message := unwrapped(s, n+2, min(s.UntilMatch(n, "stack traceback:"), end))
		if _, rest, ok := parseDiagnostic(message); ok {
			message = rest
		}
		return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: s.Bare(n + 1), Message: message, Tier: scan.Certain})
	},
}

// luaError reads the error above a Lua traceback.
var luaError = scan.Reader{
	Secondary: true,
	Cues:      []string{"stack traceback:"},
	Read: func(s *scan.View, n int, line string) bool {
		if line != "stack traceback:" || s.Bare(n-1) == "" {
			return false
		}
		f := scan.Finding{Line: n - 1, End: s.Indented(n), Message: s.Bare(n - 1), Weight: scan.StackTrace, Uncaught: true}
		if g, ok := form.Parse(f.Message, "%w: %w:%d: %s"); ok {
			f.Message, f.Path = placed(g[1], g[2]), g[1]
		}
		f.Shape = scan.ShapeOf(f.Message)
		return s.Repeats(f.Shape, f.End) || s.AddGuess(f)
	},
}
