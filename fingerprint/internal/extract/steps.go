package extract

import (
	"slices"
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

	start     int    // the first line of this step's output
	name      string // of this step, if known
	script    bool   // this step is a script of GitHub Actions
	annotated int    // the line of the last error annotation

	stepFailed bool
	failed     []Finding // ranked, of the steps that failed
	suspected  bool
	suspects   []Finding // ranked, of the step that failed if the run did
	untold     []Finding // sure, of the steps whose end the runner did not judge
	quiet      []Finding // of the steps that did not fail
	quietSeen  map[uint64]bool
}

// beginStep starts a step whose output begins at line n.
func (s *scan) beginStep(n int, name string) {
	for _, f := range s.sure {
		if f.tier != account {
			s.untold = append(s.untold, f)
		}
	}
	s.passStep(n - 1)
	s.name = name
}

// passStep ends a step that did not fail at line n.
func (s *scan) passStep(n int) {
	s.keepQuiet()
	s.resetStep(n)
}

// keepQuiet sets this step's findings aside, in case the run turns out to have passed.
func (s *scan) keepQuiet() {
	s.quiet = append(s.quiet, s.sure...)
	for _, f := range s.loose {
		if s.quietSeen[f.shape] {
			continue
		}
		if s.quietSeen == nil {
			s.quietSeen = map[uint64]bool{}
		}
		if len(s.quietSeen) < 4*maxNoise {
			s.quietSeen[f.shape] = true
			s.quiet = append(s.quiet, f)
		}
	}
}

func (s *scan) resetStep(n int) {
	s.sure, s.loose = s.sure[:0], s.loose[:0]
	clear(s.shapes)
	s.start, s.claimed = n+1, n
	s.name, s.script, s.hasFailedTest = "", false, false
}

// failStep ends a step that the runner closes as failed on lines first to last.
func (s *scan) failStep(first, last int) {
	ranked := s.rankStep(first-1, true)
	// A later step often fails only because an earlier one did, so a guess at its cause is not worth an issue.
	if len(s.failed) > 0 && len(ranked) > 0 && ranked[0].tier == loose {
		ranked = ranked[:1]
		if s.failed[0].tier != loose || len(s.failed) > maxGuesses {
			ranked = nil
		}
	}
	if len(s.failed) > 0 && s.failed[0].tier == loose && len(ranked) > 0 && ranked[0].tier == certain {
		s.failed = slices.Concat(ranked, s.failed[:1])
	} else {
		s.failed = append(s.failed, ranked...)
	}
	s.stepFailed = true
	s.passStep(last)
}

// suspectStep ends, before line n, the step that is at fault if the run fails.
func (s *scan) suspectStep(n int) {
	if !s.suspected {
		s.suspected, s.suspects = true, s.rankStep(n-1, true)
		s.passStep(n)
	}
}

// failRun takes the runner's word at line n that the run failed.
func (s *scan) failRun(n int) {
	s.verdict = failed
	switch {
	case s.stepFailed:
	case s.suspected:
		s.failed, s.stepFailed = s.suspects, true
	default:
		s.failStep(n, n)
	}
}

// stop takes line n, at which the runner says why it ended the run.
func (s *scan) stop(n int) {
	reason := Finding{Line: n, End: n, Kind: Error, Subject: s.name, Text: s.text(max(n-contextLines, s.start), n), Focus: s.line(n), tier: account}
	reason.Line = min(max(n-contextLines, s.start), n)
	ranked := s.suspects
	if !s.suspected {
		ranked = s.rankStep(n-1, false)
	}
	ranked = slices.DeleteFunc(slices.Clone(ranked), func(f Finding) bool { return f.tier == loose })
	at := slices.IndexFunc(ranked, func(f Finding) bool { return f.tier < probable })
	if at < 0 {
		at = len(ranked)
	}
	if len(s.failed) < MaxFailures {
		s.failed = append(s.failed, slices.Insert(ranked, at, reason)...)
	}
	s.stepFailed, s.verdict = true, failed
	s.passStep(n)
}

// conclude gives the result once the whole log is read.
func (s *scan) conclude(result *Result) {
	end := s.win.Last()
	if s.runner == noRunner && !s.stepFailed && s.verdict == undecided && s.toolSaysPassed(end) {
		s.verdict = passed
	}
	result.Failed = s.stepFailed && s.verdict != passed
	switch {
	case s.verdict == passed:
		s.keepQuiet()
		result.Passed = true
		for _, f := range s.quiet {
			if f.Flaky = s.isFlaky(f); f.Flaky {
				result.Failures = append(result.Failures, f)
			}
		}
		result.Noise = s.noise()
		return
	case s.stepFailed:
		// What follows the last failed step, such as a summary, may know more than it did.
		rest := s.rankSure(end)
		if len(s.failed) > 0 && s.failed[0].tier > account {
			rest = slices.DeleteFunc(rest, func(f Finding) bool { return f.tier == account })
		}
		result.Failures = slices.Concat(s.failed, rest)
	case s.suspected:
		result.Failures = s.suspects
	default:
		result.Failures = s.rankStep(end, s.runner != noRunner)
	}
	// Travis does not judge every step, and Jenkins fails a run for tests in a step that passed.
	if !slices.ContainsFunc(result.Failures, func(f Finding) bool { return f.tier >= probable }) && (s.runner != actions || !s.stepFailed) {
		if earlier := sureFirst(s.untold); len(earlier) > 0 && (!s.stepFailed || len(result.Failures) == 0) {
			result.Failures = append(earlier, result.Failures...)
		}
	}
	for i, f := range result.Failures {
		result.Failures[i].Flaky = s.isFlaky(f)
	}
	slices.SortStableFunc(result.Failures, func(a, b Finding) int { return rankOf(a) - rankOf(b) })
	if s.runner == noRunner && !s.stepFailed && s.verdict == undecided && s.inTier[certain] == 0 {
		s.keepQuiet()
		result.Noise = s.noise()
	}
}

// rankOf puts a test that passed in the end after all that did not.
func rankOf(f Finding) int {
	if f.Flaky {
		return 1
	}
	return 0
}

func (s *scan) isFlaky(f Finding) bool {
	return f.Flaky || f.Kind == Test && s.failedTests[f.Subject]
}

// noise returns the weightiest errors, other than tests, of the steps that did not fail.
func (s *scan) noise() []Finding {
	noise := slices.DeleteFunc(s.quiet, func(f Finding) bool { return f.Kind == Test && f.tier == certain })
	if len(noise) > maxNoise {
		slices.SortStableFunc(noise, func(a, b Finding) int { return int(b.tier-a.tier)*100 + b.weight - a.weight })
		noise = noise[:maxNoise]
	}
	slices.SortStableFunc(noise, byLine)
	return noise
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

// toolSaysPassed reports whether the log ends in a tool's verdict that all went well, with nothing sure against it.
func (s *scan) toolSaysPassed(end int) bool {
	if slices.ContainsFunc(s.sure, func(f Finding) bool { return f.tier >= account && !s.isFlaky(f) }) {
		return false
	}
	for n := end; n > end-30 && s.has(n); n-- {
		switch line := s.bare(n); {
		case like(line, toolPasses...):
			return !like(line, "%s failed%s", "%s error%s") || like(line, "%s 0 failed%s", "%s 0 errors%s")
		case line != "" && !isRule(line) && !like(line, footers...):
			return false
		}
	}
	return false
}

// footers may follow a tool's verdict.
var footers = []string{
	"Total time: %s", "Finished at: %s", "Final Memory: %s", "%d actionable task%s", "Snapshots: %s", "Time: %s", "Ran all test suites%s",
	"Done in %s", "# %w %w", "ℹ %w %w", "coverage: %s", "Randomized with seed %d", "%d pending", "%d Warning(s)", "0 Error(s)", "Time Elapsed %s",
	"Total tests: %d", "Passed: %d", "Executed %d out of %d tests: %d tests pass.",
}
