package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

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
