// Package gate judges whether a red run failed only by quarantined causes. It reads no clock, disk or network.
//
// A client makes a [Run] of what it read, and [Judge] holds that against the known bugs. A wrong excuse lets a real
// break through, so a run is excused only when everything in it is accounted for. docs/gate.md gives the rules.
package gate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
)

// The limits of a [Run]. One that had more is not excused.
const (
	MaxFailures = 500
	// MaxBytes bounds its JSON.
	MaxBytes = 4 << 20

	maxAsides = 200
	maxText   = 300 // characters of a file's name, or of a reason's detail
)

// A Run is what a client found in one run's logs and reports. It holds no raw log.
type Run struct {
	// Algorithm is the version of the algorithm that read the files.
	Algorithm string `json:"algorithm"`
	// Passed is set if the command succeeded or, where there was none, the files say that the run passed.
	Passed bool `json:"passed"`
	// Failures holds the likeliest cause first.
	Failures []Failure `json:"failures"`
	// Asides holds the other messages in the files, each of which must be explained too.
	Asides []Aside `json:"asides,omitempty"`
	// Counted is set if a runner's totals, or a report, say how many tests failed.
	Counted bool `json:"counted"`
	// Reasons keep the run red whatever its failures turn out to be.
	Reasons []Reason `json:"reasons"`

	byCommand bool
}

// A Failure is a failure, without its excerpt, and the [fingerprint.Log.Name] of its file.
type Failure struct {
	fingerprint.Failure
	File string `json:"file,omitempty"`
}

func (f Failure) isTest() bool {
	return f.Kind == fingerprint.KindTest || f.Kind == fingerprint.KindCrash
}

// An Aside is a [fingerprint.Aside] and its file.
type Aside struct {
	Failure
	Role string `json:"role"`
}

// A Command is how the command that printed a run's log ended.
type Command struct {
	// Args is its command line, which may show that it stops at the first failure. It is not kept.
	Args []string
	// Status is its exit status.
	Status int
	// Signal names a signal that ended it, or that was passed on to it.
	Signal string
}

// NewRun sums up the files that f has read, each with its Name set. command is nil where only the files are known.
func NewRun(f *fingerprint.Fingerprinter, logs []fingerprint.Log, command *Command) Run {
	run := Run{Algorithm: model.Algorithm(f.Version()), Failures: []Failure{}, Reasons: []Reason{}, byCommand: command != nil}
	if run.Passed = filesPassed(logs); command != nil {
		run.Passed = command.Status == 0 && command.Signal == ""
	}
	var args []string
	if command != nil {
		args = command.Args
	}
	account := f.Account(logs, args)
	size := 0
	fits := func(v any) bool {
		text, _ := json.Marshal(v) // Strings and numbers give no error.
		size += len(text) + 1
		return size <= MaxBytes*15/16
	}
	for _, placed := range account.Failures {
		failure := Failure{placed.Failure, short(f, logs[placed.Log].Name)}
		if failure.Excerpt = ""; len(run.Failures) == MaxFailures || !fits(failure) {
			run.add(newReason(TooMany, ""))
			break
		}
		run.Failures = append(run.Failures, failure)
	}
	if run.Passed {
		return run
	}
	for _, a := range account.Asides {
		aside := Aside{Failure{a.Failure, short(f, logs[a.Log].Name)}, a.Role}
		if !fits(aside) {
			run.add(newReason(TooMany, ""))
			break
		}
		run.Asides = append(run.Asides, aside)
	}
	if command != nil && command.Signal != "" {
		run.add(newReason(Killed, short(f, command.Signal)))
	} else if command != nil && len(run.Failures) > 0 && !slices.Contains(account.Statuses, command.Status) {
		run.add(newReason(ExitStatus, strconv.Itoa(command.Status)))
	}
	for _, gap := range account.Gaps {
		// A command that has ended has printed all that it was going to.
		if gap.Kind == "unclosed" && command != nil || gap.Kind == "uncounted" && !slices.ContainsFunc(run.Failures, Failure.isTest) {
			continue
		}
		detail := gap.Text
		if gap.Line > 0 {
			detail += fmt.Sprintf(" (%s)", placeOf(short(f, logs[gap.Log].Name), gap.Line))
		}
		run.add(newReason(gapCodes[gap.Kind], detail))
	}
	run.Counted = !slices.ContainsFunc(account.Gaps, func(g fingerprint.Gap) bool { return g.Kind == "uncounted" })
	return run
}

// gapCodes is by the kind of a [fingerprint.Gap].
var gapCodes = map[string]Code{
	"unlisted": TooMany, "cut": Incomplete, "unclosed": Incomplete, "stopped": StoppedEarly,
	"killed": Killed, "other": OtherError, "uncounted": UnknownRunner,
}

func placeOf(file string, line int) string {
	return strings.TrimPrefix(fmt.Sprintf("%s, line %d", file, line), ", ")
}

// Unreadable notes a file of the run that could not be read, or a pattern that no file matched.
// Only a run whose command succeeded still passes.
func (r *Run) Unreadable(f *fingerprint.Fingerprinter, name string, err error) {
	r.Passed = r.Passed && r.byCommand
	r.add(newReason(Incomplete, short(f, name+": "+err.Error())))
}

func (r *Run) add(reason Reason) { r.Reasons = withReason(r.Reasons, reason) }

// filesPassed reports whether the files say that the run passed.
// Reports decide only if there is no log, since a later step may have failed.
func filesPassed(logs []fingerprint.Log) bool {
	for _, log := range logs {
		if !log.Passed {
			return false
		}
	}
	return len(logs) > 0
}

func short(f *fingerprint.Fingerprinter, text string) string {
	return humanize.Truncate(f.Redact(text), maxText)
}
