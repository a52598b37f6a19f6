package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// goBuild reads go build and go vet, which name a package and then list its errors, with no word that marks them as such.
var goBuild = scan.Reader{
	Cues:     []string{"undefined: "},
	Read:     readGoBuild,
	ReadTail: readGoBuild,
}

func readGoBuild(s *scan.View, n int, line string) bool {
	if !form.Match(line, "%w.go:%d:%d: %s") {
		return false
	}
	f, ok := form.Parse(s.Line(n-1), "# %w", "# %w [%s")
	_, message, _ := parseDiagnostic(line)
	return ok && !form.Match(message, warningMarks...) && s.Add(goBuildError(s, n-1, f[0], scan.ToolError))
}

// goBuildError returns the errors under the package's name on line n.
func goBuildError(s *scan.View, n int, pkg string, tier scan.Tier) scan.Finding {
	end := s.Until(n, func(line string) bool { return form.Indent(line) == 0 && !isDiagnostic(line) })
	first := s.Line(n + 1)
	return scan.Finding{Line: n, End: end, Kind: scan.Build, Subject: pkg, Focus: first, Path: diagnosticPath(first), Tier: tier}
}
