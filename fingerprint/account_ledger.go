package fingerprint

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/format"
	"github.com/dejabug/dejabug/fingerprint/internal/junit"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
	"github.com/dejabug/dejabug/internal/dfa"
)

// addAccount takes what the scanner says of a log's failed steps.
func (l *ledger) addAccount(f *Fingerprinter, a scan.Account) {
	l.counted, l.uncounted, l.statuses = len(a.Runners) > 0, a.Uncounted, a.Statuses
	for _, g := range a.Gaps {
		l.addGap(g.Kind, g.Line, oneLine(f.Redact, g.Text, maxGapText))
	}
	for _, failure := range f.finishAll(a.Before, nil) {
		l.addAside(earlier, failure)
	}
	for _, failure := range f.finishAll(a.Among, nil) {
		failure.Subject = "" // it is no test's
		l.addAside(later, failure)
	}
	l.addAfter(f, a)
}

// addReport takes what a report says of its tests as a whole.
func (l *ledger) addReport(r junit.Report) {
	if l.counted = true; !r.Whole {
		l.addGap(scan.CutOff, 0, "the report is cut off")
	}
	if r.Unlisted != "" {
		l.addGap(scan.Unlisted, 0, r.Unlisted)
	}
	for _, c := range r.Cases {
		if c.NotLoaded() && len(l.gaps) < maxWarnings {
			l.addGap(scan.Stopped, c.Line, "a file or package of tests did not run to its end")
		}
		for _, message := range c.More {
			l.addLine(remark, Failure{Line: c.Line}, message)
		}
	}
}

// addAfter reads what follows the tests as a log of its own, so that an error there is signed as it is in a run that passes.
func (l *ledger) addAfter(f *Fingerprinter, a scan.Account) {
	if len(a.After) == 0 {
		return
	}
	lines := make([]string, len(a.After))
	for i, line := range a.After {
		lines[i] = line.Text
	}
	text := f.Redact(strings.Join(lines, "\n"))
	var errors []Failure
	if !a.Uncounted { // an unknown runner's own summary would pass for an error
		result, _ := format.Log(strings.NewReader(text), f.Redact) // A string gives no error.
		found := slices.DeleteFunc(slices.Concat(result.Failures, result.Noise), func(x scan.Finding) bool { return x.LastLines })
		errors = f.finishAll(found, nil)
	}
	for i, line := range strings.SplitN(text, "\n", len(lines)) {
		for _, failure := range errors {
			if failure.Line == i+1 {
				failure.Line, failure.EndLine, failure.Subject = a.After[i].Line, a.After[i].Line, ""
				l.addAside(later, failure)
			}
		}
		if !slices.ContainsFunc(errors, func(e Failure) bool { return e.Line <= i+1 && i < e.EndLine }) {
			l.addLine(remark, Failure{Line: a.After[i].Line}, line)
		}
	}
}

func (l *ledger) addAside(role string, failure Failure) {
	if failure.Excerpt = ""; len(l.asides) < 2*scan.MaxAsides {
		l.asides = append(l.asides, Aside{Placed{Failure: failure}, role})
	} else if len(l.gaps) == 0 {
		l.addGap(scan.Other, failure.Line, tooManyAsides)
	}
}

// addLine adds a redacted line as an aside, at the place of a failure.
func (l *ledger) addLine(role string, at Failure, line string) {
	const maxLen = 300
	text := strings.Clone(clip.Ends(clip.Spaces(line), maxLen))
	l.addAside(role, Failure{Line: at.Line, EndLine: at.Line, Kind: KindError, Subject: at.Subject, Message: text})
}

// addRemarks keeps the messages in a failed test's redacted text that its cause leaves out. A test may fail
// several checks, and Go prints its logs as it does its errors, so any of them may be a fault of its own.
func (l *ledger) addRemarks(test Failure, text string) {
	if strings.Contains(text, "\n…\n") {
		l.addGap(scan.Unlisted, test.Line, "the test's output is too long to read whole")
	}
	known, before := clip.Spaces(test.Cause), ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(form.Untag(line))
		message := clip.Spaces(messageOn(line, before))
		if message != "" && !strings.Contains(known, message) && !isLabelled(message, test.Message) {
			l.addLine(remark, test, message)
		}
		before = line
	}
	if cause.VagueUnmasked(test.Cause) {
		for _, at := range placesIn(text) {
			l.addLine(place, test, at)
		}
	}
}

// isLabelled reports whether a line is the message, with no more than a label before it.
func isLabelled(line, message string) bool {
	label, ok := strings.CutSuffix(line, message)
	return ok && strings.Count(label, " ") <= 1
}

// messageOn returns the message that starts on a line without its indent, or "".
func messageOn(line, before string) string {
	if f, ok := form.Parse(line, "%w.go:%d: %s"); ok {
		return f[1]
	}
	switch {
	case form.Match(line, "E  %s"): // pytest: the first line of each exception in a chain
		if before == "E" || form.Match(before, "E  %s") {
			return ""
		}
		return line[1:]
	case form.Match(before, "Error:%sReceived unexpected error:", "thread %s panicked at %s:"):
		return line
	case form.Match(line, "Error:%sReceived unexpected error:"):
		return ""
	case form.Match(line, "Error:%s", "Messages:%s", "Suppressed: %s", "Caused by: %s", "Failure/Error: %s", "%d.%d) %s"):
		_, message, _ := strings.Cut(line, ":")
		return message
	case form.Match(strings.TrimLeft(line, "| "), "%wError: %s", "%wException: %s"):
		return strings.TrimLeft(line, "| ")
	}
	return ""
}

var (
	failedSource = dfa.MustCompile(`(?m)^[ \t]*>(?: *\d+ \|)? +(\S.*)$`)
	fileAndLine  = dfa.MustCompile(`[\w-]+(?:\.\w+)*\.[a-z]{1,5}(?::|", line )\d+`)
)

// placesIn returns where a test failed: the source that is quoted, which outlasts an edit above it, or else each line of the test's file.
func placesIn(text string) (places []string) {
	for _, m := range failedSource.FindAllStringSubmatch(text, -1) {
		places = append(places, m[1])
	}
	if places != nil {
		return places
	}
	all := fileAndLine.FindAllString(text, -1)
	for _, at := range all {
		if lower := strings.ToLower(at); strings.Contains(lower, "test") || strings.Contains(lower, "spec") {
			places = append(places, at)
		}
	}
	if places == nil && all != nil {
		return all[:1]
	}
	return places
}
