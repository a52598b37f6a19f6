package model

import "github.com/dejabug/dejabug/fingerprint"

// bugIDLength leaves 48 bits: enough that a million bugs are unlikely to clash.
const bugIDLength = 12

// BugID returns the id of a bug whose anchor is the given signature.
func BugID(signature string) string {
	return signature[:min(len(signature), bugIDLength)]
}

// A Bug is a bug whose id and signatures were pinned by filing it or by a
// decision. All other bugs are derived again in each plan.
type Bug struct {
	Member
	// Example is a failure with the anchor signature. It lets new signatures
	// join the bug after its runs are gone, or the algorithm has changed.
	Example fingerprint.Failure
	Carry   Carry
}

// A Member is a bug with the signatures pinned to it, its anchor first.
type Member struct {
	Bug        string   `json:"bug"`
	Signatures []string `json:"signatures"`
}
