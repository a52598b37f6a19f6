package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// surefire reads a failed test as Maven's Surefire and Failsafe, and Ant's JUnit task, print it.
var surefire = scan.Reader{
	Cues: []string{"<<< F", "<<< E", "Testcase: ", "Flakes:", "Flaked tests:"},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		if form.Match(text, "%sFlakes:", "Flaked tests:") {
			return readSurefireFlakes(s, n)
		}
		if _, after, tagged := strings.Cut(text, "[ERROR] "); tagged {
			text = after
		}
		f, ok := form.Parse(text, "%s Time elapsed: %s <<< FAILURE!", "%s Time elapsed: %s <<< ERROR!", "Testcase: %s:\tFAILED",
			"Testcase: %s:\tCaused an ERROR")
		if form.Match(text, "Tests run: %s") {
			return s.Skip(n)
		} else if !ok {
			return false
		}
		end, frames := stack(s, n+1)
		if frames == 0 {
			end = s.Until(n, func(line string) bool {
				return line == "" || form.Match(line, "[%s", "Running %s") || strings.Contains(line, "<<< ")
			})
		}
		name := strings.TrimRight(f[0], " -")
		if g, ok := form.Parse(name, "%w(%w)"); ok && strings.Contains(g[1], ".") && !strings.Contains(g[0], ".") {
			name = g[1] + "." + g[0]
		}
		return s.AddTest(name, n, end)
	},
}

// readSurefireFlakes marks the tests that Surefire lists as having passed on a rerun.
func readSurefireFlakes(s *scan.View, n int) bool {
	end := s.UntilMatch(n, "Tests run: %s")
	for i := n + 1; i <= end; i++ {
		name, _, _ := strings.Cut(strings.TrimPrefix(s.Bare(i), "[WARNING] "), "(")
		s.MarkFlaky(name)
	}
	return s.Skip(end)
}

// maven reads Maven's final message about the goal that failed.
var maven = scan.Reader{
	Cues: []string{"[ERROR]", "BUILD SUCCESS"},
	Read: func(s *scan.View, n int, line string) bool {
		if form.Match(s.Bare(n), "BUILD SUCCESS", "BUILD SUCCESSFUL%s") {
			s.BuildSucceeded(n)
			return true
		}
		if !form.Match(line, "[ERROR] Failed to execute goal %s", "[ERROR] The build could not read %s",
			"[ERROR] Plugin %s could not be resolved%s", "[ERROR] The goal you specified %s", "[ERROR] Internal error: %s",
			"[ERROR] No plugin found %s", "[ERROR] Unknown lifecycle phase %s") {
			return false
		}
		end := s.Until(n, func(line string) bool {
			return !strings.HasPrefix(line, "[ERROR]") || form.Match(form.Untag(line), "To see the full stack trace%s", "[Help %d] %s")
		})
		for end > n && (s.Bare(end) == "" || scan.IsBoilerplate(s.Bare(end))) {
			end--
		}
		// The compiler's errors are repeated here, and are read on their own.
		if strings.Contains(line, "Compilation failure") && isDiagnostic(s.Bare(n+1)) {
			if s.Last().Tier == scan.Certain {
				return s.Skip(end)
			}
			return true
		}
		return s.AddToolError(n, end)
	},
}

// gradle reads Gradle's failed tests, and its final error message.
var gradle = scan.Reader{
	Cues: []string{"FAILED", "What went wrong"},
	Read: func(s *scan.View, n int, line string) bool {
		if line == "* What went wrong:" {
			end := s.UntilMatch(n, "* Try:", "* Exception is:", "BUILD FAILED%s")
			s.AddToolErrorBlock(n, end, s.Text(n+1, end))
			return s.Skip(s.UntilMatch(end, "BUILD FAILED%s", "* What went wrong:"))
		}
		name, ok := strings.CutSuffix(line, " FAILED")
		if !ok || !strings.Contains(name, " > ") || form.Indent(line) > 0 {
			return false
		}
		return s.AddTest(gradleName(name), n, s.Indented(n))
	},
}

// gradleName writes "Class > method()" as reports do.
func gradleName(name string) string {
	return strings.TrimSuffix(strings.Replace(name, " > ", ".", 1), "()")
}

// scalaTest reads ScalaTest, MUnit, sbt's JUnit runner and clojure.test.
var scalaTest = scan.Reader{
	Cues: []string{"FAILED *", "ABORTED *", "==> X", "failed:", "FAIL in", "ERROR in"},
	Read: func(s *scan.View, n int, _ string) bool {
		text := s.Bare(n)
		if f, ok := form.Parse(text, "%s *** FAILED ***%s", "%s *** ABORTED ***"); ok && !strings.HasPrefix(text, "***") {
			return s.AddTest(strings.TrimPrefix(f[0], "- "), n, s.Indented(n))
		}
		if f, ok := form.Parse(text, "Test %w failed: %s, took %s", "==> X %w %s"); ok {
			end := s.Indented(n)
			return s.AddTestBlock(f[0], n, end, f[1]+"\n"+s.Untagged(n+1, end))
		}
		if f, ok := form.Parse(text, "FAIL in (%w) (%s", "ERROR in (%w) (%s"); ok {
			return s.AddTest(f[0], n, s.Paragraph(n))
		}
		return false
	},
}
