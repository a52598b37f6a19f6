package extract

import "strings"

// anyTest reads the line that names a failed test in the manner of most runners, known or not.
var anyTest = reader{
	cues: []string{"FAIL", "✗", "✘", "✕", "✖", "×"},
	read: func(s *scan, n int, line string) bool {
		text := trim(untag(line))
		f, ok := parse(text, "FAIL: %s", "FAIL %s", "[FAIL] %s", "[FAILED] %s", "FAILED: %s", "FAILED %s", "✗ %s", "✘ %s", "✕ %s", "✖ %s", "× %s",
			"%s: FAIL", "%s: FAIL (%s", "%s FAILED", "%s [FAILED]", "%s [FAIL]", "%s: [Failed]", "%s ... FAIL", "%s ... failed")
		name := strings.Trim(f[0], " .:")
		if !ok || name == "" || isEcho(text) || isCommand(line) || like(text, "BUILD %s", "%d %s", "FAILED: %w.o%s", "✖ %d %s", "× %s") && !like(text, "× %sms") {
			return false
		}
		end := s.indented(n)
		claimed := s.claimed
		s.add(Finding{Line: n, End: end, Kind: Test, Subject: name, Focus: s.untagged(n+1, end), tier: probable})
		s.claimed = max(claimed, n) // a reader that knows the format may find more below
		return true
	},
}
