package extract

import "strings"

// surefire reads a failed test as Maven's Surefire and Failsafe, and Ant's JUnit task, print it.
var surefire = reader{
	cues: []string{"<<< F", "<<< E", "Testcase: ", "Flakes:", "Flaked tests:"},
	read: func(s *scan, n int, _ string) bool {
		text := s.bare(n)
		if like(text, "%sFlakes:", "Flaked tests:") {
			return readSurefireFlakes(s, n)
		}
		if _, after, tagged := strings.Cut(text, "[ERROR] "); tagged {
			text = after
		}
		f, ok := parse(text, "%s Time elapsed: %s <<< FAILURE!", "%s Time elapsed: %s <<< ERROR!", "Testcase: %s:\tFAILED", "Testcase: %s:\tCaused an ERROR")
		if like(text, "Tests run: %s") {
			return s.skip(n)
		} else if !ok {
			return false
		}
		end, frames := s.stack(n + 1)
		if frames == 0 {
			end = s.until(n, func(line string) bool {
				return line == "" || like(line, "[%s", "Running %s") || strings.Contains(line, "<<< ")
			})
		}
		name := strings.TrimRight(f[0], " -")
		if g, ok := parse(name, "%w(%w)"); ok && strings.Contains(g[1], ".") && !strings.Contains(g[0], ".") {
			name = g[1] + "." + g[0]
		}
		return s.test(name, n, end)
	},
}

// readSurefireFlakes marks the tests that Surefire lists as having passed on a rerun.
func readSurefireFlakes(s *scan, n int) bool {
	end := s.untilLike(n, "Tests run: %s")
	for i := n + 1; i <= end; i++ {
		name, _, _ := strings.Cut(strings.TrimPrefix(s.bare(i), "[WARNING] "), "(")
		if _, failed := s.failedTests[name]; failed {
			s.failedTests[name] = true
		}
	}
	return s.skip(end)
}

// maven reads Maven's closing account of the goal that failed.
var maven = reader{
	cues: []string{"[ERROR]", "BUILD SUCCESS"},
	read: func(s *scan, n int, line string) bool {
		if like(s.bare(n), "BUILD SUCCESS", "BUILD SUCCESSFUL%s") {
			s.forgiveBuildErrors(n)
			return true
		}
		if !like(line, "[ERROR] Failed to execute goal %s", "[ERROR] The build could not read %s", "[ERROR] Plugin %s could not be resolved%s",
			"[ERROR] The goal you specified %s", "[ERROR] Internal error: %s", "[ERROR] No plugin found %s", "[ERROR] Unknown lifecycle phase %s") {
			return false
		}
		end := s.until(n, func(line string) bool {
			return !strings.HasPrefix(line, "[ERROR]") || like(untag(line), "To see the full stack trace%s", "[Help %d] %s")
		})
		for end > n && (s.bare(end) == "" || isEcho(s.bare(end))) {
			end--
		}
		// The compiler's errors are repeated here, and are read on their own.
		if strings.Contains(line, "Compilation failure") && isDiagnostic(s.bare(n+1)) {
			if s.lastSure().tier == certain {
				return s.skip(end)
			}
			return true
		}
		return s.stopped("", n, end)
	},
}

// gradle reads Gradle's failed tests, and its closing account.
var gradle = reader{
	cues: []string{"FAILED", "What went wrong"},
	read: func(s *scan, n int, line string) bool {
		if line == "* What went wrong:" {
			end := s.untilLike(n, "* Try:", "* Exception is:", "BUILD FAILED%s")
			s.add(Finding{Line: n, End: end, Kind: Build, Focus: s.text(n+1, end), tier: account})
			return s.skip(s.untilLike(end, "BUILD FAILED%s", "* What went wrong:"))
		}
		name, ok := strings.CutSuffix(line, " FAILED")
		if !ok || !strings.Contains(name, " > ") || indent(line) > 0 {
			return false
		}
		return s.test(gradleName(name), n, s.indented(n))
	},
}

// gradleName writes "Class > method()" as reports do.
func gradleName(name string) string {
	return strings.TrimSuffix(strings.Replace(name, " > ", ".", 1), "()")
}

// scalaTest reads ScalaTest, MUnit, sbt's JUnit runner and clojure.test.
var scalaTest = reader{
	cues: []string{"FAILED *", "ABORTED *", "==> X", "failed:", "FAIL in", "ERROR in"},
	read: func(s *scan, n int, _ string) bool {
		text := s.bare(n)
		if f, ok := parse(text, "%s *** FAILED ***%s", "%s *** ABORTED ***"); ok && !strings.HasPrefix(text, "***") {
			return s.test(strings.TrimPrefix(f[0], "- "), n, s.indented(n))
		}
		if f, ok := parse(text, "Test %w failed: %s, took %s", "==> X %w %s"); ok {
			end := s.indented(n)
			return s.add(Finding{Line: n, End: end, Kind: Test, Subject: f[0], Focus: f[1] + "\n" + s.untagged(n+1, end), tier: certain})
		}
		if f, ok := parse(text, "FAIL in (%w) (%s", "ERROR in (%w) (%s"); ok {
			return s.test(f[0], n, s.paragraph(n))
		}
		return false
	},
}
