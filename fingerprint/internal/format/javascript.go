package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// jest reads the failed tests of Jest, Vitest, Karma, QUnit and Node's own runner.
var jest = scan.Reader{
	Cues: []string{"●", "FAIL", "✖"},
	Read: func(s *scan.View, n int, line string) bool {
		text := form.Trim(line)
		if name, ok := strings.CutPrefix(text, "● "); ok && form.Indent(line) > 0 && s.Line(n+1) == "" {
			end := s.Indented(n)
			if name == "Console" || strings.HasSuffix(name, "Warning:") {
				return s.Skip(end)
			}
			f := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Focus: s.Text(n+1, end), Tier: scan.Certain}
			if file, ok := form.Parse(s.Bare(n-1), "FAIL %s"); ok {
				f.Line--
				if name == "Test suite failed to run" {
					f.Subject, _, _ = strings.Cut(form.Trim(file[0]), " ")
				}
			}
			return s.Add(f)
		}
		if f, ok := form.Parse(text, "FAIL  %w > %s", "FAIL  |%w| %s", "FAIL  %w [ %s ]"); ok { // Vitest
			return s.AddTest(f[0]+" > "+f[1], n, s.UntilMatch(n, "⎯⎯%s", "Test Files %s"))
		}
		if f, ok := form.Parse(line, "%s (%s) %s FAILED"); ok && form.Indent(s.Line(n+1)) > 0 &&
			!strings.Contains(line, "Executed ") { // Karma: the browser comes first
			return s.AddTest(f[2], n, s.Indented(n))
		}
		if f, ok := form.Parse(text, "Test Failed: %s"); ok && form.Indent(s.Line(n+1)) > form.Indent(line) { // QUnit
			return s.AddTest(f[0], n, s.Indented(n))
		}
		if f, ok := form.Parse(line, "✖ %s (%wms)"); ok && form.Match(s.Line(n-1), "test at %w") { // node --test, in its closing list
			return s.AddTest(f[0], n, s.Indented(n))
		}
		return false
	},
}
