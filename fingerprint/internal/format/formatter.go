package format

import (
	"path"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// formatter reads the files that Black, isort and Ruff would change.
var formatter = scan.Reader{
	Secondary: true,
	Cues:      []string{"would reformat", "incorrectly sorted", "cannot format"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "would reformat %s", "Would reformat: %s"); ok {
			return s.Add(scan.Finding{
				Line: n, End: n, Kind: scan.Build, Message: "would reformat " + path.Base(f[0]), Path: f[0], Tier: scan.ToolError,
			})
		}
		return form.Match(line, "ERROR: %s Imports are incorrectly sorted%s", "error: cannot format %s") && s.AddToolError(n, n)
	},
}
