package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// psql reads the server's errors in a script. psql fails only if told to stop at one, so the last is the cause.
var psql = scan.Reader{
	Secondary: true,
	Cues:      []string{"psql:"},
	Read: func(s *scan.View, n int, line string) bool {
		f, ok := form.Parse(line, "psql:%s:%d: %w: %s")
		if !ok {
			return false
		}
		end := s.Until(n, func(line string) bool {
			return !form.Match(line, "DETAIL: %s", "HINT: %s", "CONTEXT: %s", "QUERY: %s", "LINE %d: %s", " %s")
		})
		// After the dashes, BuildKit prints the last lines again.
		later := s.Next(s.Until(n, func(line string) bool { return isPsqlError(line) || line == "------" }))
		if !isPsqlError(line) || isPsqlError(s.Line(later)) {
			return s.Skip(end)
		}
		return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Error, Message: form.Trim(f[2]), Path: f[0], Tier: scan.ToolError})
	},
}

// isPsqlError reports whether a line gives an error that does not follow from an earlier one.
func isPsqlError(line string) bool {
	f, ok := form.Parse(line, "psql:%s:%d: ERROR: %s", "psql:%s:%d: FATAL: %s", "psql:%s:%d: error: %s")
	return ok && !strings.Contains(f[1], "current transaction is aborted")
}
