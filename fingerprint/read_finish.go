package fingerprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/clean"
	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/monitor"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// The most bytes in each of a failure's texts, and the most warnings for one file.
const (
	maxSubject  = 1 << 10
	maxMessage  = 1 << 10
	maxExcerpt  = 4 << 10
	maxWarnings = 20
)

// noOutput stands for the cause of a test that printed nothing.
const noOutput = "test failed"

// finishAll redacts, bounds and signs what a log's readers found. It leaves out a failure that the log only prints again.
// What the failures leave out goes to the ledger, which may be nil.
func (f *Fingerprinter) finishAll(found []scan.Finding, l *ledger) []Failure {
	type identity struct{ subject, signature string }
	var failures []Failure
	seen := map[identity]string{}      // with the cause
	causes := map[string]cause.Cause{} // by focus: where many tests fail, most fail alike
	for _, x := range found {
		failure, text := f.finish(x, causes)
		failure = f.signed(failure)
		if l != nil && failure.Kind == KindTest && !failure.Flaky {
			l.addRemarks(failure, text)
		}
		id := identity{failure.Subject, failure.Signature}
		if first, again := seen[id]; !again || failure.Kind == KindEvent {
			seen[id] = failure.Cause
			failures = append(failures, failure)
		} else if l != nil && first != failure.Cause && !failure.Flaky { // other rules may tell the two apart
			l.addAside(earlier, failure)
		}
	}
	return failures
}

// finish also returns the finding's whole text, redacted.
func (f *Fingerprinter) finish(x scan.Finding, causes map[string]cause.Cause) (Failure, string) {
	if x.Event != nil {
		failure := fromEvent(*x.Event)
		failure.Line, failure.EndLine = x.Line, x.End
		return failure, ""
	}
	text, redact := f.redactor.Block(x.Above, x.Text)
	c, known := causes[x.Focus]
	switch {
	case x.Message != "":
		c = x.Cause(redact)
	case known && text == x.Text:
	case strings.TrimSpace(x.Focus) == "":
		c = cause.Cause{Message: noOutput, Text: noOutput}
	case x.Focus == x.Text:
		c = cause.Of(text)
	case text == x.Text && strings.Contains(text, x.Focus): // no secret in the whole, so none in the part
		c = cause.Of(x.Focus)
	default:
		c = cause.Of(redact(x.Focus))
	}
	if x.Message == "" {
		causes[x.Focus] = c
	}
	// With no subject, a line such as "Timed out after 5s" tells nothing apart, but the block around it may.
	// What stands around a guess is chance, and would give it another signature in each run.
	if x.Subject == "" && x.Message == "" && x.Tier > scan.Guess && x.Focus != x.Text && cause.VagueUnmasked(c.Text) {
		if whole := cause.Of(text); !cause.VagueUnmasked(whole.Text) {
			c = whole
		}
	}
	if x.Kind != scan.Test {
		c = c.WithTest()
	}
	return Failure{
		Line:    x.Line,
		EndLine: max(x.End, x.Line),
		Kind:    Kind(x.Kind),
		Subject: oneLine(redact, x.Subject, maxSubject),
		Message: clip.Head(c.Message, maxMessage),
		Excerpt: excerpt(text, c.Message),
		Cause:   clip.Head(c.Text, maxExcerpt),
		Path:    cmp.Or(c.Path, oneLine(redact, x.Path, maxSubject)),
		Flaky:   x.Flaky,
		Guess:   x.LastLines,
	}, text
}

// eventSignatures holds the signatures of one file's events by subject and cause, since most events are repeats.
type eventSignatures map[[2]string]string

func (f *Fingerprinter) finishEvents(events []monitor.Event, known eventSignatures) []Failure {
	failures := slices.Grow([]Failure(nil), len(events))
	for _, event := range events {
		failure := fromEvent(event)
		key := [2]string{failure.Subject, cmp.Or(failure.Cause, failure.Message)}
		if failure.Signature = known[key]; failure.Signature == "" {
			failure = f.signed(failure)
			known[key] = failure.Signature
		}
		failures = append(failures, failure)
	}
	return failures
}

func fromEvent(e monitor.Event) Failure {
	return Failure{
		Line: e.Line, EndLine: e.EndLine, Kind: KindEvent, Subject: clip.Head(e.Subject, maxSubject),
		Message: clip.Head(e.Message, maxMessage), Excerpt: excerpt(e.Excerpt, e.Message),
		Cause: clip.Head(e.Cause, maxExcerpt), Path: clip.Head(e.Path, maxSubject),
	}
}

func (f *Fingerprinter) signed(failure Failure) Failure {
	failure.Signature = f.Sign(failure).ID
	return failure
}

// setIgnoredAside takes what the user's rules ignore out of a log's lists.
func (f *Fingerprinter) setIgnoredAside(log *Log) {
	if len(f.ignore) == 0 {
		return
	}
	ignored := func(failure Failure) bool { return f.ignores(f.identity(failure)) }
	for _, failure := range log.Failures {
		if ignored(failure) {
			log.Ignored = append(log.Ignored, failure)
		}
	}
	log.Failures, log.Noise = slices.DeleteFunc(log.Failures, ignored), slices.DeleteFunc(log.Noise, ignored)
	for i := range log.Runs {
		log.Runs[i].Failures = slices.DeleteFunc(log.Runs[i].Failures, ignored)
	}
}

// oneLine makes any text fit for a field of one line.
func oneLine(redact func(string) string, text string, limit int) string {
	return clip.Head(strings.ReplaceAll(redact(clean.Printable(text)), "\n", " "), limit)
}

// excerpt cuts a redacted block to size. It keeps the start, and the part with the message if that lies later.
func excerpt(text, message string) string {
	if len(text) <= maxExcerpt {
		return text
	}
	const gap, lead = "\n…\n", maxExcerpt / 4
	if at := strings.LastIndex(text, message); at > maxExcerpt-lead && !strings.Contains(text[:maxExcerpt-lead], message) {
		from := at - lead
		if i := strings.IndexByte(text[from:at], '\n'); i >= 0 {
			from += i + 1
		} else {
			from = at
		}
		text = wholeLines(text, lead) + gap + text[from:]
	}
	if len(text) <= maxExcerpt {
		return text
	}
	return wholeLines(text, maxExcerpt-len(gap)) + gap[:len(gap)-1]
}

// wholeLines cuts text to at most limit bytes, at a line's end if one is near.
func wholeLines(text string, limit int) string {
	if end := strings.LastIndexByte(text[:limit], '\n'); end > limit/2 {
		return text[:end]
	}
	return clip.Head(text, limit)
}

// limitWarnings bounds a file's warnings.
func limitWarnings(warnings []string) []string {
	if more := len(warnings) - maxWarnings; more > 1 {
		return append(warnings[:maxWarnings:maxWarnings], fmt.Sprintf("and %d more warnings", more))
	}
	return warnings
}
