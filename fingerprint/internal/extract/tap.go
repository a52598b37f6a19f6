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
			return s.test(f[0], n, s.until(n, func(line string) bool { return !isDetail(line) || like(trim(line), "#   Failed test%s") }))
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
		return s.test(name, n, end)
	},
}
