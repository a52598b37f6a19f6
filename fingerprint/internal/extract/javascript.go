package extract

import "strings"

// jest reads the failed tests of Jest, Vitest, Karma, QUnit and Node's own runner.
var jest = reader{
	cues: []string{"●", "FAIL", "✖"},
	read: func(s *scan, n int, line string) bool {
		text := trim(line)
		if name, ok := strings.CutPrefix(text, "● "); ok && indent(line) > 0 && s.line(n+1) == "" {
			end := s.indented(n)
			if name == "Console" || strings.HasSuffix(name, "Warning:") {
				return s.skip(end)
			}
			f := Finding{Line: n, End: end, Kind: Test, Subject: name, Focus: s.text(n+1, end), tier: certain}
			if file, ok := parse(s.bare(n-1), "FAIL %s"); ok {
				f.Line--
				if name == "Test suite failed to run" {
					f.Subject, _, _ = strings.Cut(trim(file[0]), " ")
				}
			}
			return s.add(f)
		}
		if f, ok := parse(text, "FAIL  %w > %s", "FAIL  |%w| %s", "FAIL  %w [ %s ]"); ok { // Vitest
			return s.test(f[0]+" > "+f[1], n, s.untilLike(n, "⎯⎯%s", "Test Files %s"))
		}
		if f, ok := parse(line, "%s (%s) %s FAILED"); ok && indent(s.line(n+1)) > 0 && !strings.Contains(line, "Executed ") { // Karma: the browser comes first
			return s.test(f[2], n, s.indented(n))
		}
		if f, ok := parse(text, "Test Failed: %s"); ok && indent(s.line(n+1)) > indent(line) { // QUnit
			return s.test(f[0], n, s.indented(n))
		}
		if f, ok := parse(line, "✖ %s (%wms)"); ok && like(s.line(n-1), "test at %w") { // node --test, in its closing list
			return s.test(f[0], n, s.indented(n))
		}
		return false
	},
}
