package extract

// bazel reads Bazel's failed actions and tests. What these printed is read on its own, and outranks them.
var bazel = reader{
	cues: []string{"ERROR: ", "(see /", "TIMEOUT: //"},
	read: func(s *scan, n int, line string) bool {
		if f, ok := parse(line, "FAIL: //%w %s", "TIMEOUT: //%w %s"); ok {
			return s.add(Finding{Line: n, End: n, Kind: Test, Subject: "//" + f[0], tier: probable})
		}
		if !like(line, "ERROR: %wBUILD:%d:%d: %s", "ERROR: %w.bazel:%d:%d: %s", "ERROR: %w.bzl:%d:%d: %s", "ERROR: %wWORKSPACE:%d:%d: %s",
			"ERROR: Error computing the main repository mapping%s", "ERROR: no such package %s", "ERROR: Analysis of target %s") {
			return false
		}
		return s.stopped("", n, s.continuation(n))
	},
}
