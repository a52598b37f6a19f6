package model

import "github.com/dejabug/dejabug/fingerprint"

// bugIDLength leaves 48 bits: enough that a million bugs are unlikely to clash.
const bugIDLength = 12

// BugID returns the id of a bug whose anchor is the given signature.
func BugID(signature string) string {
	return signature[:min(len(signature), bugIDLength)]
}

// A Bug is a bug whose id and signatures were fixed by filing it or by a
// decision. All other bugs are derived anew in each plan.
type Bug struct {
	Member
	// Example is a failure with the anchor signature. It lets new signatures
	// join the bug after its runs are gone, or the algorithm has changed.
	Example fingerprint.Failure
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
