package format

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
	"github.com/dejabug/dejabug/internal/dfa"
)

// countCommands reads what make and echoed command lines show.
func countCommands(s *scan.View, n int, line string) {
	if _, _, ok := scan.MakeError(line); ok {
		s.Tally.GaveUp(n)
	}
	if (scan.IsCommand(line) || form.Match(line, "> %s", "go test %s", "gotestsum %s", "cd %s")) && StopsEarly(line) != "" {
		s.Tally.Doubt(scan.Stopped, n)
	}
}

var (
	runsTests = dfa.MustCompile(`(?:^|[\s/'"])(?:(?:go|cargo|npm|yarn|pnpm|run|make|mvnw?|gradlew?|mix|dotnet|bun|deno) +test(?:[\s:'"]|$)|` +
		`(?:pytest|py\.test|unittest|jest|vitest|mocha|rspec|phpunit|gotestsum|nextest|ctest|tox)(?:[\s'"]|$))`)
	// Under a shell's -e, each command of a script depends on the one before.
	exitsOnError = dfa.MustCompile(`\b(?:set|(?:ba|da|z)?sh(?: --\w+)*) +-[a-z]*e`)
	nextCommand  = dfa.MustCompile(`[;\n]`)
	installs     = dfa.MustCompile(`\b(?:install|add|get|i|cd) `)
	failFast     = dfa.MustCompile(`(?:^|[\s='"])(--?(?:test\.)?fail-?fast|--bail|--exitfirst|--maxfail|--max-failures` +
		`|--stop-on-(?:failure|error|defect))(?:[= ](0|false)\b|[\s='"]|$)`)
	// shortFailFast is for the options of one letter, which mean something else to other programs.
	shortFailFast = dfa.MustCompile(`(?:(?:pytest|py\.test)\b[^;&|]* (-[qvsl]*x[qvsl]*)|(?:jest|mocha)\b[^;&|]* (-b)` +
		`|unittest\b[^;&|]* (-f))(?:[\s'"]|$)`)
)

// StopsEarly returns what in a command line keeps other tests or commands from running once a test has failed, or "".
func StopsEarly(command string) string {
	for _, m := range failFast.FindAllStringSubmatch(command, -1) {
		// pytest says when it has reached its limit.
		if m[2] == "" && m[1] != "--maxfail" {
			return "the command has " + m[1]
		}
	}
	if m := shortFailFast.FindStringSubmatch(command); m != nil {
		return "the command has " + m[1] + m[2] + m[3]
	}
	if exitsOnError.MatchString(command) {
		command = nextCommand.ReplaceAllString(strings.TrimRight(strings.ReplaceAll(command, "\\\n", " "), "; \t\r\n"), " && ")
	}
	steps := strings.Split(command, "&&")
	isTests := func(step string) bool { return runsTests.MatchString(step) && !installs.MatchString(step) }
	if slices.ContainsFunc(steps[:len(steps)-1], isTests) {
		return "a failed test skips the rest of the command"
	}
	return ""
}
