package extract

// buildTool reads the errors that make, CMake, configure, Meson, Rake, Ant, Terraform and TeX find themselves.
var buildTool = reader{
	lesser: true,
	cues:   []string{"Stop.", "error", "aborted!", "BUILD FAILED", "Undefined control"},
	read: func(s *scan, n int, line string) bool {
		switch text := trim(line); {
		case like(text, "%w: *** %s.  Stop.", "%w: *** %s. Stop.", "configure: error: %s", "%wmeson.build:%d:%d: ERROR: %s", "meson.build:%d:%d: ERROR: %s",
			"ninja: error: %s", "xcodebuild: error: %s"):
			return s.stopped("", n, s.continuation(n))
		case like(line, "CMake Error%s"):
			return s.stopped("", n, s.indented(n))
		case line == "rake aborted!" && !like(s.line(n+1), "Command failed%s"), line == "BUILD FAILED" && isDiagnostic(s.line(n+1)):
			end := s.until(n, func(line string) bool { return line == "" || isEcho(line) })
			return s.add(Finding{Line: n, End: end, Kind: Build, Focus: s.text(n+1, end), tier: account})
		case like(line, "│ Error: %s"):
			return s.add(Finding{Line: n, End: s.untilLike(n, "╵"), Kind: Build, Focus: line[len("│ "):], tier: account})
		case like(line, "! LaTeX Error: %s", "! Package %w Error: %s", "! Undefined control sequence."):
			return s.stopped("", n, max(s.ahead(n, contextLines, "l.%d%s"), n))
		}
		return false
	},
}
