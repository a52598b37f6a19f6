// Package monitor reads the events that OpenShift's test monitor records: as
// lines of a log, as saved ci-search results, and as interval files.
//
// An event is a locator, which says where it happened, and a message. Both
// start with key/value words. The monitor's wording has changed over the years,
// and it prints some events twice; all forms of one event give one Subject and
// one Cause.
package monitor

import (
	"bytes"
	"strings"
	"time"
)

// An Event is one thing that the monitor recorded.
type Event struct {
	// Line and EndLine count from 1. Parse leaves them zero.
	Line, EndLine int
	// Time is when the event began. A line gives no year, and so has the year 0.
	Time time.Time
	// Error is set for the level E. Other events are no failures, and have no text.
	Error bool
	// The rest is as in a fingerprint.Failure, and redacted.
	Subject, Message, Cause, Excerpt, Path string
}

const stampLayout = "Jan _2 15:04:05.000"

// Is reports cheaply whether line starts as an event does.
func Is(line []byte) bool {
	line = bytes.TrimLeft(line, " \t")
	n := len(stampLayout)
	if len(line) < n+4 || line[3] != ' ' || line[9] != ':' || line[12] != ':' || line[15] != '.' || line[n] != ' ' {
		return false
	}
	_, _, ok := cutLevel(string(line[n:min(len(line), n+40)]))
	return ok
}

// cutLevel reads what follows the time: an interval's length, and the level.
func cutLevel(s string) (level byte, rest string, ok bool) {
	s = strings.TrimLeft(s, " ")
	if length, ok := strings.CutPrefix(s, "- "); ok {
		_, s, _ = strings.Cut(strings.TrimLeft(length, " "), " ")
		s = strings.TrimLeft(s, " ")
	}
	if len(s) < 3 || s[1] != ' ' || strings.IndexByte("IWE", s[0]) < 0 {
		return 0, "", false
	}
	return s[0], s[2:], true
}

// Parse reads one line. All text passes through redact before it is cut.
func Parse(line string, redact func(string) string) (Event, bool) {
	line = strings.TrimSpace(line)
	n := len(stampLayout)
	if len(line) < n {
		return Event{}, false
	}
	at, err := time.Parse(stampLayout, line[:n]) // in the year 0, which has a February 29
	level, rest, ok := cutLevel(line[n:])
	if err != nil || !ok {
		return Event{}, false
	}
	event := Event{Time: at, Error: level == 'E'}
	if event.Error {
		event.describe(line[:len(line)-len(rest)], redact(unescape(rest)))
	}
	return event, true
}

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s // A replacer would copy it.
	}
	return unescaper.Replace(s)
}

var unescaper = strings.NewReplacer(`\r\n`, "\n", `\n`, "\n", `\t`, "\t")
