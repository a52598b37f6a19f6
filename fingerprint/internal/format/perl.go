package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// perlTest reads what Test::More prints of a failed test. It stands apart from TAP's own line, which prove mostly hides.
var perlTest = scan.Reader{
	Cues: []string{"Failed test"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "%s#   Failed test '%s'", "%s#   Failed test at %s")
		if !ok {
			return false
		}
		name, first := strings.TrimSuffix(f[1], "."), n+1
		found := scan.Finding{Line: n, Kind: scan.Test, Tier: scan.Certain}
		if at, ok := form.Parse(s.Bare(n+1), "#   at %w line %d."); ok {
			found.Path, first = at[0], n+2
		}
		found.End = s.Until(n, func(line string) bool {
			return !strings.HasPrefix(form.Trim(line), "#   ") || strings.Contains(line, "Failed test")
		})
		found.Subject, found.Message = name, strings.TrimPrefix(strings.ReplaceAll(unwrapped(s, first, found.End), " # ", " "), "# ")
		return s.Add(found)
	},
}

// perlDie reads the message with which a Perl program died, where it says no more than its place.
var perlDie = scan.Reader{
	Secondary: true,
	Cues:      []string{".t line ", ".pl line ", ".pm line "},
	Read: func(s *scan.View, n int, line string) bool {
		at := strings.LastIndex(line, " at ")
		if at <= 0 || !form.Match(line[at:], " at %w line %d.") ||
			form.Match(line, "#%s", "\t%s", "BEGIN failed%s", "Compilation failed%s") {
			return false
		}
		message, _, _ := strings.Cut(line[:at], " (@INC ")
		shape := scan.ShapeOf(line)
		if form.Match(s.Line(n+1), "BEGIN failed%s", "Compilation failed%s", "# Tests were run but %s", "# Looks like your test exited%s") {
			return addToolMessage(s, n, n+1, message)
		}
		return s.Repeats(shape, n) || s.AddGuess(scan.Finding{Line: n, End: n, Message: message, Weight: scan.ErrorWord, Shape: shape})
	},
}
