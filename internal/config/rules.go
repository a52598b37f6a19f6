package config

import (
	"errors"
	"regexp"
	"regexp/syntax"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/setting"
)

type rules struct {
	// Redact matches secrets beyond the built-in formats.
	Redact []string `yaml:"redact"`
	// Ignore matches the subject or cause of what is no failure.
	Ignore []string `yaml:"ignore"`
	// Mask matches text that varies from run to run.
	Mask []string `yaml:"mask"`
	// KeepApart matches text that is never masked, and tells bugs apart where it differs.
	KeepApart []string `yaml:"keep_apart"`
	// Bugs assign failures to a bug. The first that matches wins.
	Bugs []bugRule `yaml:"bugs"`
}

type bugRule struct {
	// Name is the bug's title.
	Name string `yaml:"name"`
	// Pattern matches the subject or cause.
	Pattern string `yaml:"pattern"`
}

// Rules returns the rules for fingerprints. The values of [Config.Secrets] are not among them.
func (c *Config) Rules() fingerprint.Rules {
	r := c.Triage.Rules
	out := fingerprint.Rules{Redact: r.Redact, Ignore: r.Ignore, Mask: r.Mask, KeepApart: r.KeepApart}
	for _, b := range r.Bugs {
		out.Bugs = append(out.Bugs, fingerprint.BugRule(b))
	}
	return out
}

func (r *rules) check(check setting.Checker) {
	each := func(key string, patterns []string) {
		for i, pattern := range patterns {
			checkRulePattern(check, setting.Index(key, i), pattern)
		}
	}
	each("redact", r.Redact)
	each("ignore", r.Ignore)
	each("mask", r.Mask)
	each("keep_apart", r.KeepApart)
	for i, b := range r.Bugs {
		rule := check.In(setting.Index("bugs", i))
		rule.Require("name", b.Name != "", "DNS is down")
		checkRulePattern(rule, "pattern", b.Pattern)
	}
}

func checkRulePattern(check setting.Checker, key, pattern string) {
	if pattern == "" {
		check.Errorf(key, "needs a regular expression")
	} else if re := checkRegexp(check, key, pattern); re != nil && re.MatchString("") {
		check.Errorf(key, `matches empty text, and so everything; look for a stray "|", or a "*" that should be "+"`)
	}
}

// checkRegexp does not quote the pattern, since one for redaction may spell out a secret.
func checkRegexp(check setting.Checker, key, pattern string) *regexp.Regexp {
	re, err := regexp.Compile(pattern)
	if err != nil {
		cause := syntax.ErrInternalError
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			cause = bad.Code
		}
		check.Errorf(key, `is not a regular expression in Go's syntax (%s); put \ before a literal ( [ * + or ?`, cause)
	}
	return re
}
