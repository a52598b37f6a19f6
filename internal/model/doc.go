// Package model holds the plain types that dejabug's packages pass to each other.
//
// A run is one attempt of one CI job. A failure is one thing that went wrong
// in it, and a signature is a failure with everything volatile masked. A bug is
// one or more signatures with one cause, and an issue is its entry in a
// tracker. An action is a planned write to a tracker. A decision is what a
// person told us.
//
// Most types are part of the public API or are stored as JSON, so their names and tags must not change.
package model
