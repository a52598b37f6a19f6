package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// cmake reads CMake's errors, and the commands that failed under Ninja.
var cmake = scan.Reader{
	Secondary: true,
	Cues:      []string{"CMake Error", "FAILED: "},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Match(line, "FAILED: [code=%d] %s") || form.Match(line, "FAILED: %s") && isNinjaStatus(s.Line(n-1)) {
			end := s.Until(n+1, func(line string) bool { return isNinjaStatus(line) || form.Match(line, "ninja: %s", "FAILED: %s") })
			if end == n+1 {
				return addToolMessage(s, n, end, line)
			}
			s.Skip(n + 1) // the command
			return addFailedCommand(s, n, n+2, end)
		}
		if !form.Match(form.Trim(line), "CMake Error%s") {
			return false
		}
		end := s.Indented(n)
		if end == n || !strings.HasSuffix(line, ":") {
			return s.AddToolError(n, end)
		}
		first := s.Next(n)
		last := min(s.Paragraph(first), end)
		if at := s.Ahead(first, last-first, "Call Stack %s"); at != 0 {
			last = at - 1
		}
		if strings.HasSuffix(s.Line(last), ":") && last < end {
			last = s.Next(last)
		}
		message := unwrapped(s, first, last)
		if f, ok := form.Parse(message, `By not providing %s provided by "%w"%s`, `Could not find a package %s provided by "%w"%s`); ok {
			message = `Could not find a package configuration file provided by "` + f[1] + `"`
		}
		return addToolMessage(s, n, end, message)
	},
}

func isNinjaStatus(line string) bool { return form.Match(line, "[%d/%d] %s") }
