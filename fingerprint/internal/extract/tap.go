package extract

import "strings"

// tap reads the Test Anything Protocol, and what Perl's harness shows of it.
var tap = reader{
	cues: []string{"not ok", "Failed test"},
	read: func(s *scan, n int, line string) bool {
		text, depth := trim(line), indent(line)
		isDetail := func(line string) bool {
			return indent(line) > depth && line != "" || strings.HasPrefix(trim(line), "#") && !like(trim(line), "# Subtest%s", "# Looks like %s", "# tests %d")
		}
		if f, ok := parse(text, "#   Failed test '%s'", "#   Failed test %s"); ok {
			end := s.until(n, func(line string) bool { return !isDetail(line) || like(trim(line), "#   Failed test%s") })
			return s.add(Finding{Line: n, End: end, Kind: Test, Subject: f[0], Focus: s.tapMessage(n+1, end), tier: certain})
		}
		f, ok := parse(text, "not ok %d - %s", "not ok %d %s", "not ok - %s", "not ok %d")
		if !ok {
			return false
		}
		name, directive, _ := strings.Cut(f[0], " # ")
		end := s.until(n, func(line string) bool { return !isDetail(line) && trim(line) != "" })
		// A test that is expected to fail is no failure, and nor is one that only repeats its subtests.
		repeats := s.lastSure().Kind == Test && indent(s.lastSure().Text) > depth && s.back(n, 4, "1..%d") != 0
		if like(strings.ToUpper(directive), "TODO%s", "SKIP%s") || repeats {
			return s.skip(end)
		}
		return s.add(Finding{Line: n, End: end, Kind: Test, Subject: name, Focus: s.tapMessage(n+1, end), tier: certain})
	},
}

// tapMessage returns the message in a test's YAML block, or else its comments.
func (s *scan) tapMessage(from, to int) string {
	if n := s.ahead(from-1, to-from+1, "error: %s", "message: %s"); n != 0 {
		_, value, _ := strings.Cut(s.bare(n), ": ")
		if like(value, "|%s", ">%s") {
			return s.text(n+1, min(s.indented(n), to))
		}
		return strings.Trim(value, `'"`)
	}
	var comments []string
	for n := from; n <= to; n++ {
		if text := trim(strings.TrimPrefix(s.bare(n), "#")); !like(text, "at %w line %d.", "---", "...") {
			comments = append(comments, text)
		}
	}
	return join(comments)
}
