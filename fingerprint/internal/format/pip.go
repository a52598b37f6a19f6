package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// pip reads why pip or Poetry could not install.
var pip = scan.Reader{
	Secondary: true,
	Cues:      []string{"ERROR: ", "of output]", "solving failed", "significantly", "All attempts"},
	Read: func(s *scan.View, n int, line string) bool {
		switch text := form.Trim(line); {
		case form.Match(text, "╰─> [%d lines of output]"):
			return addFailedCommand(s, n, n+1, s.UntilMatch(n, "[end of output]"))
		case form.Match(text, "ERROR: Could not find a version that satisfies %s"):
			// An index that cannot be reached has no versions either.
			if f, ok := form.Parse(s.Bare(n-1), "WARNING: Retrying (Retry(total=0%s after connection broken by '%s': %s"); ok {
				return addToolMessage(s, n-1, n, "connection broken by "+f[1])
			}
			message, _, _ := strings.Cut(text[len("ERROR: "):], " (from ")
			return addToolMessage(s, n, n, message)
		case form.Match(text, "ERROR: Cannot install %s", "ERROR: Could not install packages %s", "ERROR: Could not open requirements %s",
			"ERROR: Package %s requires a different Python%s", "ERROR: THESE PACKAGES DO NOT MATCH%s", "ERROR: Invalid requirement%s"):
			return s.AddToolError(n, s.Continuation(n))
		case form.Match(text, "%s, version solving failed."):
			from := n
			for n-from < scan.ContextLines && form.Match(s.Bare(from-1), "Because %s", "And because %s", "and %s", "Thus, %s") {
				from--
			}
			return addToolMessage(s, from, n, "version solving failed: "+strings.TrimSuffix(s.Bare(from), ", version solving failed."))
		case form.Match(text, "pyproject.toml changed significantly %s", "All attempts to connect to %w failed."):
			return s.AddToolError(n, n)
		}
		return false
	},
}
