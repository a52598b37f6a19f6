package scan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// makeStatus is what make exits with, whatever its recipe did.
const makeStatus = 2

// passedOn are the lines with which a package manager passes on the failure of its script. The
// scanner's wider notion of a wrapper will not do here: "lint failed" is one, and must be judged.
var passedOn = []string{
	"npm %w Lifecycle script %s", "npm %w code %d", "npm %w code ELIFECYCLE", "npm %w errno %d", "npm %w path %s", "npm %w command %s",
	"npm %w workspace %s", "npm %w location %s", "npm ERR! Test failed.%s", "npm %w A complete log of this run %s", "npm notice%s",
	"error Command failed with exit code %d.", "info Visit https://yarnpkg.com/%s", "%sELIFECYCLE%sTest failed.%s",
	"%sELIFECYCLE%sCommand failed with exit code %d.", "make%s: Leaving directory %s", "exit status 1",
}

// MakeError returns the make that says on a bare line that a recipe failed, and the recipe's exit status.
func MakeError(line string) (level, status string, ok bool) {
	f, ok := form.Parse(line, "%w: *** %s] Error %w")
	return f[0], f[2], ok && strings.Contains(f[0], "make")
}

// readAfter keeps what follows line last, up to line end. It reports whether that tells of the command's exit.
func (s *scan) readAfter(last, end int, ranked []Finding) (exited bool) {
	a := &s.account
	if !s.lines.Has(last) {
		a.addGap(Gap{Other, last, "much output follows the tests"})
		return false
	}
	makes := map[string]bool{}
	for n := last + 1; n <= end; n++ {
		line := s.lines.Bare(n)
		level, status, isMake := MakeError(line)
		switch {
		case line == "" || form.IsRule(line) || IsCommand(s.lines.Line(n)):
		case slices.ContainsFunc(ranked, func(f Finding) bool { return f.Line <= n && n <= f.End }):
		case isMake && makes[level]: // make -k went on, and another recipe failed
			a.addGap(Gap{Other, n, line})
		case isMake:
			s.checkStatus(n, status)
			makes[level], exited = true, true
			a.Statuses = append(a.Statuses, makeStatus)
		case form.Match(line, passedOn...) || footers.Match(line) || s.IsFooter(line):
		case len(a.After) == MaxAsides:
			a.addGap(Gap{Other, n, "much output follows the tests"})
			return exited
		default:
			a.After = append(a.After, Finding{Line: n, End: n, Kind: Error, Text: s.lines.Line(n)})
		}
	}
	return exited
}

// checkExit reads the exit status on line n, with which the CI system fails a step or the run.
func (s *scan) checkExit(n int) {
	line := s.lines.Bare(n)
	if exit, ok := parseExit(line); ok && exit.status != "" && !form.Match(line, "Done. Your build %s") {
		s.checkStatus(n, exit.status)
	} else if form.Match(line, "The operation was canceled.", "%sThe command was interrupted%s", "Finished: ABORTED",
		"Your build has been stopped.") {
		s.account.addGap(Gap{Killed, n, line})
	}
}

func (s *scan) checkStatus(n int, status string) {
	if code, _ := strconv.Atoi(status); code != 1 && !slices.Contains(s.account.Statuses, code) && len(s.account.Runners) > 0 ||
		signalExits[status] != "" {
		s.account.addGap(Gap{Killed, n, s.lines.Bare(n)})
	}
}
