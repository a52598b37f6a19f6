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
		if !form.Match(f[1], "ERROR", "FATAL", "error") || form.Match(form.Trim(f[2]), "current transaction is aborted%s") {
			return s.Skip(end)
		}
		if strings.HasPrefix(s.Last().Text, "psql:") {
			s.DropLast()
		}
		return s.Add(scan.Finding{Line: n, End: end, Kind: scan.Error, Message: form.Trim(f[2]), Path: f[0], Tier: scan.ToolError})
	},
}
