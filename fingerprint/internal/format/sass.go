package format

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// sass reads Sass's errors. Their headings name nothing, so the source that they mark is part of the message.
var sass = scan.Reader{
	Cues: []string{"root stylesheet"},
	Read: func(s *scan.View, n int, _ string) bool {
		top := s.Back(n, 2*scan.ContextLines, "╷", ",")
		_, heading, ok := strings.Cut(s.Line(top-1), "Error: ")
		if top == 0 || !ok {
			return false
		}
		f := scan.Finding{Line: top - 1, End: n, Kind: scan.Build, Message: strings.TrimSuffix(heading, "."), Tier: scan.Certain}
		source, marks := []rune(s.Redact(s.Line(top+1))), []rune(s.Line(top+2))
		if at := slices.Index(marks, '^'); at >= 0 && at < len(source) {
			f.Message += ": " + string(source[at:min(at+strings.Count(string(marks), "^"), len(source))])
		}
		if place, ok := form.Parse(s.Bare(s.Ahead(top, n-top, "%w %d:%d %s")), "%w %d:%d %s"); ok {
			f.Path = place[0]
		}
		return s.Add(f)
	},
}
