package model

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
)

// A Result is how a run ended.
type Result string

// The results of a run. An aborted run counts neither for nor against a bug.
const (
	Passed  Result = "success"
	Failed  Result = "failure"
	Aborted Result = "aborted"
)

// A BranchRole says whose a run without a pull request is. It is empty where the source cannot tell.
type BranchRole string

// The roles of a run's branch.
const (
	SharedBranch BranchRole = "shared"    // the default branch, a protected one, or a tag
	TopicBranch  BranchRole = "topic"     // any other branch
	ScheduledRun BranchRole = "scheduled" // a schedule started the run, on whatever branch
)

// A Run is one attempt of one CI job.
type Run struct {
	// ID is the run's URL where it has one, so that two sources agree on it. A run in a folder keeps the ID that it was first given.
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
	Change string     `json:"change,omitempty"`
	Role   BranchRole `json:"role,omitempty"`
	// Repo is the web address of the repository tested, if known.
	Repo   string `json:"repo,omitempty"`
	URL    string `json:"url,omitempty"`
	Labels Labels `json:"labels,omitempty"`
	// MatchOnly is set for a run that a search found. Such runs have no
	// denominator: they give counts, no rates, and close nothing.
	MatchOnly bool `json:"match_only,omitempty"`
	// LogsRead is unset for a passing run that was not sampled, and for a run
	// whose logs are gone.
	LogsRead bool `json:"logs_read"`
	// TimedOut is set for a failed run that its CI system stopped at the job's time limit.
	TimedOut bool `json:"timed_out,omitempty"`
	// Excused is set for a failed run that the gate let pass. Its failures count as any others.
	Excused bool `json:"excused,omitempty"`
	// Log names a failed run's main log, as [Occurrence.File] would.
	Log string `json:"log,omitempty"`
	// Seen is when the run was first stored, which no CI system's clock can move. It is zero if the policy's clock was not the real one.
	Seen time.Time `json:"-"`
	// Outdated is set for a run whose logs only an earlier version of the algorithm has read.
	Outdated bool `json:"-"`
}

// PathID is the ID of a run that has no URL.
func PathID(source, path string) string { return source + ":" + path }

// JobID is the ID of a run whose URL another job's run has already.
func JobID(url, job string) string { return url + " " + job }

var mergeQueueBranch = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-(\d+)-`)

// ParseMergeQueue returns the target branch and the pull request, if branch is one on which GitHub's merge queue tests that.
func ParseMergeQueue(branch string) (target, change string, ok bool) {
	m := mergeQueueBranch.FindStringSubmatch(branch)
	if m == nil {
		return "", "", false
	}
	return m[1], m[2], true
}

var packings = strings.Fields(".gz .zst .zstd .bz2 .xz .lz4 .tar .tgz .tzst .tbz .tbz2 .txz .zip .7z")

// UnpackedName returns a path without the extensions that packing adds.
func UnpackedName(name string) string {
	for slices.Contains(packings, strings.ToLower(path.Ext(name))) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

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
	// Content stands for the texts, metadata and time of the files of a run in a folder. It is empty for other runs.
	Content string
}

// A Stored is a run on record, with what it is recognised by when its files move.
type Stored struct {
	Run Run
	// Entry is empty once another run has taken its place. Content is empty in what the first release stored.
	Entry, Content string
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
	// Moved holds the IDs of those outcomes that have come here from another entry.
	Moved []string
	// Displaced holds the IDs of runs that the entry no longer holds, but that stay on record.
	Displaced []string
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
	// EndLine is 0 in what the first release stored.
	EndLine int
	Rank    int
	Flaky   bool
	Guess   bool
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
