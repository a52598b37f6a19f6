package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// A runner is the CI system that wrote a log, as far as that changes how it is read.
type runner int

const (
	noRunner runner = iota
	travis
	actions // and Azure Pipelines, whose runner it descends from
	gitLab
	jenkins
	taskcluster
)

var runnerCues = []string{
	"##[group", "##[section", "##[error", "_time:start:", "section_start:", "[Pipeline]", "exited", "exit code", "exit status",
	"Finished: ", "Job succeeded", "Job failed", "marked build", "Build success", "job state", "Running step", "succeeded after",
	"failed after", "orphan process", "Post job", "Started by", "has been received", "exceeded", "timed out", "no output",
	"shutdown signal", "lost communication", "entrypoint", "been stopped", "Task Finished", "ful task run", "taskcluster:e",
}

// failedSteps are the lines with which runners close a step that failed. They say nothing of the cause.
var failedSteps = []string{
	`The command "%s" exited with %d.`, `The command "%s" failed and exited with %d during %s`, // Travis
	"Process completed with exit code %d.", "The operation was canceled.", "The process '%s' failed with exit code %d", // GitHub
	"%w exited with code '%d'.", "Script failed with exit code: %d", // Azure
	"Build step '%s' marked build as failure", "ERROR: script returned exit code %d", // Jenkins
	"🚨 Error: The command exited with status %d", "🚨 Error: The command was interrupted%s", // Buildkite
	"Exited with code exit status %d", "Exited with code %d", // CircleCI
	"Command exited with code %d",                                 // AppVeyor
	"Process exited with code %d (Step: %s",                       // TeamCity
	`{"component":"entrypoint","error":"wrapped process failed%s`, // Prow
}

// failedRuns and passedRuns are runners' final verdicts.
var (
	failedRuns = []string{
		"Done. Your build exited with %d.", "Your build has been stopped.", "Finished: FAILURE", "Finished: UNSTABLE", "Finished: ABORTED",
		"ERROR: Job failed: exit %w %d", "ERROR: Job failed: command terminated with exit code %d",
		"INFO[%s] Reporting job state 'failed'%s", "Unsuccessful task run with exit code: %d%s", "[taskcluster:error] exit status %d",
	}
	passedRuns = []string{
		"Done. Your build exited with 0.", "Finished: SUCCESS", "Job succeeded", "Build success",
		"INFO[%s] Reporting job state 'succeeded'%s", "Successful task run with exit code: 0%s",
	}
)

// runnerStops are the lines with which runners say why they themselves ended a run.
var runnerStops = []string{
	"No output has been received in the last %s", "The job exceeded the maximum %s", "The log length has exceeded the limit%s",
	"The job running on runner %s has exceeded the maximum execution time%s", "The job has exceeded the maximum execution time%s",
	"The job running on agent %s ran longer than the maximum time%s", "The action %s has timed out%s", "The action has timed out.",
	"The runner has received a shutdown signal%s", "The %s lost communication with the server%s",
	"ERROR: Job failed%s", "Build timed out (after %s", "Timeout has been exceeded", "Too long with no output%s",
	"[taskcluster:error] Task aborted - %s", "[taskcluster:error] Task timeout after %s",
	`{"component":"entrypoint",%s"msg":"Process did not finish before %s`,
}

// timeLimits are the runnerStops that say that the job ran out of time.
var timeLimits = []string{
	"[taskcluster:error] Task aborted - max run time exceeded", "[taskcluster:error] Task timeout after %s",
	"The job %sexceeded the maximum execution time%s", "The job exceeded the maximum time limit%s",
	"The job running on agent %s ran longer than the maximum time%s", "ERROR: Job failed%s execution took longer than %s",
	"Build timed out (after %s", "Timeout has been exceeded", `{"component":"entrypoint",%s"msg":"Process did not finish before %s`,
}

// runnerLines are those that readRunner looks at more closely.
var runnerLines = form.NewSet(slices.Concat(failedSteps, failedRuns, passedRuns, runnerStops, []string{
	`%s" exited with %d.`, `%s" failed%s`, "INFO[%s", "ERRO[%s", "Post job cleanup.", "Cleaning up orphan processes", "Started by %s",
	"=== Task Finished ===",
}))

// containerEnds are the lines with which BuildKit and Compose close the output of a container that failed.
var containerEnds = []string{"#%d ERROR: process %s", "#%d ERROR: executor failed %s", "%w-%d exited with code %d"}

var stepEnds = form.NewSet(slices.Concat([]string{`The command "%s`}, failedSteps, failedRuns, passedRuns, runnerStops, containerEnds))

// IsStepEnd reports whether line is the runner's, and ends whatever a tool was printing.
func IsStepEnd(line string) bool { return line != "" && line[0] > ' ' && stepEnds.Match(line) }

// readRunner follows the runner's steps and verdict, and reports whether line n was the runner's own.
func (s *scan) readRunner(n int) bool {
	raw := s.lines.win.Raw(n)
	switch {
	case bytes.Contains(raw, []byte("travis_time:start:")):
		return s.readTravisStart(n)
	case bytes.Contains(raw, []byte("section_start:")):
		return s.readGitLabSection(n, string(raw))
	case bytes.Contains(raw, []byte("[Pipeline] ")):
		s.runner = jenkins
		return true
	case bytes.Contains(raw, []byte("##[")) && s.readActionsMark(n, s.lines.marked(n)):
		return true
	}
	n = s.lines.firstPart(n)
	switch line := s.lines.Line(n); {
	case !runnerLines.Match(line):
		return false
	case form.Match(line, passedRuns...):
		s.passStep(n)
		s.verdict = passed
	case form.Match(line, failedRuns...):
		s.failRun(n)
	case form.Match(line, runnerStops...):
		s.timedOut = s.timedOut || form.Match(line, timeLimits...)
		s.stop(n)
	case form.Match(line, `%s" exited with 0.`, "INFO[%s] Step %w succeeded after %s"):
		s.passStep(n)
	case form.Match(line, "The process '%s") && !s.lines.IsAnnotated(n): // an attempt that is repeated
	case line == "=== Task Finished ===": // Taskcluster
		s.runner = taskcluster
		s.suspectStep(n)
	case form.Match(line, failedSteps...):
		s.failStep(n, n)
	case form.Match(line, `%s" exited with %d.`, `%s" failed and exited with %d during %s`):
		return s.readTravisEnd(n)
	case form.Match(line, `%sThe command "%s" failed%s`): // travis_retry, between attempts
	case form.Match(line, "INFO[%s] Running step %w."):
		s.beginStep(n+1, "")
	case form.Match(line, "%w[%s] Step %w failed after %s"):
		f, _ := form.Parse(line, "%w[%s] Step %w failed after %s")
		s.name = f[2]
		s.failStep(n, n)
	case line == "Post job cleanup." && s.runner == actions:
		s.endActionsStep(n)
	case line == "Cleaning up orphan processes" && s.runner == actions:
		s.endActionsJob(n)
	case n == 1 && form.Match(line, "Started by %s"):
		s.runner = jenkins
	default:
		return false
	}
	return true
}

func (s *scan) readTravisStart(n int) bool {
	s.runner = travis
	// Scripts time their own parts with the same mark, but only Travis echoes a command.
	if command, ok := strings.CutPrefix(s.lines.Line(n), "$ "); ok {
		s.beginStep(n+1, command)
		return true
	}
	return false
}

// readTravisEnd closes a failed command of several lines, which Travis echoes before its output and again after.
func (s *scan) readTravisEnd(n int) bool {
	// Output that did not end its last line may stand before it.
	first := s.lines.Back(n+1, MaxBlock, `%sThe command "%s`)
	if first == 0 {
		return false
	}
	s.lines.start = min(s.lines.start+n-first, first)
	s.failStep(first, n)
	return true
}

func (s *scan) readGitLabSection(n int, raw string) bool {
	s.runner = gitLab
	// The runner gives its verdict only after cleaning up, so the end of the work is noted here.
	for _, cleanup := range []string{":after_script", ":upload_artifacts_on_", ":archive_cache", ":cleanup_file_variables"} {
		if strings.Contains(raw, cleanup) {
			s.suspectStep(n)
		}
	}
	if strings.Contains(raw, ":step_script") || strings.Contains(raw, ":build_script") {
		s.beginStep(n+1, "")
	}
	return true
}

func (s *scan) readActionsMark(n int, line string) bool {
	f, ok := form.Parse(line, "##[%w]%s")
	if !ok {
		return false
	}
	switch mark, text := f[0], f[1]; {
	case mark == "group" && strings.HasPrefix(text, "Run "):
		s.runner = actions
		s.endActionsStep(n)
		s.beginStep(s.afterEcho(n, "##[endgroup]"), strings.TrimPrefix(text, "Run "))
		s.script = s.lines.Ahead(n, s.lines.start-n, "shell: %s") != 0
	case mark == "section" && strings.HasPrefix(text, "Starting: "):
		s.runner = actions
		s.endActionsStep(n)
		s.beginStep(s.afterEcho(n, "= Starting Command Output ="), strings.TrimPrefix(text, "Starting: "))
	case mark == "section" && text == "Finishing: Finalize Job":
		s.endActionsJob(n)
	case mark == "section" && strings.HasPrefix(text, "Finishing: "):
		s.endActionsStep(n)
	case mark == "error":
		s.lines.annotated = n
		return false
	}
	return true
}

// afterEcho returns the first line of a step's output, after the script and settings that its header echoes.
func (s *scan) afterEcho(n int, end string) int {
	for i := n + 1; i <= n+MaxBlock && s.lines.Has(i) && !s.lines.startsStep(i); i++ {
		if s.lines.RawContains(i, end) {
			return i + 1
		}
	}
	return n + 1
}

// endActionsStep ends a step before line n. An action that fails says so only by
// an error annotation; a script may print those and pass, and has a closing line if it fails.
func (s *scan) endActionsStep(n int) {
	if s.lines.annotated >= s.lines.start && !s.script && !s.closed {
		s.failStep(n, n-1)
	} else {
		s.passStep(n - 1)
	}
}

// endActionsJob gives the verdict on a job that ran to its end: this runner reports only steps that fail.
func (s *scan) endActionsJob(n int) {
	s.endActionsStep(n)
	if s.verdict = passed; s.stepFailed {
		s.verdict = failed
	}
}
