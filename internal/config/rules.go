package config

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/dejabug/dejabug/fingerprint"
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
	r := c.judgement.Rules
	out := fingerprint.Rules{Redact: r.Redact, Ignore: r.Ignore, Mask: r.Mask, KeepApart: r.KeepApart}
	for _, b := range r.Bugs {
		out.Bugs = append(out.Bugs, fingerprint.BugRule(b))
	}
	return out
}

func (r *rules) check() []problem {
	var problems []problem
	each := func(key string, patterns []string) {
		for i, pattern := range patterns {
			problems = append(problems, checkRulePattern(index(key, i), pattern)...)
		}
	}
	each("redact", r.Redact)
	each("ignore", r.Ignore)
	each("mask", r.Mask)
	each("keep_apart", r.KeepApart)
	for i, b := range r.Bugs {
		if b.Name == "" {
			problems = append(problems, problem{index("bugs", i) + ".name", "is missing; it is the bug's title"})
		}
		problems = append(problems, checkRulePattern(index("bugs", i)+".pattern", b.Pattern)...)
	}
	return problems
}

func checkRulePattern(key, pattern string) []problem {
	if pattern == "" {
		return []problem{{key, "needs a regular expression"}}
	}
	if re, err := regexp.Compile(pattern); err == nil && re.MatchString("") {
		return []problem{{key, `matches empty text, and so everything; look for a stray "|", or a "*" that should be "+"`}}
	}
	return checkRegexp(key, pattern)
}

// checkRegexp does not quote the pattern, since one for redaction may spell out a secret.
func checkRegexp(key, pattern string) []problem {
	_, err := regexp.Compile(pattern)
	if err == nil {
		return nil
	}
	cause := syntax.ErrInternalError
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		cause = bad.Code
	}
	return []problem{{key, fmt.Sprintf(`is not a regular expression in Go's syntax (%s); put \ before a literal ( [ * + or ?`, cause)}}
}
