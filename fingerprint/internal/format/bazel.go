package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// bazel reads Bazel's errors and failed tests. What an action or a test printed is read on its own, and outranks them.
var bazel = scan.Reader{
	Cues: []string{"ERROR: ", "(see /", "TIMEOUT: //"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "FAIL: //%w %s", "TIMEOUT: //%w %s"); ok {
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Test, Subject: "//" + f[0], Tier: scan.Probable})
		}
		f, placed := form.Parse(line, "ERROR: %wBUILD:%d:%d: %s", "ERROR: %w.bazel:%d:%d: %s", "ERROR: %w.bzl:%d:%d: %s",
			"ERROR: %wWORKSPACE:%d:%d: %s")
		message := f[1]
		if !placed {
			if message = strings.TrimPrefix(line, "ERROR: "); message == line || !form.Match(message, bazelVerdicts...) &&
				!form.Match(message, "no such package %s", "no such target %s", "An error occurred during the fetch of %s") {
				return false
			}
		}
		isVerdict := form.Match(message, bazelVerdicts...)
		if last := s.Last(); last.Tier == scan.ToolError && (isVerdict || form.Match(message, "no such %s")) {
			return s.Skip(n)
		}
		// A rule's own error ends its traceback. Which target met it first varies.
		if at := s.Ahead(n, scan.ShortStep, "Error in %w: %s", "Error: %s", "ERROR: %s"); at != 0 &&
			!strings.HasPrefix(s.Bare(at), "ERROR") &&
			s.Ahead(n-1, 2, "%sTraceback (most recent call last):") != 0 {
			return addToolMessage(s, n, at, s.Bare(at))
		}
		if form.Match(message, "%s failed: (Exit %d)%s") {
			from := max(s.Ahead(n, 3, "Use --sandbox_debug %s"), n) + 1
			if end := s.UntilMatch(from-1, "Target %s", "INFO: %s", "ERROR: %s", "FAILED: %s", "[%s / %s] %s"); end >= from {
				return addFailedCommand(s, n, from, end)
			}
		}
		if g, ok := form.Parse(message, "%s failed: %s", "Skipping '%s': %s", "Analysis of target %s build aborted: %s"); ok &&
			!strings.HasPrefix(g[1], "(") && g[1] != "" {
			message = g[1]
		}
		message, _, _ = strings.Cut(message, " and referenced by ")
		message, _, _ = strings.Cut(message, " (Tip: ")
		return addToolMessage(s, n, s.Continuation(n), message)
	},
}

// bazelVerdicts pass on an error that stands above them, if one does.
var bazelVerdicts = []string{
	"Analysis of target %s", "Skipping '%s", "Error computing the main repository mapping%s", "error loading package %s",
	"command succeeded, but %s", "%s depends on %s which failed to fetch%s",
}
