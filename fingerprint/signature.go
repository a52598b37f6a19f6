package fingerprint

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/dejabug/dejabug/fingerprint/internal/cause"
	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/fingerprint/internal/title"
	"github.com/dejabug/dejabug/internal/testname"
)

const (
	maxSigned        = 16 << 10 // bytes of a cause that are looked at
	maxSignatureText = 1024
	maxSubjectText   = 512
)

// What a Signature's Rule starts with, by the kind of rule. Signatures are
// stored, so Group must be able to tell the kind from that field alone.
const (
	ruleBug       = "bug: "
	ruleKeepApart = "keep apart: "
)

// Named reports whether a [BugRule] matches, which makes all that it matches one bug.
func (s Signature) Named() bool { return strings.HasPrefix(s.Rule, ruleBug) }

// Sign returns the failure's signature. It depends on the rules and on the
// failure's Kind, Subject and Cause (Message where Cause is empty), and on
// nothing else.
func (f *Fingerprinter) Sign(failure Failure) Signature {
	subject, text := f.identity(failure)
	sig := Signature{Kind: failure.Kind, Text: f.maskCause(text), Rule: f.rule(subject, text)}
	sig.Vague = cause.Vague(sig.Text)
	sig.NoReason = sig.Vague && cause.Empty(sig.Text)
	sig.Ignored = f.ignores(subject, text)
	// Many components lose a lease or a connection, each for its own reason.
	if sig.Vague || sig.Kind == KindEvent {
		sig.Subject = f.maskSubject(subject, sig.Kind)
	}
	parts := []string{string(sig.Kind), subjectKey(sig.Subject), sig.Text, sig.Rule}
	if sig.Ignored {
		// An ignored test must not take along others that fail as it does.
		parts = append(parts, "ignored")
	}
	sig.ID = digest(parts...)
	return sig
}

func (f *Fingerprinter) ignores(subject, text string) bool {
	return slices.ContainsFunc(f.ignore, func(re *regexp.Regexp) bool { return testname.Match(re, subject) || re.MatchString(text) })
}

// identity returns what of a failure is signed. Text that Read returned is
// redacted already, but a caller's own, or a stored one under new rules, is not.
func (f *Fingerprinter) identity(failure Failure) (subject, text string) {
	clean := func(s string) string {
		// macOS prints an accent apart from its letter. Secrets go first, since they are known as written.
		return clip.Ends(norm.NFC.String(f.Redact(strings.ToValidUTF8(s, "\ufffd"))), maxSigned)
	}
	return clean(failure.Subject), clean(cmp.Or(failure.Cause, failure.Message))
}

// maskCause masks text, drops its advice, evens out its spacing and bounds its length.
func (f *Fingerprinter) maskCause(text string) string {
	message, _, _ := strings.Cut(text, "\n")
	if words, ok := cause.Exhausted(message); ok {
		return strings.ToLower(words)
	}
	var lines []string
	var frames string
	for line := range strings.Lines(f.masked(text)) {
		name, isFrame := strings.CutPrefix(line, cause.FramePrefix)
		switch line = cause.WithoutAdvice(clip.Spaces(name)); {
		case isFrame && len(lines) > 0:
			if len(frames)+len(line) < maxSignatureText/4 {
				frames += "\n" + cause.FramePrefix + line
			}
		case line != "" && !slices.Contains(lines, line):
			lines = append(lines, line)
		}
	}
	return clip.Ends(strings.Join(lines, "\n"), maxSignatureText-len(frames)) + frames
}

// maskSubject leaves in what tells a test from its neighbours, and a step's or component's small numbers.
func (f *Fingerprinter) maskSubject(subject string, kind Kind) string {
	spans := slices.DeleteFunc(f.volatile(subject), func(s mask.Span) bool {
		if kind == KindTest || kind == KindCrash {
			return !mask.VariesInName(subject, s)
		}
		return s.As == mask.Number && s.End-s.Start <= 3
	})
	return clip.Ends(clip.Spaces(mask.Apply(subject, spans)), maxSubjectText)
}

var methodOfClass = regexp.MustCompile(`^([^\s(]+) ?\(([\w$]+(?:\.[\w$]+)+)\)$`)

// subjectKey evens out the ways in which a console and a report name one test,
// such as "sync(app.Store)" and "app.Store.sync", or "app/store.py::sync".
func subjectKey(subject string) string {
	if strings.HasSuffix(subject, ")") {
		subject = methodOfClass.ReplaceAllString(subject, "$2.$1")
	}
	subject = strings.Replace(subject, ".py::", ".", 1)
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("./\\:#>›()", r) }
	return strings.Join(strings.FieldsFunc(subject, isSeparator), " ")
}

// rule returns the Rule of a signature.
func (f *Fingerprinter) rule(subject, text string) string {
	if name, ok := f.bugName(subject, text); ok {
		return ruleBug + name
	}
	var kept []string
	for _, re := range f.keepApart {
		kept = slices.Concat(kept, testname.FindAll(re, subject), re.FindAllString(text, -1))
	}
	if len(kept) == 0 {
		return ""
	}
	slices.Sort(kept)
	return ruleKeepApart + clip.Ends(clip.Spaces(strings.Join(slices.Compact(kept), ", ")), maxSubjectText)
}

func (f *Fingerprinter) bugName(subject, text string) (string, bool) {
	for _, bug := range f.bugs {
		if testname.Match(bug.pattern, subject) || bug.pattern.MatchString(text) {
			return bug.name, true
		}
	}
	return "", false
}

// Title quotes the failure's subject and cause in one line of at most 120
// characters, without ids, times and folders. With no Subject it names the
// cause alone, and where a [BugRule] matches it is that rule's name.
func (f *Fingerprinter) Title(failure Failure) string {
	subject, text := f.identity(failure)
	if name, ok := f.bugName(subject, text); ok {
		return name
	}
	// An operator's Message has a reason in one printing and none in the next.
	lines, frames, _ := strings.Cut(text, "\n"+cause.FramePrefix)
	message, detail, _ := strings.Cut(lines, "\n")
	detail, _, _ = strings.Cut(detail, "\n")
	frame, _, _ := strings.Cut(frames, "\n")
	if failure.Kind == KindEvent {
		subject, detail = title.Component(subject), ""
	} else if failure.Message != "" {
		_, message = f.identity(Failure{Message: failure.Message})
	}
	isStep := failure.Kind == KindError || failure.Kind == KindBuild
	quoted := title.Of(title.Failure{
		Subject: subject, Message: message, Detail: detail, IsStep: isStep, Frame: frame, Volatile: f.volatile,
	})
	return cmp.Or(quoted, "Unexplained failure")
}
