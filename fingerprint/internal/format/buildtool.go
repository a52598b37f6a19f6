package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// buildTool reads the errors that make, CMake, configure, Meson, Rake, Ant, Terraform and TeX find themselves.
var buildTool = scan.Reader{
	Secondary: true,
	Cues:      []string{"Stop.", "error", "aborted!", "BUILD FAILED", "Undefined control"},
	Read: func(s *scan.View, n int, line string) bool {
		switch text := form.Trim(line); {
		case form.Match(text, "%w: *** %s.  Stop.", "%w: *** %s. Stop.", "configure: error: %s", "%wmeson.build:%d:%d: ERROR: %s",
			"meson.build:%d:%d: ERROR: %s", "ninja: error: %s", "xcodebuild: error: %s"):
			return s.AddToolError(n, s.Continuation(n))
		case form.Match(line, "CMake Error%s"):
			return s.AddToolError(n, s.Indented(n))
		case line == "rake aborted!" && !form.Match(s.Line(n+1), "Command failed%s"), line == "BUILD FAILED" && isDiagnostic(s.Line(n+1)):
			end := s.Until(n, func(line string) bool { return line == "" || scan.IsBoilerplate(line) })
			return s.AddToolErrorBlock(n, end, s.Text(n+1, end))
		case form.Match(line, "│ Error: %s"):
			return s.AddToolErrorBlock(n, s.UntilMatch(n, "╵"), line[len("│ "):])
		case form.Match(line, "! LaTeX Error: %s", "! Package %w Error: %s", "! Undefined control sequence."):
			return s.AddToolError(n, max(s.Ahead(n, scan.ContextLines, "l.%d%s"), n))
		}
		return false
	},
}

// bazel reads Bazel's failed actions and tests. What these printed is read on its own, and outranks them.
var bazel = scan.Reader{
	Cues: []string{"ERROR: ", "(see /", "TIMEOUT: //"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "FAIL: //%w %s", "TIMEOUT: //%w %s"); ok {
			return s.Add(scan.Finding{Line: n, End: n, Kind: scan.Test, Subject: "//" + f[0], Tier: scan.Probable})
		}
		if !form.Match(line, "ERROR: %wBUILD:%d:%d: %s", "ERROR: %w.bazel:%d:%d: %s", "ERROR: %w.bzl:%d:%d: %s",
			"ERROR: %wWORKSPACE:%d:%d: %s", "ERROR: Error computing the main repository mapping%s", "ERROR: no such package %s",
			"ERROR: Analysis of target %s") {
			return false
		}
		return s.AddToolError(n, s.Continuation(n))
	},
}
