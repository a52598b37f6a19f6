// Package bugstate names the states that a bug can be in. docs/policy.md defines them for users.
package bugstate

// A State says where a bug stands.
type State string

// The states of a bug.
const (
	Filed   State = "filed"   // it has an open issue
	Due     State = "due"     // the next cycle files it
	Waiting State = "waiting" // it waits for approval
	Held    State = "held"    // a cap or the tracker holds it back
	Below   State = "below"   // it is below the threshold
	Folded  State = "folded"  // it shares another bug's issue
	Noise   State = "noise"   // passing runs print it too
	Quiet   State = "quiet"   // it has stopped, and was never filed
	Muted   State = "muted"   // a person muted it
	Closed  State = "closed"  // its issue is closed
	Gone    State = "gone"    // its issue was deleted, and a person must say what to do
)

// All lists the states, those needing attention first.
var All = []State{Waiting, Gone, Held, Due, Filed, Below, Folded, Muted, Noise, Closed, Quiet}
