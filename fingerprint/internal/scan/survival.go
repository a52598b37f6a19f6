package scan

import (
	"cmp"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// What is taken off the score of an error for each sign that it did not stop the job.
const (
	ignoredPenalty     = 32 // the job says that it goes on
	afterStopPenalty   = 30 // the work had failed already
	otherStreamPenalty = 24 // another process is known to have failed
	cleanUpPenalty     = 20 // it is about clearing up, or follows the word that this has begun
	laterWorkPenalty   = 14 // the script ran further commands
	progressPenalty    = 10 // a later line shows progress; it counts twice at most
	successPenalty     = 8  // the next thing went well
)

// An analyzer reads the lines around an error for what they say of it: its message, and whether it stopped the work.
type analyzer struct{ *Lines }

// doubt returns how much speaks against f being what stopped the step.
func (l analyzer) doubt(f Finding, e ending) float64 {
	if !l.Has(f.Line) || !l.Has(f.Last) {
		return 0
	}
	doubt := 0.0
	if f.Line > e.stop {
		doubt += afterStopPenalty
	}
	if stream := l.inLog(f.Line).stream; e.stream != "" && stream != "" && stream != e.stream {
		doubt += otherStreamPenalty
	}
	last := f.Last
	if last > e.stop && f.Line <= e.stop { // a wrapper quoted it again
		last = f.End
	}
	l.follow(last)
	defer l.follow(0)
	switch next := l.Next(last); {
	case l.isIgnored(last) || l.isRetry(next) && l.number(next) < e.last || l.number(last) == f.End && l.isWarned(f.Line):
		return doubt + ignoredPenalty
	case last < e.last && isSuccess(l.Bare(next)):
		doubt += successPenalty
	}
	l.follow(0)
	if l.ranMore(last, e.last) {
		doubt += laterWorkPenalty
	}
	if f.Tier == Guess && e.last-last <= 2*ContextLines { // further back, the distance says as much
		doubt += progressPenalty * float64(l.progressAfter(last, e.last))
	}
	if l.followsCleanUp(f.Line) {
		doubt += cleanUpPenalty
	}
	if aboutCleanUp(f.Focus) {
		doubt += cleanUpPenalty
	}
	return doubt
}

// progressAfter counts, up to two, the lines between lines n and last that show that the work went on.
func (l analyzer) progressAfter(n, last int) int {
	const enough = 2
	count, stream := 0, l.inLog(n).stream
	for i := n + 1; i < min(last, n+ContextLines) && count < enough; i++ {
		line := l.Line(i)
		word, _, _ := strings.Cut(line, " ")
		switch {
		case line == "" || word == "" || l.inLog(i).stream != stream:
		case isCleanUp(line) || isWrapper(line):
			return count
		case isActivity(line) || strings.HasSuffix(word, "ed") && weigh(line, line) == 0 && !isFiller(line):
			count++
		}
	}
	return count
}

// isIgnored reports whether the job says, right after the error that ends on line n, that it goes on.
func (l analyzer) isIgnored(n int) bool {
	const within = 2
	for i := n; i <= n+within; i++ {
		line := l.Bare(i)
		if traced(line) == "true" && i > n {
			return true
		}
		if lower := strings.ToLower(line[:min(len(line), maxWrapper)]); containsAny(lower, "(ignored)", "...ignoring", "continuing",
			"going on", "carrying on", "falling back", "proceeding", " anyway", "non-fatal", "not fatal", "as expected", "(expected)",
			"ignoring error", "ignoring fail", "using default") &&
			!containsAny(lower, "not continuing", "not proceeding", "before ") &&
			!form.Match(lower, "%snot %sas expected%s", "%sn't %sas expected%s") {
			return true
		}
		if i > n && line != "" && !IsCommand(line) && !IsBoilerplate(line) {
			break
		}
	}
	return false
}

// isRetry reports whether line n says that what failed is tried again.
func (l analyzer) isRetry(n int) bool {
	line := l.Bare(n)
	return len(line) < maxWrapper && containsAny(line, "etrying", "rying again", "ill retry", "before retry")
}

// isWarned reports whether a logger's warning, just before line n, introduces the error there.
func (l analyzer) isWarned(n int) bool {
	before := l.Line(n - 1)
	return l.view.name == "" && strings.Contains(before[:min(len(before), 80)], "WARN") && IsFrame(l.Bare(n+1))
}

// isTestResult reports whether a bare line says that a test passed.
func isTestResult(text string) bool {
	return form.Match(text, "ok %s", "ok: %s", "PASS%s", "--- PASS%s", "✓%s", "✔%s", "√%s", "[       OK ]%s", "%s ... ok", "%s PASSED",
		"%s ✔", "%s ✓", "%s [OK]", "%s  PASS", "%s  OK")
}

// isSuccess reports whether a bare line says that something went well.
func isSuccess(text string) bool {
	if isTestResult(text) {
		return true
	}
	lower := strings.ToLower(text[:min(len(text), maxWrapper)])
	return containsAny(lower, "successfully", "succeeded", "=ok", `:"ok"`, " is ready", " is healthy", " is up",
		"connected to", "recovered") &&
		!containsAny(lower, "not ", "unsuccess", "fail", "disconnected", "[recovered", "0 succeeded")
}

// reportingCommands only look at or report what has happened, so a script may run them after it has failed.
var reportingCommands = form.Words(`: [ [[ (( cat date df echo exit export false grep head kill local ls printf ps return rm set sleep tail
	test trap true wait`)

// ranMore reports whether a script echoes a further command of its work between lines n and last.
func (l analyzer) ranMore(n, last int) bool {
	for i := n + 1; i < min(last, n+tailLines); i++ {
		line := l.Line(i)
		if isCleanUp(line) {
			return false
		}
		program, _, _ := strings.Cut(cmp.Or(traced(line), strings.TrimPrefix(line, "$ ")), " ")
		if IsCommand(line) && program != "" && !reportingCommands[program] && !strings.Contains(program, "=") {
			return !containsAny(line, "log", "describe", "dump", "debug", "stop", "down", "clean", "delete")
		}
	}
	return false
}

// followsCleanUp reports whether the job announces clean-up just before line n.
func (l analyzer) followsCleanUp(n int) bool {
	const within = 4
	for i := n - 1; i >= l.Earliest(n, within); i-- {
		if line := l.Bare(i); isCleanUp(line) && !form.Match(line, "Uploading %s", "Removing %s", "Container %s", "Network %s") {
			return true
		}
	}
	return false
}

// aboutCleanUp reports whether an error's words are about clearing up.
func aboutCleanUp(text string) bool {
	lower := strings.ToLower(text[:min(len(text), 160)])
	return containsAny(lower, "cannot remove", "to remove", "to delete", "to clean", "cleanup", "clean-up", "cleaning up", "teardown",
		"to flush", "to stop", "to upload", "error uploading", "no such process", "no such container", "during shutdown")
}
