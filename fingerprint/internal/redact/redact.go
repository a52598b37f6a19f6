// Package redact removes secrets from log text.
package redact

import (
	"regexp"
	"strings"
)

// A Redactor removes secrets.
type Redactor struct {
	patterns []*regexp.Regexp
	secrets  []string
}

// New returns a Redactor for the given patterns and literal values.
func New(patterns []*regexp.Regexp, secrets []string) *Redactor { return &Redactor{patterns, secrets} }

// String returns text without its secrets.
func (r *Redactor) String(text string) string {
	for _, s := range r.secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, "[redacted]")
		}
	}
	for _, re := range r.patterns {
		text = re.ReplaceAllLiteralString(text, "[redacted]")
	}
	return text
}
