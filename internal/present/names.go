package present

import (
	"cmp"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
)

var kindNames = map[fingerprint.Kind]string{
	fingerprint.KindTest:  "Test failure",
	fingerprint.KindCrash: "Crash",
	fingerprint.KindBuild: "Build failure",
	fingerprint.KindEvent: "Cluster event",
}

// Kind names a kind of failure.
func Kind(kind fingerprint.Kind) string { return cmp.Or(kindNames[kind], "Error") }

var stateNames = map[bugstate.State]string{
	bugstate.Due:     "Filing next",
	bugstate.Waiting: "Needs approval",
	bugstate.Held:    "Held back",
	bugstate.Below:   "Below threshold",
	bugstate.Gone:    "Issue deleted",
}

// State returns a state's label. Where people type or filter by a state, they see its own value instead.
func State(s bugstate.State) string { return cmp.Or(stateNames[s], humanize.Capitalize(string(s))) }

var actionVerbs = map[model.ActionType]struct{ plain, past string }{
	model.Create:     {"file", "filed"},
	model.AddComment: {"comment", "commented"},
	model.Update:     {"update", "updated"},
	model.Reopen:     {"reopen", "reopened"},
	model.Close:      {"close", "closed"},
}

// Did returns the verb for a write that was made, such as "filed".
func Did(t model.ActionType) string { return actionVerbs[t].past }

// WouldDo returns the verb for a write of a dry run, such as "would file".
func WouldDo(t model.ActionType) string { return "would " + actionVerbs[t].plain }
