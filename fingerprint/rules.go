package fingerprint

import "slices"

// Rules hold what only a user knows. Every pattern is a regular expression in
// Go's syntax. The zero value is right for most projects.
type Rules struct {
	// Redact matches secrets beyond the built-in formats.
	Redact []string
	// Secrets are literal values to redact. They do not count towards the version.
	Secrets []string
	// Ignore matches the subject or cause of what is no failure.
	Ignore []string
	// Mask matches text that varies from run to run.
	Mask []string
	// KeepApart matches text that is never masked, and tells bugs apart where it differs.
	KeepApart []string
	// Bugs assign failures to a bug; the first that matches wins.
	Bugs []BugRule
}

// A BugRule says that all failures that it matches are one bug.
type BugRule struct {
	// Name is the bug's title.
	Name string
	// Pattern matches the subject or cause.
	Pattern string
}

// identity lists what in the rules can move a signature. Only the order of
// Bugs has a meaning, so sorting a config's other lists keeps the version.
func (r Rules) identity() []string {
	var parts []string
	for _, list := range [][]string{r.Redact, r.Ignore, r.Mask, r.KeepApart} {
		parts = append(parts, slices.Compact(slices.Sorted(slices.Values(list)))...)
		parts = append(parts, "") // no pattern is empty, so this ends the list
	}
	for _, bug := range r.Bugs {
		parts = append(parts, bug.Name, bug.Pattern)
	}
	return parts
}
