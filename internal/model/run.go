package model

import (
	"time"
)

// A Result is how a run ended.
type Result string

// The results of a run. An aborted run counts neither for nor against a bug.
const (
	Passed  Result = "success"
	Failed  Result = "failure"
	Aborted Result = "aborted"
)

// A Run is one attempt of one CI job.
type Run struct {
	// ID is the run's URL where it has one, so that two sources agree on it.
	ID     string `json:"id"`
	Source string `json:"source"`
	// Name is a short label for people, such as a build number or a path.
	Name   string `json:"name"`
	Job    string `json:"job,omitempty"`
	Result Result `json:"result"`
	// Started is the run's time for every window and comparison. It is never zero.
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	// Branch is the branch tested; for a pull request, the one that it targets.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Change is the pull request's number, empty on a branch's own runs.
	Change string `json:"change,omitempty"`
	// Repo is the web address of the repository tested, if known.
	Repo string `json:"repo,omitempty"`
	URL  string `json:"url,omitempty"`
	// MatchOnly is set for a run that a search found. Such runs have no
	// denominator: they give counts, no rates, and close nothing.
	MatchOnly bool `json:"match_only,omitempty"`
	// LogsRead is unset for a passing run that was not sampled, and for a run
	// whose logs are gone.
	LogsRead bool `json:"logs_read"`
}

// PathID is the ID of a run that has no URL.
func PathID(source, path string) string { return source + ":" + path }
