package scan

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// endingLines is how many of a step's last lines are searched for the one at which its work failed.
const endingLines = 300

// An ending says where a step's work stopped. What follows is the wrappers' own output, and clean-up.
type ending struct {
	end    int    // the step's last line
	stop   int    // the first line that says for certain that the work failed, or end+1
	last   int    // the last line before stop that says more than that, or one before the step
	stream string // of the process that failed, where several wrote to the log
	failed bool   // a closing line says that something failed
}

// workStops are the lines with which a program that runs others gives up.
var workStops = []string{
	"%wake: *** %s Error %d", "%wake[%d]: *** %s Error %d", "ninja: build stopped: %s", "ELIFECYCLE %s",
	"ERR_PNPM_RECURSIVE_%w %s",
	"#%d ERROR: process %s", "#%d ERROR: executor failed %s", "%w exited with code %d", "%w exited with code %d (%s",
	"Stage \"%s\" skipped due to earlier failure%s", "error: Bad exit status from %s",
	"ERROR: Exception(%s) Config(%s", // rpmbuild and mock
}

// stopsWork reports whether line n says for certain that the step's work has failed.
func (l analyzer) stopsWork(n int) bool {
	line := l.Bare(n)
	switch {
	case line == "":
		return l.RawContains(n, "(Declarative: Post Actions)") // Jenkins
	case IsCommand(line):
		return form.Match(traced(line), "exit %d") && !strings.HasSuffix(line, " 0")
	}
	return (form.Match(line, workStops...) || l.inLog(n).stream != "" && form.Match(line, "%s exited with code %d")) &&
		!form.Match(line, "%s with code 0%s") && !l.isIgnored(n)
}

// findEnding reads the end of a step whose last line is end.
func (l analyzer) findEnding(end int) ending {
	e := ending{end: end, stop: end + 1}
	for n := end; n >= l.Earliest(end, endingLines); n-- {
		if l.stopsWork(n) {
			e.stop, e.failed = n, true
		} else if own := l.inLog(n).stream == ""; (own || !e.failed) && isTestResult(l.Bare(n)) || l.isRetry(n) {
			break // whatever failed before this, the work went on
		}
	}
	if e.failed {
		e.stream = l.failedStream(e.stop)
	}
	l.findLast(&e, e.stop)
	return e
}

// findLast sets e.last to a line before line n.
func (l analyzer) findLast(e *ending, n int) {
	for e.last = n - 1; e.last >= l.Earliest(n, MaxBlock); e.last-- {
		line := l.Bare(e.last)
		if stream := l.inLog(e.last).stream; e.stream != "" && stream != e.stream {
			continue
		}
		heads := strings.HasSuffix(line, ":") && !strings.Contains(line, " ") // nothing but what was passed over
		if !heads && !isFiller(line) && !IsCommand(l.Line(e.last)) && !isCleanUp(line) && !IsFrame(line) && !l.InGoStack(e.last) &&
			(!aboutCleanUp(line) || !l.followsCleanUp(e.last) && !l.isIgnored(e.last)) {
			return
		}
		e.failed = e.failed || line != "" && !IsCommand(line) && weigh(line, line) >= WeakWord && !isAdvice(line) && !isCount(line)
	}
}

// failedStream returns the stream that line n says has failed, or "".
func (l analyzer) failedStream(n int) string {
	if own := l.inLog(n).stream; own != "" {
		return own
	}
	name, _, _ := strings.Cut(l.Bare(n), " ")
	for i := n - 1; name != "" && i >= l.Earliest(n, endingLines); i-- {
		if stream := l.inLog(i).stream; stream == name || strings.HasPrefix(stream, name+" ") {
			return stream
		}
	}
	return ""
}

// cleanUps are the starts of the lines with which a job says that it is clearing up, in lower case.
var cleanUps = form.NewSet([]string{
	"cleaning up%s", "clean up%s", "cleanup%s", "tearing down%s", "teardown%s", "shutting down%s", "stopping %s", "removing %s",
	"deleting %s", "uploading %s", "collecting logs%s", "collecting diagnostics%s", "dumping %s", "container %w  %w", "network %w  %w",
})

// isCleanUp reports whether a bare line announces clean-up, and reports no error.
func isCleanUp(text string) bool {
	const maxLen = 200
	if len(text) > maxLen {
		return false
	}
	lower := strings.ToLower(strings.TrimLeft(text, "+-=>*#[] "))
	return cleanUps.Match(lower) && weigh(text, text) < ErrorWord
}
