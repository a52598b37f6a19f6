package format

import (
	"path"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// biome reads Biome's errors, each below a rule that names its file and its check.
var biome = scan.Reader{
	Cues: []string{"━━━━"},
	Read: func(s *scan.View, n int, line string) bool {
		words := strings.Fields(strings.TrimRight(line, "━"))
		f, ok := form.Parse(s.Bare(n+2), "× %s", "✖ %s")
		if !ok || len(words) == 0 || !strings.HasSuffix(line, " "+strings.Repeat("━", strings.Count(line, "━"))) {
			return false
		}
		end := s.Indented(n)
		if strings.HasPrefix(f[0], "Some ") { // errors or warnings were emitted
			return s.Skip(end)
		}
		found := scan.Finding{Line: n, End: end, Kind: scan.Build, Message: strings.TrimRight(f[0], ".:"), Tier: scan.Certain}
		if len(words) > 1 {
			found.Path, _, _ = strings.Cut(words[0], ":")
			if strings.Contains(words[1], "/") {
				found.Message = path.Base(words[1]) + ": " + found.Message
			}
			found.Message = placed(found.Path, found.Message)
		}
		return s.Add(found)
	},
}
