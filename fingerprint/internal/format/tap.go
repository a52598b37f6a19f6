package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// tap reads the Test Anything Protocol, and what Perl's harness shows of it.
var tap = scan.Reader{
	Cues: []string{"not ok", "Failed test"},
	Read: func(s *scan.View, n int, line string) bool {
		text, depth := form.Trim(line), form.Indent(line)
		isDetail := func(line string) bool {
			return form.Indent(line) > depth && line != "" ||
				strings.HasPrefix(form.Trim(line), "#") && !form.Match(form.Trim(line), "# Subtest%s", "# Looks like %s", "# tests %d")
		}
		if f, ok := form.Parse(text, "#   Failed test '%s'", "#   Failed test %s"); ok {
			end := s.Until(n, func(line string) bool { return !isDetail(line) || form.Match(form.Trim(line), "#   Failed test%s") })
			return s.AddTestBlock(f[0], n, end, tapMessage(s, n+1, end))
		}
		f, ok := form.Parse(text, "not ok %d - %s", "not ok %d %s", "not ok - %s", "not ok %d")
		if !ok {
			return false
		}
		name, directive, _ := strings.Cut(f[0], " # ")
		end := s.Until(n, func(line string) bool { return !isDetail(line) && form.Trim(line) != "" })
		// A test that is expected to fail is no failure, and nor is one that only repeats its subtests.
		repeats := s.Last().Kind == scan.Test && form.Indent(s.Last().Text) > depth && s.Back(n, 4, "1..%d") != 0
		if form.Match(strings.ToUpper(directive), "TODO%s", "SKIP%s") || repeats {
			return s.Skip(end)
		}
		return s.AddTestBlock(name, n, end, tapMessage(s, n+1, end))
	},
}

// tapMessage returns the message in a test's YAML block, or else its comments.
func tapMessage(s *scan.View, from, to int) string {
	if n := s.Ahead(from-1, to-from+1, "error: %s", "message: %s"); n != 0 {
		_, value, _ := strings.Cut(s.Bare(n), ": ")
		if form.Match(value, "|%s", ">%s") {
			return s.Text(n+1, min(s.Indented(n), to))
		}
		return strings.Trim(value, `'"`)
	}
	var comments []string
	for n := from; n <= to; n++ {
		if text := form.Trim(strings.TrimPrefix(s.Bare(n), "#")); !form.Match(text, "at %w line %d.", "---", "...") {
			comments = append(comments, text)
		}
	}
	return scan.Join(comments)
}
