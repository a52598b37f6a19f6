package extract

import "strings"

// googleTest reads the failed tests of GoogleTest, Boost.Test and CTest.
var googleTest = reader{
	cues: []string{"FAILED  ]", "error: in ", "***Failed", "***Exception", "***Timeout", "***Not Run"},
	read: func(s *scan, n int, line string) bool {
		if f, ok := parse(line, `%w: error: in "%w": %s`, `%w: fatal error: in "%w": %s`); ok {
			return s.add(Finding{Line: n, End: n, Kind: Test, Subject: f[1], Focus: f[2], tier: certain})
		}
		if f, ok := parse(trim(line), "%d/%d Test %s#%d: %w %s***%s"); ok && !like(f[3], "Skipped%s", "Not Run (Disabled)%s") {
			end := s.untilLike(n, "Start %s: %w", "%d/%d Test %s", "%s tests passed, %s")
			// Its output may be in a format that says more, so the lines stay open.
			claimed := s.claimed
			s.add(Finding{Line: n, End: end, Kind: Test, Subject: f[1], Focus: s.text(n+1, end), tier: probable})
			s.claimed = claimed
			return true
		}
		f, ok := parse(line, "%s[  FAILED  ] %s")
		if !ok {
			return false
		}
		name, _, _ := strings.Cut(strings.ReplaceAll(f[1], ",", " "), " ")
		from := s.back(n, maxBlock, "[ RUN      ] %s")
		if from == 0 || !like(line, "%s (%d ms)") {
			return s.skip(n) // the closing list
		}
		if at := s.ahead(from, n-from, "%w: Failure", "%w: error: %s"); at != 0 {
			from = at - 1
		}
		return s.add(Finding{Line: from, End: n, Kind: Test, Subject: name, Focus: s.text(from+1, n-1), tier: certain})
	},
}

// xcTest reads XCTest's failures, raw and as xcpretty lists them.
var xcTest = reader{
	cues: []string{"error: ", "fail"},
	read: func(s *scan, n int, line string) bool {
		if f, ok := parse(line, "%s:%d: error: -[%w %w] : %s"); ok {
			return s.add(Finding{Line: n, End: n, Kind: Test, Subject: f[1] + "." + f[2], Focus: f[3], Path: f[0], tier: certain})
		}
		if f, ok := parse(line, "%s.swift:%d: error: %w : %s"); ok {
			return s.add(Finding{Line: n, End: n, Kind: Test, Subject: f[1], Focus: f[2], Path: f[0] + ".swift", tier: certain})
		}
		if line == "Failing tests:" { // xcodebuild's closing list
			end := s.paragraph(n)
			for i := n + 1; i <= end; i++ {
				if name, ok := parse(s.bare(i), "%w()", "-[%s]"); ok {
					s.add(Finding{Line: i, End: i, Kind: Test, Subject: name[0], tier: probable})
				}
			}
			return true
		}
		f, ok := parse(line, "  test%w, %s")
		if !ok || !like(s.bare(s.next(n)), "%s:%d") {
			return false
		}
		end := s.next(n)
		if fence := s.next(end); s.bare(fence) == "```" {
			end = max(s.ahead(fence, contextLines, "```"), end)
		}
		return s.add(Finding{Line: n, End: end, Kind: Test, Subject: "test" + f[0], Focus: f[1], tier: certain})
	},
}

// sanitizer reads the reports of Clang's and GCC's sanitizers, and of Valgrind.
var sanitizer = reader{
	cues: []string{"Sanitizer", "runtime error:", "== Invalid "},
	read: func(s *scan, n int, line string) bool {
		switch text := trim(line); {
		case like(text, "==%d==ERROR: %wSanitizer%s", "==%d==WARNING: %wSanitizer%s", "WARNING: ThreadSanitizer: %s"):
			end := s.untilLike(n, "Shadow bytes %s", "==%d==ABORTING", "==================", "SUMMARY: %s")
			if summary := s.next(end); like(s.bare(summary), "SUMMARY: %s") {
				end = summary
			}
			return s.add(Finding{Line: n, End: end, Kind: Crash, tier: certain})
		case like(text, "%w:%d:%d: runtime error: %s"): // the process goes on, unless told not to
			end, _ := s.stack(n)
			shape := shapeOf(line)
			return s.repeats(shape, end) || s.addLoose(Finding{Line: n, End: end, weight: traced, shape: shape, uncaught: true})
		case like(text, "==%d== Invalid %s"):
			return s.add(Finding{Line: n, End: s.until(n, func(line string) bool { return !like(line, "==%d== %s") }), Kind: Error, tier: account})
		}
		return false
	},
}
