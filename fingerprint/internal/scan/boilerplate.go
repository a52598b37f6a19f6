package scan

import (
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/internal/dfa"
)

// boilerplate holds the lines that only repeat that something else failed, or that tools print after any failure.
var boilerplate = form.NewSet([]string{
	// Shells and CI systems.
	"exit status %d", "exit code: %d", "Error: exit status %d", "Error: Process completed with exit code %d.", `The command "%s`,
	"Build step '%s", "Cleaning up project directory%s", "Sending e-mails to: %s", "[WS-CLEANUP] %s",
	"Archiving artifacts", "Recording test results", "Stage \"%s\" skipped due to %s", "Failed in branch %s", "Post stage",
	"The build has been terminated", "Check the details on how to adjust your build%s",
	"Aborting on container exit...", "ERROR: Exception(%s) Config(%s", "RPM build errors:",
	"Stack Trace:", "%s: line %d: pop_var_context: %s", // bash, as set -e ends a function
	// Ansible's recap, and its list of the slowest tasks.
	"PLAY RECAP *%s", "%w %s: ok=%d %sunreachable=%s", "NO MORE HOSTS LEFT *%s", "%s-- %d.%ds", "/%w.yml:%d", "/%w.yaml:%d",
	// make, Ninja and CMake.
	"%wake: *** %s Error %d%s", "%wake[%d]: *** %s Error %d%s", "make%s: *** Waiting for unfinished jobs%s",
	"%w: recipe for target %s failed", "make%s: Leaving directory %s", "make%s: Target %s not remade because of errors.",
	"ninja: build stopped: %s", "-- Configuring incomplete, errors occurred!", "compilation terminated.", "%d error generated.",
	"%d errors generated.", "%w: all warnings being treated as errors", "%w: error: ld returned %d exit status",
	"%w: error: linker command failed %s", "Errors while running CTest",
	// Go.
	"FAIL", "FAIL\t%s", "Test Suite Failed", "FAIL! -- %s", "Ginkgo ran %s",
	// JavaScript.
	"npm ERR!%s", "npm error%s", "error Command failed with exit code %d.", "error Command failed.", "info Visit https://yarnpkg.com/%s",
	"ELIFECYCLE %s", "ERR_PNPM_RECURSIVE_%w %s", "--> Sending SIG%w to other processes%s",
	"Aborted due to warnings.", "Node.js v%w", "Test Suites: %s", "Tests: %s", "Snapshots: %s", "Time: %s",
	"Ran all test suites%s", "%d failing", "✖ %d problem%s", "Found %d error%s", `ERROR: "%s" exited with %d.`,
	"error: script \"%s\" exited with code %d",
	// The JVM.
	"BUILD FAILURE", "BUILD FAILED in %s", "FAILURE: Build failed with an exception.", "Tests run: %s", "-> [Help %d]", "[Help %d] %s",
	"To see the full stack trace of the errors%s", "Re-run Maven using %s", "For more information about the errors%s",
	"After correcting the problems%s", "mvn <%w> -rf %s", "Total time: %s", "Finished at: %s", "Final Memory: %s", "%d actionable task%s",
	"> Task %w FAILED", ":%w FAILED", "COMPILATION ERROR :", "%d error", "%d errors", "%w error found", "%w errors found",
	"(%s) Compilation failed", "%w %s..... FAILURE [%s]",
	// Python, Ruby and PHP.
	"FAILED (%s=%d%s)", "ERROR: InvocationError%s", "ERROR: %s: commands failed", "%w: FAIL code %d%s", "evaluation failed :(%s",
	"FAIL code %d%s", "%sexit %d (%w seconds) %s",
	"=%s= %d failed%s", "(See full trace by running task with --trace)", "Tasks: TOP => %s", "FAILURES!", "ERRORS!",
	"Script %s returned with error code %d", "%d examples, %d failure%s", "%s assertions, %d failures%s",
	// Rust, Bazel, Xcode, R and Haskell.
	"error: aborting due to %s", "error: could not compile %s", "error: Could not compile %s", "error: test failed%s",
	"error: build failed", "For more information about %s try `rustc%s", "To learn more, run the command again%s", "test result: FAILED%s",
	"note: run with `RUST_BACKTRACE%s", "FAILED: Build did NOT complete%s", "ERROR: Build did NOT complete%s", "INFO: Elapsed time: %s",
	"INFO: %d process%s", "Target %w failed to build", "** %w FAILED **", "Execution halted", "Test suite %w: FAIL",
	"Test suite logged to: %s", "%d of %d test suites %s", "The following build commands failed:", "(%d failure%s)",
	"%d out of %d tests failed%s", "Build FAILED.", "%d Error(s)", "%d Warning(s)", "Time Elapsed %s", "Test Run Failed.",
	"Failed!  - Failed: %s",
})

// IsBoilerplate reports whether a bare line only repeats that something else failed.
func IsBoilerplate(line string) bool { return boilerplate.Match(line) || isSummary(line) }

// summaryWords are all that summaries are made of, such as "3 passed, 1 failed" and "Some tests failed".
var summaryWords = form.Words(`a all an and assertion assertions build case cases check checks code command completed done duration elapsed
	error errors example examples executed exit exited fail failed failing failure failures file files finished found had has
	ignored in job more ms non note notes occurred of ok one or out pass passed passing pending problem problems ran result results
	cached run s sec seconds skip skipped some spec specs status suite suites summary test tests the there time total unexpected
	successful issue issues offense offenses violation violations unsuccessful warning warnings was were with zero`)

// isSummary reports whether line has words, and none but a summary's.
func isSummary(line string) bool {
	words := 0
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !summaryWords[strings.ToLower(word)] {
			return false
		}
		words++
	}
	return words > 0 && !strings.HasSuffix(line, ":")
}

// testCount matches a number of tests, as in "3 passed" and "Tests: 3".
var testCount = dfa.MustCompile(`\d (?:\w+ )?(?:` + counted + `)(?:$|[ ,.;(])|\b(?:` + counted + `|tests run)[:= ]+\d`)

const counted = `tests?|specs?|examples?|scenarios?|assertions?|checks|pass|passed|passing|failing|failures?`

// ranTests reports whether the lines up to end count tests, or show one that passed.
func (l analyzer) ranTests(end int) bool {
	for n := end; n >= l.Earliest(end, endingLines); n-- {
		line := l.Bare(n)
		if isTestResult(line) && !form.Match(line, "✓%s", "✔%s", "√%s") ||
			len(line) < maxWrapper && strings.ContainsAny(line, "0123456789") && testCount.MatchString(strings.ToLower(line)) {
			return true
		}
	}
	return false
}

// IsCommand reports whether line is a command that a runner or a shell echoed before it ran it.
func IsCommand(line string) bool { return strings.HasPrefix(line, "$ ") || traced(line) != "" }

// tracePlace matches the script, line and function that a shell's trace gives where PS4 asks for them, and that zsh's always gives.
var tracePlace = dfa.MustCompile(`^(?:\(\S+:\d+\S*\):?|\[\S+:\d+\S*\]:?|\S+\.(?:ba)?sh[:@]\d+\S*|[\w./-]+:\d+>) +(?:\w+\(\): +)?`)

// traced returns the command on a line of a shell's trace, or "".
func traced(line string) string {
	rest := strings.TrimLeft(line, "+")
	if len(rest) == len(line) {
		return ""
	}
	command, spaced := strings.CutPrefix(rest, " ")
	if place := tracePlace.FindString(command[:min(len(command), maxWrapper)]); place != "" {
		return command[len(place):]
	}
	if !spaced || strings.HasPrefix(command, " ") {
		return ""
	}
	return command
}

// InGoStack reports whether line n is a frame of a stack as Go prints it: a function, and below it the place.
func (l *Lines) InGoStack(n int) bool {
	isPlace := func(n int) bool {
		return form.Match(l.Bare(n), "%w.go:%d", "%w.s:%d", "%w.go:%d +0x%w", "%w.s:%d +0x%w")
	}
	return isPlace(n) || isPlace(n+1) && form.Match(l.Bare(n), "%w", "%w(%s)", "created by %s")
}

// IsFrame reports whether a bare line is a frame of a stack trace.
func IsFrame(text string) bool {
	return form.Match(text, "at %s)%s", "at %w", "at %s:%d", "at %s:line %d", "at async %s", "at %s {", "from %w:%d%s", "%w:%d:in %s'",
		"# %w:%d%s", "#%d %w%s", "... %d more", "... %d common frames omitted", "--- End of %s") &&
		!form.Match(text, "#%d ERROR%s", "#%d [%s", "#%d DONE%s", "%w:%d:in %s': %s")
}
