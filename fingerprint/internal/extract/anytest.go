package extract

import "strings"

// anyTest reads the line that names a failed test in the manner of most runners, known or not.
var anyTest = reader{
	lesser: true,
	cues:   []string{"FAIL", "✗", "✘", "✕", "✖", "× "},
	read: func(s *scan, n int, line string) bool {
		text := trim(untag(line))
		f, ok := parse(text, "FAIL: %s", "FAIL %s", "[FAIL] %s", "[FAILED] %s", "FAILED: %s", "FAILED %s", "✗ %s", "✘ %s", "✕ %s", "✖ %s", "× %s",
			"%s FAIL", "%s FAIL (%w)", "%s FAILED", "%s [FAILED]", "%s [FAIL]", "%s: [Failed]", "%s ... FAIL", "%s ... failed")
		name := strings.Trim(f[0], " .:")
		if !ok || name == "" || isEcho(text) || isCommand(line) || like(text, "BUILD %s", "%d %s", "FAILED: %w.o%s", "✖ %d %s", "%s|%s", "× %s") && !like(text, "× %sms") {
			return false
		}
		end := s.indented(n)
		found := Finding{Line: n, End: end, Kind: Test, Subject: name, Focus: s.untagged(n+1, end), tier: probable}
		// With nothing below its name, a test's output is what came just before.
		if last := len(s.loose) - 1; end == n && last >= 0 && s.loose[last].weight >= labelled && n-s.loose[last].last <= clusterGap {
			found.Line, found.Focus = max(s.loose[last].Line, n-2*contextLines), s.loose[last].Focus
		}
		claimed := s.claimed
		s.add(found)
		s.claimed = max(claimed, n) // a reader that knows the format may find more below
		return true
	},
}
