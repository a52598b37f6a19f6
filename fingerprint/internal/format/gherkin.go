package format

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// gherkin reads the scenarios that Cucumber and Behave list at their end, each with the error that they printed above.
var gherkin = scan.Reader{
	Cues: []string{"ing Scenarios:"},
	Read: func(s *scan.View, n int, line string) bool {
		if !strings.EqualFold(line, "Failing scenarios:") {
			return false
		}
		end, searched := s.Paragraph(n), s.Earliest(n, scan.MaxBlock)
		for i := n + 1; i <= end; i++ {
			f, ok := form.Parse(s.Bare(i), "cucumber %w # Scenario%s: %s", "%w %s")
			if !ok {
				continue
			}
			found := scan.Finding{Line: i, End: i, Kind: scan.Test, Subject: form.Trim(cmp.Or(f[2], f[1])), Tier: scan.Certain}
			if from, to := gherkinError(s, searched, n, f[0]); from != 0 {
				found.Line, found.End, found.Focus, searched = from, to, s.Text(from, to), to
			}
			s.Add(found)
		}
		return s.Skip(end)
	},
}

// gherkinError returns the lines of the first error between lines from and to, of the scenario at place, or 0.
func gherkinError(s *scan.View, from, to int, place string) (first, last int) {
	for i := from; i < to; i++ {
		if !form.Match(s.Bare(i), "Scenario%s# %s") || !strings.HasSuffix(s.Line(i), "# "+place) {
			continue
		}
		// Steps name their place in a comment, and an error stands further in than its step.
		for end := s.Indented(i); i < end; i++ {
			if s.Indented(i+1) > i+1 && strings.Contains(s.Line(i+1), " # ") && !strings.HasPrefix(s.Bare(i+2), "|") {
				return s.Next(i + 1), s.Indented(i + 1)
			}
		}
	}
	if list := s.Back(to, to-from, "(::) failed steps (::)"); list != 0 || from > s.Earliest(to, scan.MaxBlock) {
		first = s.Next(max(list, from))
		if at := s.Ahead(first, to-first, "%w.feature:%d:in %s"); at != 0 {
			return first, s.Paragraph(at)
		}
	}
	return 0, 0
}
