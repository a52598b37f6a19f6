package model

import (
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
)

// Algorithm returns the part of a fingerprinter's version that the rules do not change.
func Algorithm(version string) string {
	algorithm, _, _ := strings.Cut(version, "-")
	return algorithm
}

// OutdatedStamp is put before the stamp of an entry that an earlier algorithm read.
const OutdatedStamp = "outdated:"

// A CarryStage says how far a bug that an earlier algorithm pinned has been carried over. It is empty for all other bugs.
type CarryStage string

// The stages before a bug has the current algorithm's signatures.
const (
	CarryPending   CarryStage = "pending"   // its runs are being read again, and nothing is written meanwhile
	CarryUnmatched CarryStage = "unmatched" // none of its runs could be read again, so it is looked for by its text
)

// A Carry is what an upgrade has recorded of a bug.
type Carry struct {
	Stage CarryStage `json:"stage,omitempty"`
	// Known holds the hashes of its runs that the earlier version had judged. They are no news, and reopen nothing.
	Known []string `json:"known,omitempty"`
}

// An Upgrade is a change of the algorithm whose bugs are not carried over yet. The zero value stands for none.
type Upgrade struct {
	// Began is by the real clock.
	Began time.Time `json:"began,omitzero"`
	// Judged is the policy's clock when the earlier version could last write. It is zero if its database is lost.
	Judged time.Time `json:"judged,omitzero"`
}

// Former holds what the earlier algorithm found, under its own signatures.
type Former struct {
	// Hits is by run ID.
	Hits map[string][]Hit
	// Texts holds one failure for each signature, signed again.
	Texts map[string]fingerprint.Failure
}
