package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// countMaven follows Surefire's totals for each module, and then Maven's verdicts on the modules and the build.
func countMaven(s *scan.View, n int, line string) {
	switch {
	case form.Match(line, "Tests run: %d, Failures: %d, Errors: %d, Skipped: %d",
		"Tests run: %d, Failures: %d, Errors: %d, Skipped: %d, Flakes: %d"):
		failed := countAfter(line, "Failures: ") + countAfter(line, "Errors: ")
		if s.Tally.Close(n, scan.Total{Runner: "Maven", Failed: failed, Status: 1}); failed > 0 {
			s.Tally.Owe(scan.CutOff, n)
		}
	case form.Match(line, "%s.. SKIPPED", "%s SKIPPED") && s.Back(n, scan.MaxBlock, "Reactor Summary%s") != 0:
		s.Tally.Doubt(scan.Stopped, n)
	case form.Match(line, "Failed to execute goal %s") && !isMavenFooter(line):
		s.Tally.Doubt(scan.Other, n)
	case form.Match(line, "Failed to execute goal %s"):
		s.Tally.Settle(n)
	}
}

func isMavenFooter(line string) bool {
	return form.Match(line,
		"Failed to execute goal %s: There are test failures.%s", "Failed to execute goal %smaven-surefire-plugin%s on project %w",
		"Please refer to %s", "See %s for the individual test results.", "See dump files %s", "-> [Help %d]", "[Help %d] %s",
		"To see the full stack trace of the errors%s", "Re-run Maven using %s", "For more information about the errors%s",
		"After correcting the problems%s", "mvn <%w> -rf %s")
}
