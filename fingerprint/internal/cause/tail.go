package cause

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/dfa"
)

var crashStart = dfa.MustCompile(`^(?:panic: |fatal error: |Traceback \(most recent call last\)|Exception in thread "` +
	`|Unhandled [Ee]xception|thread '.*' .*panicked at |WARNING: DATA RACE|DATA RACE$|=+\d+=+ ?ERROR: \w+Sanitizer)`)

var stopping = dfa.MustCompile(`(?i)shut|exit|stop|terminat|closing`)

// OfTail returns the cause in the last lines of a process's log, and the index
// of its line, or -1 if they show none. A panic or a fatal line is the cause
// wherever it stands; a mere error only if the process ended right after it.
func OfTail(raw []string) (found Cause, at int, fatal bool) {
	skipped := max(0, len(raw)-maxLines)
	lines := parseAll(raw[skipped:])
	at = -1
	for i, l := range lines {
		if crashStart.MatchString(l.Text) {
			return of(lines[i:]).Cause(), skipped + i, true
		}
		if l.level == levelFatal || l.level == levelNone && strings.HasPrefix(strings.ToLower(l.Text), "fatal") {
			at = i
		}
	}
	if fatal = at >= 0; !fatal {
		at = lastError(lines)
	}
	if at < 0 {
		return Cause{}, -1, false
	}
	return Parts{Lines: []string{lines[at].Text}}.Cause(), skipped + at, fatal
}

// lastError returns the error that a process did not carry on after, or -1.
func lastError(lines []Line) int {
	const near = 5
	carriedOn := false
	for i, l := range slices.Backward(lines) {
		// The tail starts in mid-line, where the level may be lost.
		unlevelled := l.level == levelNone && l.role == 0 && (i > 0 || len(lines) == 1)
		switch {
		case unlevelled && strings.HasPrefix(strings.ToLower(l.Text), "error: "):
			return i // a command that refuses to start says why, and then prints its usage
		case !carriedOn && (l.level == levelError || unlevelled && hasErrorWord(l.Text)):
			return i
		case len(lines)-i >= near, l.role == 0 && !stopping.MatchString(l.Text):
			carriedOn = true
		}
	}
	return -1
}
