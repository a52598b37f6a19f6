package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// jest reads Jest's failed tests, and its verdict on coverage.
var jest = scan.Reader{
	Cues: []string{"●", "Jest: "},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "Jest: %s"); ok && strings.Contains(line, " threshold ") {
			return addToolMessage(s, n, n, f[0])
		}
		name, ok := strings.CutPrefix(form.Trim(line), "● ")
		if !ok || form.Indent(line) == 0 || s.Line(n+1) != "" {
			return false
		}
		end := s.Indented(n)
		if name == "Console" || strings.HasSuffix(name, "Warning:") || name == "Cannot log after tests are done." {
			return s.Skip(end)
		}
		f := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Focus: s.Text(n+1, end), Tier: scan.Certain}
		if file := jestFile(s, n); name == "Test suite failed to run" {
			f.Subject = cmp.Or(file, name)
		} else if file != "" {
			f.Subject = file + " › " + name
		}
		if form.Match(s.Bare(n-1), "FAIL %s") {
			f.Line--
		}
		return s.Add(f)
	},
}

// jestFile returns the file under whose verdict line n stands, or "".
func jestFile(s *scan.View, n int) string {
	for i := n - 1; i >= s.Earliest(n, 10*scan.MaxBlock); i-- {
		if s.RawContains(i, "FAIL") && form.Match(s.Bare(i), "FAIL %s") {
			words := strings.Fields(s.Line(i)) // a project's name may come first
			if at := slices.IndexFunc(words, isSourcePath); at >= 0 {
				return words[at]
			}
			return ""
		}
	}
	return ""
}
