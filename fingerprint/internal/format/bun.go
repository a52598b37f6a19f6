package format

import (
	"cmp"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

var bunVerdicts = []string{"(fail) %s", "(pass) %s", "(skip) %s", "(todo) %s", "✓ %s", "✗ %s"}

// bunTest reads bun test, which prints a test's error above its verdict.
var bunTest = scan.Reader{
	Cues: []string{"(fail)", "✗"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "(fail) %s [%d.%dms]", "(fail) %s [%d.%ds]", "(fail) %s", "✗ %s [%d.%dms]")
		if !ok {
			return false
		}
		if form.Match(s.Line(n-1), "%d tests failed:", "%d test failed:") { // it lists them again
			return s.Skip(s.Paragraph(n))
		}
		file, from := "", 0
		for i := n - 1; i >= s.Earliest(n, scan.MaxBlock) && file == ""; i-- {
			if heading, ok := form.Parse(cmp.Or(s.GroupTitle(i), s.Line(i)), "%w:"); ok && isSourcePath(heading[0]) {
				file = heading[0]
			}
			isTop := file != "" || form.Match(s.Line(i), bunVerdicts...) || s.Bare(i) == "^"
			if from == 0 && (isTop || n-i > 10*scan.ContextLines) {
				from = i + 1
			}
		}
		found := scan.Finding{Line: cmp.Or(from, n), End: n, Kind: scan.Test, Subject: inFile(file, f[0]), Tier: scan.Certain}
		if why, ok := form.Parse(s.Bare(n+1), "^ %s"); ok {
			found.End, found.Message = n+1, why[0]
		} else {
			found.Focus = s.Text(found.Line, n-1)
		}
		return s.Add(found)
	},
}
