package format

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// webpack reads the errors of webpack and esbuild, which give the place and the message a line each.
var webpack = scan.Reader{
	Cues: []string{"ERROR in ", "ERROR[", "✘", "Failed to compile."},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(form.Trim(line), "✘ [ERROR] %s"); ok {
			found := scan.Finding{Line: n, End: s.Indented(n), Kind: scan.Build, Message: f[0], Tier: scan.Certain}
			if place, ok := form.Parse(s.Bare(n+2), "%w:%d:%d:"); ok {
				found.Message, found.Path = placed(place[0], f[0]), place[0]
			}
			return s.Add(found)
		}
		// Next.js and Create React App put the place below a heading.
		head := n
		f, ok := form.Parse(form.Trim(line), "ERROR in %s", "ERROR[%w] in %s")
		if line == "Failed to compile." && form.Match(s.Line(n+2), "./%w") {
			head, f[0], ok = n+2, s.Line(n+2), true
		}
		if !ok {
			return false
		}
		found := scan.Finding{Line: n, End: s.Paragraph(head), Kind: scan.Build, Tier: scan.Certain}
		place, rest, _ := strings.Cut(cmp.Or(f[1], f[0]), " ")
		first := head + 1
		for first < found.End && form.Match(s.Bare(first), "Module build failed%s", "Module Error %s", "[tsl] ERROR in %s") {
			first++
		}
		if first > found.End || strings.ContainsFunc(rest, unicode.IsLetter) && !strings.HasPrefix(rest, "(") {
			found.Focus = s.Text(head, min(found.End, head+2))
			return s.Add(found)
		}
		found.Path, _, _ = strings.Cut(place, ":")
		found.Message = strings.TrimPrefix(s.Bare(first), "Module not found: Error: ")
		if !strings.Contains(found.Message, found.Path) {
			found.Message = placed(found.Path, found.Message)
		}
		return s.Add(found)
	},
}
