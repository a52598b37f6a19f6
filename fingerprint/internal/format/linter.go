package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// linter reads the lists, file by file, of ESLint, Stylelint and PHP_CodeSniffer, and a formatter's diff.
var linter = scan.Reader{
	Cues: []string{"error", "✖"},
	Read: func(s *scan.View, n int, line string) bool {
		return !strings.HasPrefix(line, "diff ") && readLint(s, n, line)
	},
	ReadTail: readLint,
}

func readLint(s *scan.View, n int, line string) bool {
	text := form.Trim(line)
	if f, ok := form.Parse(text, "%d:%d %s", "%d:%d\t%s", "%d | ERROR %s"); ok &&
		form.Match(form.Trim(f[0]), "error %s", "✖ %s", "| %s") {
		from := n
		for from > s.StepStart() && n-from < scan.MaxBlock && form.Match(s.Bare(from), "%d:%d %s") {
			from--
		}
		found := scan.Finding{Line: from, End: s.Paragraph(n), Kind: scan.Build, Path: sourcePath(s.Bare(from)), Tier: scan.Certain}
		_, found.Message, _ = strings.Cut(clip.Spaces(f[0]), " ")
		if found.Path != "" {
			found.Message = placed(found.Path, found.Message)
		}
		return s.Add(found)
	}
	if form.Match(line, "diff --git %s", "diff -u %s", "Diff in %s") {
		end := s.Until(n, func(line string) bool {
			return line != "" && strings.IndexByte(" +-@\\", line[0]) < 0 &&
				!form.Match(line, "index %s", "diff %s", "Diff in %s", "new file %s")
		})
		return s.AddGuess(scan.Finding{Line: n, End: end, Kind: scan.Build, Focus: line, Weight: scan.ErrorWord, Shape: scan.ShapeOf(line)})
	}
	return false
}

// sourcePath returns text if it is a source file's path, or "".
func sourcePath(text string) string {
	if strings.Contains(text, " ") || !isSourcePath(text) {
		return ""
	}
	return text
}
