package model

import "github.com/dejabug/dejabug/fingerprint"

// An Occurrence is a failure at its place in a run.
type Occurrence struct {
	fingerprint.Failure
	// File is the log or report: a path that opens from the working folder, or a name within the run.
	File string `json:"file"`
	// Rank is the failure's place in its run, from 1.
	Rank int `json:"rank"`
}

// An Outcome is a run with what was found in it. For a passing run that is its
// flaky tests and the errors that it printed on the way.
type Outcome struct {
	Run      Run
	Failures []Occurrence
}

// A Reading is what one entry of a source held. That is one run, except for saved
// search results.
type Reading struct {
	Source string
	// Entry names the file, folder or remote run within its source.
	Entry string
	// Stamp changes whenever the entry must be read again.
	Stamp    string
	Outcomes []Outcome
	// Warnings name each file that was empty, binary, unreadable or cut off.
	Warnings []string
}

// A Hit is a failure at its place in a run, without its text.
type Hit struct {
	Signature string
	Kind      fingerprint.Kind
	Subject   string
	File      string
	Line      int
	Rank      int
	Flaky     bool
	// Text is the key under which the failure's text is stored.
	Text int64
}

// A RunHits is a run with its hits.
type RunHits struct {
	Run  Run
	Hits []Hit
}

// A Known is a signature with one failure that has it. The failure has no excerpt.
type Known struct {
	Signature fingerprint.Signature
	Example   fingerprint.Failure
}

// Facts are what the sources told us.
type Facts struct {
	Runs       []RunHits
	Signatures map[string]Known
}
