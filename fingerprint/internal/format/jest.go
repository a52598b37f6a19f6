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
		f := scan.Finding{Line: n, End: end, Kind: scan.Test, Subject: name, Tier: scan.Certain}
		f.Focus = jestWording.Replace(s.Text(n+1, end))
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
	for verdict := range s.Before(jestVerdict, n) {
		words := strings.Fields(verdict) // a project's name may come first
		return words[slices.IndexFunc(words, isSourcePath)]
	}
	return ""
}

var jestVerdict = &scan.Landmark{
	Cues: []string{"FAIL"},
	Match: func(line string) bool {
		return form.Match(form.Trim(line), "FAIL %s") && slices.ContainsFunc(strings.Fields(line), isSourcePath)
	},
}

// jestWording takes out what Jest adds to any message of a kind.
var jestWording = strings.NewReplacer(" // Object.is equality", "", `thrown: "Exceeded timeout`, "Exceeded timeout")
