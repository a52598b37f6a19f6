package model

import "time"

// A Marker is embedded in an issue's body and says which bug the issue is for. With
// the receipts of the comments, it is enough to rebuild a lost database. The
// tracker adds the format version and the instance.
type Marker struct {
	Member
	// Follows is the ID of the closed issue that this one succeeds.
	Follows string `json:"follows,omitempty"`
	// Reported covers the runs that were announced when the body was written.
	Reported Progress `json:"reported,omitzero"`
	// Shown is a digest, in hexadecimal, of the runs that the figures cover.
	Shown string `json:"shown,omitempty"`
	// Merged and Apart hold the bugs that a person merged with this one, and split from it.
	Merged []Member `json:"merged,omitempty"`
	Apart  []Member `json:"apart,omitempty"`
	// Muted is set for a muted bug, and MutedUntil if the mute ends.
	Muted      bool      `json:"muted,omitempty"`
	MutedUntil time.Time `json:"muted_until,omitzero"`
}

// A Receipt is the marker in one of the bot's comments.
type Receipt struct {
	// Key is unique to what the comment says. It holds only a-z, 0-9 and "-".
	Key string `json:"key"`
	Bug string `json:"bug,omitempty"`
	// At is the policy's clock when the comment was planned.
	At time.Time `json:"at"`
	// Reported covers the runs announced up to and including this comment.
	Reported Progress `json:"reported,omitzero"`
}

// Progress is a set of runs, small enough for a marker: the newest by
// name, and all that are older than those.
type Progress struct {
	// Runs holds a short hash of each of the newest runs: five of a-z and 0-9.
	Runs []string `json:"runs,omitempty"`
	// Floor is zero while Runs is complete. Runs that started before it count as covered.
	Floor time.Time `json:"floor,omitzero"`
}
