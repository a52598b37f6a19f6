package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/dejabug/dejabug/fingerprint/internal/clip"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/fingerprint/internal/redact"
)

// algorithm is raised whenever a change to this package can move a signature.
const algorithm = 2

// A Fingerprinter finds failures and signs them. It never changes once made,
// and is safe for concurrent use.
type Fingerprinter struct {
	version   string
	redactor  *redact.Redactor
	ignore    []*regexp.Regexp
	mask      []*regexp.Regexp
	keepApart []*regexp.Regexp
	bugs      []bugRule
}

type bugRule struct {
	name    string
	pattern *regexp.Regexp
}

// New returns a Fingerprinter that follows the rules. A pattern that does not
// compile, or that matches the empty string and so every failure, is an error.
func New(rules Rules) (*Fingerprinter, error) {
	var problems []error
	compileAll := func(list string, patterns []string) []*regexp.Regexp {
		var compiled []*regexp.Regexp
		for _, pattern := range patterns {
			re, err := regexp.Compile(pattern)
			if err == nil && re.MatchString("") {
				err = errors.New("it matches the empty string; make it require at least one character")
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s pattern %q: %w", list, pattern, err))
				continue
			}
			compiled = append(compiled, re)
		}
		return compiled
	}
	f := &Fingerprinter{
		version:   strconv.Itoa(algorithm) + "-" + digest(rules.identity()...)[:8],
		redactor:  redact.New(compileAll("redact", rules.Redact), rules.Secrets),
		ignore:    compileAll("ignore", rules.Ignore),
		mask:      compileAll("mask", rules.Mask),
		keepApart: compileAll("keep-apart", rules.KeepApart),
	}
	for _, bug := range rules.Bugs {
		name := clip.Spaces(bug.Name)
		if name == "" {
			problems = append(problems, fmt.Errorf("bug pattern %q: it needs a name, which becomes the bug's title", bug.Pattern))
		}
		for _, re := range compileAll("bug", []string{bug.Pattern}) {
			f.bugs = append(f.bugs, bugRule{name, re})
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return f, nil
}

// Version names the algorithm and the rules. Signatures compare only within
// one version: after a change, sign the stored failures again.
func (f *Fingerprinter) Version() string { return f.version }

// Redact replaces each secret in text with "[redacted]". It keeps the number
// of lines, and text that was redacted before comes back unchanged.
func (f *Fingerprinter) Redact(text string) string { return f.redactor.String(text) }

// A Span is a part of a text that varies from run to run.
type Span struct {
	// Start and End are byte offsets; End is just past the part.
	Start int `json:"start"`
	End   int `json:"end"`
	// As is what stands for the part in a signature, such as "<ip>".
	As string `json:"as"`
}

// Volatile returns the parts of text that masking replaces, in order and
// without overlap.
func (f *Fingerprinter) Volatile(text string) []Span {
	var spans []Span
	for _, s := range f.volatile(text) {
		spans = append(spans, Span(s))
	}
	return spans
}

func (f *Fingerprinter) volatile(text string) []mask.Span {
	return mask.FindWith(text, f.mask, f.keepApart)
}

func (f *Fingerprinter) masked(text string) string {
	if len(f.mask)+len(f.keepApart) == 0 {
		return mask.String(text) // Picking the cause has left it in the cache.
	}
	return mask.Apply(text, f.volatile(text))
}

// digest returns 16 hexadecimal digits that depend on each part and on where it ends.
func digest(parts ...string) string {
	buf := make([]byte, 0, 2<<10) // holds a signature, and stays on the stack
	for _, part := range parts {
		buf = strconv.AppendInt(buf, int64(len(part)), 10)
		buf = append(append(buf, ':'), part...)
	}
	sum := sha256.Sum256(buf)
	return hex.EncodeToString(sum[:8])
}
