package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// linker reads the errors of GNU's, LLVM's, Apple's and Microsoft's linkers. The object
// that met a missing symbol first is left out of the message.
var linker = scan.Reader{
	Cues: []string{"undefined ref", "undefined symbol", "multiple definition", "duplicate symbol", "cannot find -l", "find library",
		"library not found", "ld: library", "error LNK"},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		f := scan.Finding{Line: n, End: n, Kind: scan.Build, Tier: scan.Certain}
		if g, ok := form.Parse(text, "%s: undefined reference to %s"); ok && !strings.Contains(g[0], "warning") {
			f.Message = "undefined reference to " + g[1]
			f.End = s.Until(n, func(line string) bool { return !form.Match(line, "%sundefined reference%s", "%s: in function `%s") })
		} else if g, ok := form.Parse(text, "%s: multiple definition of %s; %s", "%s: multiple definition of %s"); ok {
			f.Message = "multiple definition of " + g[1]
		} else if at := strings.Index(text, ": cannot find -l"); at >= 0 {
			f.Message = text[at+len(": "):]
		} else if g, ok := form.Parse(text, "%s error LNK%s"); ok {
			f.Message, _, _ = strings.Cut(withoutProject("LNK"+g[1]), " referenced in function")
		} else if g, ok := form.Parse(text, "%s: error: %s", "%sld: %s"); ok &&
			form.Match(g[1], "undefined symbol: %s", "duplicate symbol: %s", "unable to find library %s", "library%snot found%s") {
			f.Message = g[1]
			f.End = s.Until(n, func(line string) bool { return !strings.HasPrefix(form.Trim(line), ">>>") })
		} else if symbol, ok := form.Parse(s.Bare(n+1), `"%s", referenced from:`); ok && form.Match(text, "Undefined symbols for %s") {
			f.Message, f.End = "Undefined symbol: "+symbol[0], s.Indented(n)
		} else {
			return false
		}
		return s.Add(f)
	},
}
