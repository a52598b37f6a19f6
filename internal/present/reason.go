package present

import (
	"fmt"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/reason"
)

// The messages of the failures that have no text in any log.
const (
	TimedOut    = "the job timed out"
	Unexplained = "the job fails unexplained, with no error message"
)

// TopicBranches stands where a branch's name would, for the figures of all developers' branches.
const TopicBranches = "(topic branches)"

var facts = map[reason.Fact]string{
	reason.NoRuns:            "no run on record has it",
	reason.NeedsApproval:     "new issues wait for approval",
	reason.NoPassingRuns:     "no run of its jobs is known to have passed, so nothing tells a flake from a break",
	reason.NoPattern:         "it has neither failed three runs in a row, nor come and gone",
	reason.ReopeningOff:      "reopening is switched off",
	reason.NewHit:            "its figures have a new hit to show",
	reason.NewAlgorithm:      "its marker must have this version's signatures",
	reason.NewRules:          "a rule has parted its failures",
	reason.JudgedLater:       "a cycle with a later clock knew more runs, so this one leaves the issue alone",
	reason.OnlyOutdated:      "only an earlier version of dejabug has read its runs, so it waits for a new one",
	reason.NewDecision:       "its marker must record a decision",
	reason.PersonsIssueFound: "a person's issue is about this bug",
	reason.NeverCloses:       "search results show no clean runs, so only a person can close it",
	reason.NoErrorFound:      "no error message was found in these runs; the excerpt is the end of the log",
	reason.Infrastructure:    "it looks like a fault of the infrastructure, not of the code",
	reason.NoSingleCause:     "it is not quarantined, as it is noise, an outage or an error that names no cause",
	reason.BuildError:        "it is not quarantined, as it is a build error",
	reason.QuarantineChanged: "its issue must show whether it is quarantined",
}

func runs(n int) string { return humanize.Count(n, "run") }

func textf(format string, args ...any) model.Line { return Line(fmt.Sprintf(format, args...)) }

// clause is the one place where each reason is worded.
func clause(r reason.Reason) model.Line {
	count, date := humanize.Count, humanize.Date
	switch r := r.(type) {
	case reason.Fact:
		return Line(facts[r])

	// Why a bug is filed, or is not.
	case reason.Threshold:
		return threshold(r)
	case reason.Control:
		return control(r)
	case reason.Noise:
		return textf("passing runs print it too: %d of %d sampled, against %d of %s",
			r.InPassing, r.Sampled, r.InFailed, count(r.Failed, "failed run"))
	case reason.NoiseHits:
		return textf("not counted: %s in which it is a line that passing runs print too", runs(r.Runs))
	case reason.SecondaryHits:
		return textf("not counted: %s with a failed test, a time-out or a likelier error", runs(r.Runs))
	case reason.SharedHits:
		return textf("not counted: %s with bug %s, which began together with it", runs(r.Runs), r.Bug)
	case reason.OldHits:
		return textf("not counted: %s from more than %s ago", runs(r.Runs), humanize.Duration(r.Window))
	case reason.CountedHits:
		return counted(r)
	case reason.StormHits:
		return textf("not counted: %s in storms, the last of which bug %s stands for", runs(r.Runs), r.Bug)
	case reason.Storm:
		return Line("it stands for ", storm(r))
	case reason.Folded:
		return folded(r)
	case reason.Stopped:
		return textf("it hit no run in the last %s; its last hit was on %s", humanize.Duration(r.Window), date(r.Last))
	case reason.SeemsGone:
		return Line("but it seems to be gone: ", clause(r.Silence))
	case reason.Recorded:
		return Line(r.Text)
	case reason.Requested:
		if r.Gone != nil {
			return Line("its issue ", IssueLink(r.Gone), " is gone, and ", r.By, " asked for a new issue")
		}
		return Line("filing it was asked for by ", r.By)
	case reason.Muted:
		if r.Until.IsZero() {
			return Line("it was muted by ", r.By)
		}
		return Line("it was muted by ", r.By, " until ", date(r.Until))

	// Why a bug is quarantined, or is not.
	case reason.Quarantined:
		return quarantined(r)
	case reason.QuarantineLifted:
		return Line("it was taken out of quarantine by ", r.By)
	case reason.QuarantineUncovered:
		return uncovered(r)
	case reason.Recoveries:
		return recoveries(r)
	case reason.TurnedSteady:
		return turnedSteady(r)

	// What holds a write back.
	case reason.Cap:
		if r.Route != "" {
			return textf("but %s (%d) of route %s is reached", r.Key, r.Limit, r.Route)
		}
		return textf("but %s (%d) is reached", r.Key, r.Limit)
	case reason.Blocked:
		return Line("but ", r.Why)
	case reason.Refused:
		if r.Type == model.Create {
			return Line("but the tracker refused it: ", r.Error)
		}
		return textf("the tracker refused the last %s: %s", r.Type, r.Error)
	case reason.Unanswered:
		return textf("its issue was sent to %s at %s with no answer, and dejabug looks for it before sending it again",
			r.Tracker, date(r.Sent))
	case reason.CommentWaits:
		return textf("the comment on %s waits until %s", count(r.Runs, "new run"), date(r.Until))
	case reason.InProgress:
		return Line(clause(r.Silence), ", but a person is working on it")

	// What became of a bug's issue.
	case reason.Issue:
		return issueStatus(r)
	case reason.LinkUnreadable:
		return textf("it is linked to issue %s in %s, which could not be read", r.Issue, r.Tracker)
	case reason.TrackerRemoved:
		return trackerRemoved(r)
	case reason.NewRuns:
		return Line("it hit ", count(r.Runs, "new run"))
	case reason.Silence:
		return textf("the jobs that it hit have had %s without it since %s, "+
			"which would happen less than %s of the time if it were still there",
			runs(r.Runs), date(r.Since), humanize.Percent(r.Level))
	case reason.FixHeld:
		return Line("the fix held: ", clause(r.Silence))
	case reason.Recurred:
		return recurred(r)
	case reason.Backport:
		return textf("it still fails on %s, which may need a backport", r.Branch)
	case reason.ClosesAfter:
		return textf("closes after about %s of these jobs without it, and no sooner than %s after the last hit",
			runs(r.Runs), humanize.Duration(r.Wait))

	// Whose a bug is, and what its figures show.
	case reason.Route:
		return textf("route %s claims it", r.Name)
	case reason.CodeOwners:
		return textf("CODEOWNERS gives %s to %s", r.Pattern, strings.Join(r.Owners, ", "))
	case reason.Trend:
		direction := map[bool]string{true: "rising", false: "falling"}[r.Rising]
		return textf("%s: %d of the %s came in the day up to %s", direction, r.Recent, count(r.Hits, "hit"), date(r.To))
	case reason.Flaky:
		return flaky(r)
	case reason.Steady:
		return textf("steadily broken: on %s it hit the last %d or more runs in a row", count(r.Jobs, "job"), r.Streak)
	case reason.OnlyOn:
		these := map[bool]string{true: "this job", false: "these jobs"}[r.Jobs == 1]
		return textf("only on %s: it is in none of %s of %s", these, runs(r.OtherRuns), count(r.OtherJobs, "other job"))
	case reason.OnlyWithLabel:
		return textf("only on %s=%s: it is in none of %s of the same jobs with another %[1]s", r.Key, r.Value, runs(r.OtherRuns))
	case reason.ComesAndGoes:
		return Line(Recovered(reason.Recoveries(r)))
	case reason.FailsSteadily:
		return failsSteadily(reason.TurnedSteady(r))
	case reason.StormFinding:
		if r.StandsFor != nil {
			return textf("this bug stands for %s; the others get no issue for those runs", storm(*r.StandsFor))
		}
		return textf("not counted: %s in storms, in which many bugs occurred at once", runs(r.Runs))
	case reason.Signal:
		return textf("exit code %s is %s", r.ExitCode, signals[r.ExitCode])
	}
	return nil
}

var signals = map[string]string{
	"134": "SIGABRT: the process aborted itself, as on a failed assertion",
	"137": "SIGKILL: most often the process ran out of memory, or did not stop within its grace period",
	"139": "SIGSEGV: the process touched memory that was not its own",
	"143": "SIGTERM: something asked the process to stop, such as a timeout or a shutdown",
}

// InWindow returns " in 7 days", or nothing for a window so long that it stands for all time.
func InWindow(window time.Duration) string {
	if window <= 0 || window > 366*24*time.Hour {
		return ""
	}
	return " in " + humanize.Duration(window)
}

func threshold(r reason.Threshold) model.Line {
	l := textf("it hit %s%s, and the threshold is %d", humanize.Count(r.Independent, "independent run"), InWindow(r.Window), r.Threshold)
	if r.Independent < r.Hits {
		var once []string
		if r.ChangeRuns > r.Changes {
			once = append(once, "one pull request")
		}
		if r.TopicRuns > r.Topics {
			once = append(once, "one developer's branch")
		}
		l = Line(l, " (", runs(r.Hits), " in all, but those of ", strings.Join(once, " or "), " count once)")
	}
	switch {
	case r.MinRate == 0:
		return l
	case r.Runs == 0:
		return Line(l, "; search results give no rate to hold against the minimum")
	}
	share := humanize.Percent(float64(r.Hits) / float64(r.Runs))
	return Line(l, "; that is ", share, " of ", runs(r.Runs), ", and the minimum is ", humanize.Percent(r.MinRate))
}

func counted(r reason.CountedHits) model.Line {
	l := Line("counted: ", runs(r.Runs))
	if r.Independent < r.Runs {
		l = Line(l, ", as ", r.Independent, " independent")
	}
	if r.ChangeRuns > r.Changes {
		l = Line(l, "; the ", runs(r.ChangeRuns), " of ", humanize.Count(r.Changes, "pull request"), " count once for each")
	}
	if r.TopicRuns > r.Topics {
		l = Line(l, "; the ", runs(r.TopicRuns), " on developers' own branches count once for each branch, which makes ", r.Topics)
	}
	return l
}

func control(r reason.Control) model.Line {
	switch {
	case r.Flaky:
		return Line("some of those failed and then passed, as a flake does")
	case r.Sampled == 0:
		return Line("no passing runs were at hand to compare with")
	case r.InPassing == 0:
		return textf("it is absent from the %s sampled", humanize.Count(r.Sampled, "passing run"))
	}
	return textf("it is in only %d of the %s sampled", r.InPassing, humanize.Count(max(r.Sampled, r.InPassing), "passing run"))
}

func storm(r reason.Storm) string {
	return fmt.Sprintf("a storm of %s in %s of %s from %s to %s",
		humanize.Count(r.Bugs, "bug"), runs(r.Runs), humanize.Count(r.Jobs, "job"), humanize.Date(r.From), humanize.Date(r.To))
}

func folded(r reason.Folded) model.Line {
	parent := Line("bug ", r.Bug)
	if r.Issue != nil {
		parent = Line(parent, " (", IssueLink(r.Issue), ")")
	}
	if r.Storm == nil {
		return Line("it began together with ", parent, " and comes with it in ", r.Runs, " of its ", runs(r.Of),
			", so the two share one issue; apart from those, ", clause(r.Rest))
	}
	share := fmt.Sprintf("in %d of its %s", r.Runs, runs(r.Of))
	if r.Of == 1 {
		share = "in its only run"
	}
	return Line(share, " it was part of ", storm(*r.Storm), ", and ", parent, " stands for that storm; outside storms, ", clause(r.Rest))
}

func issueStatus(r reason.Issue) model.Line {
	link, closed := IssueLink(r.Issue), humanize.Date(r.Issue.ClosedAt)
	var what string
	switch r.Status {
	case reason.Open:
		return Line("it is filed as ", link)
	case reason.Adopted:
		return Line("the issue ", link, ", which a person wrote, stands for it; dejabug comments there once and changes nothing")
	case reason.Original:
		return Line("the same bug is tracked in ", link)
	case reason.Gone:
		what = "deleted or is out of reach; file the bug again, link it to another issue, or mute it"
	case reason.JustClosed:
		what = "closed on " + closed
	case reason.ClosedFixed:
		what = "closed as fixed on " + closed
	case reason.ClosedUndone:
		what = "closed for a decision that has been undone"
	case reason.ClosedRejected:
		what = "closed as not planned, so dejabug stays silent"
	case reason.ClosedOrphan:
		what = "closed as a duplicate, but no original could be found; link the bug to it"
	}
	return Line("its issue ", link, " was ", what)
}

func trackerRemoved(r reason.TrackerRemoved) model.Line {
	l := Line("its issue")
	if r.Issue != nil {
		l = Line(l, " ", IssueLink(r.Issue))
	}
	return Line(l, " is in ", r.Tracker, ", which the config no longer has; put that tracker back, or file, link or mute the bug")
}

func recurred(r reason.Recurred) model.Line {
	l := Line("it hit ", runs(r.Runs), " that started after ", IssueLink(r.Issue), " was closed on ", humanize.Date(r.Issue.ClosedAt))
	switch {
	case !r.Successor:
		return l
	case r.Issue.Marker == nil:
		return Line(l, ", which a person wrote")
	case r.Issue.Locked:
		return Line(l, ", which is locked")
	}
	return Line(l, ", which is more than ", humanize.Duration(r.ReopenWithin), " ago")
}

func flaky(r reason.Flaky) model.Line {
	switch {
	case r.Retried > 0:
		return textf("flaky: in %s it failed and then passed", runs(r.Retried))
	case r.Passes == 1:
		return Line("flaky: the same jobs passed once between its hits")
	}
	return textf("flaky: the same jobs passed %s between its hits", humanize.Count(r.Passes, "time"))
}
