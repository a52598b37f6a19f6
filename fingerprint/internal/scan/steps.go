package scan

import (
	"slices"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

type verdict int

const (
	undecided verdict = iota
	passed
	failed
)

// steps follows a run through its steps. A log with no runner is one step.
type steps struct {
	runner  runner
	verdict verdict

	name   string // of this step, if known
	script bool   // this step is a script of GitHub Actions

	closed bool // this step has been reported as failed, and the lines since are the runner's

	stepFailed bool
	timedOut   bool
	suspected  bool
	suspects   []Finding // ranked, of the step that failed if the run did
	unjudged   []Finding // recognized, of the steps that the runner gave no verdict on
}

// beginStep starts a step whose output begins at line n.
func (s *scan) beginStep(n int, name string) {
	for _, f := range s.found.recognized {
		if f.Tier != ToolError {
			s.unjudged = append(s.unjudged, f)
		}
	}
	s.passStep(n - 1)
	s.name = name
}

// passStep ends a step that did not fail at line n.
func (s *scan) passStep(n int) {
	s.readPassedTail(n)
	s.endStep(n)
}

// readPassedTail reads the end of a step as that of a failed one is read, so that its noise holds what that would give.
func (s *scan) readPassedTail(end int) {
	if end >= s.lines.start && !s.closed && len(s.found.noiseShapes) < maxNoise && !s.found.hasCertain() {
		s.readTail(end, ContextLines)
	}
}

// endStep ends a step at line n.
func (s *scan) endStep(n int) {
	s.found.keepAsNoise()
	s.found.recognized, s.found.guesses = s.found.recognized[:0], s.found.guesses[:0]
	clear(s.found.shapes)
	*s.view.Tally = Tally{lines: &s.lines}
	s.lines.start, s.found.claimed = n+1, n
	s.name, s.script, s.closed, s.found.hasFailedTest = "", false, false, false
}

// failStep ends a step that the runner closes as failed on lines first to last.
func (s *scan) failStep(first, last int) {
	ranked := s.rankStep(first-1, true)
	if s.accountFor(first-1, ranked, true); s.stepFailed && !s.closed && s.view.Tally.closedAt == 0 {
		s.account.addGap(Gap{Other, last, "a further step failed"})
	}
	s.checkExit(last)
	// A later step often fails only because an earlier one did, so a guess at its cause is not worth an issue.
	if len(s.found.failed) > 0 && len(ranked) > 0 && ranked[0].Tier == Guess {
		ranked = ranked[:1]
		if s.found.failed[0].Tier != Guess || len(s.found.failed) > maxGuesses {
			ranked = nil
		}
	}
	if len(s.found.failed) > 0 && s.found.failed[0].Tier == Guess && len(ranked) > 0 && ranked[0].Tier == Certain {
		s.found.failed = slices.Concat(ranked, s.found.failed[:1])
	} else {
		s.found.failed = append(s.found.failed, ranked...)
	}
	s.stepFailed = true
	s.endStep(last)
	s.closed = true
}

// suspectStep ends, before line n, the step that is at fault if the run fails.
func (s *scan) suspectStep(n int) {
	if !s.suspected {
		s.suspected, s.suspects = true, s.rankStep(n-1, true)
		s.accountFor(n-1, s.suspects, true)
		s.endStep(n)
	}
}

// failRun records the runner's verdict at line n that the run failed.
func (s *scan) failRun(n int) {
	s.verdict = failed
	switch {
	case s.stepFailed:
	case s.suspected:
		s.found.failed, s.stepFailed = s.suspects, true
		s.checkExit(n)
	default:
		s.failStep(n, n)
	}
}

// stop takes line n, at which the runner says why it ended the run.
func (s *scan) stop(n int) {
	s.account.addGap(Gap{Killed, n, s.lines.Bare(n)})
	from := max(n-ContextLines, s.lines.start)
	reason := Finding{
		Line: min(from, n), End: n, Kind: Error, Subject: s.name, Text: s.lines.Text(from, n), Focus: s.lines.Line(n), Tier: ToolError,
	}
	ranked := s.suspects
	if !s.suspected {
		ranked = s.rankStep(n-1, false)
	}
	ranked = slices.DeleteFunc(slices.Clone(ranked), func(f Finding) bool { return f.Tier == Guess })
	at := slices.IndexFunc(ranked, func(f Finding) bool { return f.Tier < Probable })
	if at < 0 {
		at = len(ranked)
	}
	if len(s.found.failed) < MaxFailures {
		s.found.failed = append(s.found.failed, slices.Insert(ranked, at, reason)...)
	}
	s.stepFailed, s.verdict = true, failed
	s.endStep(n)
}

// conclude gives the result once the whole log is read.
func (s *scan) conclude(result *Result) {
	end := s.lines.win.Last()
	if s.runner == noRunner && !s.stepFailed && s.verdict == undecided && s.toolSaysPassed(end) {
		s.verdict = passed
	}
	result.Failed = s.stepFailed && s.verdict != passed
	result.TimedOut = s.timedOut && result.Failed
	switch {
	case s.verdict == passed:
		s.readPassedTail(end)
		s.found.keepAsNoise()
		result.Passed = true
		for _, f := range s.found.noise {
			if f.Flaky = s.found.isFlaky(f); f.Flaky {
				result.Failures = append(result.Failures, f)
			}
		}
		result.Noise = s.found.rankNoise()
		return
	case s.stepFailed:
		// What follows the last failed step, such as a summary, may know more than it did.
		rest := topTier(s.found.recognized)
		if len(s.found.failed) > 0 && s.found.failed[0].Tier > ToolError {
			rest = slices.DeleteFunc(rest, func(f Finding) bool { return f.Tier == ToolError })
		}
		result.Failures = slices.Concat(s.found.failed, rest)
	case s.suspected:
		result.Failures = s.suspects
	default:
		result.Failures = s.rankStep(end, s.runner != noRunner)
		s.accountFor(end, result.Failures, false)
	}
	// Travis does not give every step a verdict, and Jenkins fails a run for tests in a step that passed.
	if !slices.ContainsFunc(result.Failures, func(f Finding) bool { return f.Tier >= Probable }) && (s.runner != actions || !s.stepFailed) {
		if earlier := topTier(s.unjudged); len(earlier) > 0 && (!s.stepFailed || len(result.Failures) == 0) {
			result.Failures = append(earlier, result.Failures...)
		}
	}
	for i, f := range result.Failures {
		result.Failures[i].Flaky = s.found.isFlaky(f)
	}
	slices.SortStableFunc(result.Failures, func(a, b Finding) int { return flakyLast(a) - flakyLast(b) })
	if s.runner == noRunner && !s.stepFailed && s.verdict == undecided && s.found.inTier[Certain] == 0 {
		s.found.keepAsNoise()
		result.Noise = s.found.rankNoise()
	}
}

// flakyLast puts a test that passed in the end after all that did not.
func flakyLast(f Finding) int {
	if f.Flaky {
		return 1
	}
	return 0
}

// toolPasses are the closing verdicts of tools that ran without a CI system around them.
var toolPasses = []string{
	"PASS", "ok  %s", "ok\t%s", "?  %s[no test files]", "DONE %d tests in %s", "Test Suite Passed", "SUCCESS! -- %s", // Go
	"BUILD SUCCESS", "BUILD SUCCESSFUL%s", "[success] Total time%s", // JVM
	"=%s= %d passed in %s", "=%s= %d passed, %s", "%d passed in %s", "OK", "OK (%s)", // Python and PHP
	"Tests: %s passed, %d total", "%d passing (%s)", "# fail 0", "ℹ fail 0", // JavaScript
	"test result: ok. %s", "%d examples, 0 failures%s", "%d tests, 0 failures%s", "%s assertions, 0 failures, 0 errors%s",
	"Passed!  - Failed: %s", "Test Run Successful.", "Build succeeded.", "Result: PASS", "[  PASSED  ] %d test%s",
	"INFO: Build completed successfully%s", "** TEST SUCCEEDED **", "** BUILD SUCCEEDED **",
}

// toolSaysPassed reports whether the log ends in a tool's verdict that all went well, and no reader found a failure.
func (s *scan) toolSaysPassed(end int) bool {
	if slices.ContainsFunc(s.found.recognized, func(f Finding) bool { return f.Tier >= ToolError && !s.found.isFlaky(f) }) {
		return false
	}
	for n := end; n > end-30 && s.lines.Has(n); n-- {
		switch line := s.lines.Bare(n); {
		case form.Match(line, toolPasses...):
			return !form.Match(line, "%s failed%s", "%s error%s") || form.Match(line, "%s 0 failed%s", "%s 0 errors%s")
		case line != "" && !form.IsRule(line) && !footers.Match(line):
			return false
		}
	}
	return false
}

// footers may follow a tool's verdict.
var footers = form.NewSet([]string{
	"Total time: %s", "Finished at: %s", "Final Memory: %s", "%d actionable task%s", "Snapshots: %s", "Time: %s", "Ran all test suites%s",
	"Done in %s", "# %w %w", "ℹ %w %w", "coverage: %s", "Randomized with seed %d%s", "Finished in %s", "Ran %d test%s",
	"%d pending", "%d Warning(s)", "0 Error(s)",
	"Time Elapsed %s", "Total tests: %d", "Passed: %d", "Executed %d out of %d tests: %d tests pass.",
})
