package triage

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
)

// A finding is stated only where chance would explain it less often than this.
const findingChance = 0.01

// findings says what a triage lead would read out of the numbers.
func (p *Plan) findings(b *bug, hits []*hit, r *model.Report) []string {
	found := []string{p.trend(hits, r), pattern(hits), p.onlyOn(b, hits, r), storms(b), signal(b)}
	if p.infrastructure(b) {
		found = append(found, "It looks like a fault of the infrastructure, not of the code.")
	}
	return slices.DeleteFunc(found, func(s string) bool { return s == "" })
}

// trend compares the last day with the days before it.
func (p *Plan) trend(hits []*hit, r *model.Report) string {
	dayAgo := r.To.Add(-day)
	recent := len(hitsFrom(hits, dayAgo))
	// The last day's fair share of the hits is its share of the runs, where those are known.
	share := float64(day) / float64(max(r.To.Sub(hits[0].run.Started), day))
	if r.Runs > 0 {
		all, late := 0, 0
		for l := range lanesOf(hits) {
			all, late = all+len(runsIn(l.runs, r.From, r.To)), late+len(runsIn(l.runs, dayAgo, r.To))
		}
		share = float64(late) / float64(max(all, 1))
	}
	switch {
	case share == 0 || share >= 1:
		return ""
	case atLeast(recent, len(hits), share) < findingChance:
		return fmt.Sprintf("Rising: %d of the %s came in the day up to %s.", recent, count(len(hits), "hit"), date(r.To))
	case atLeast(len(hits)-recent, len(hits), 1-share) < findingChance:
		return fmt.Sprintf("Falling: %d of the %s came in the day up to %s.", recent, count(len(hits), "hit"), date(r.To))
	}
	return ""
}

func lanesOf(hits []*hit) map[*lane]bool {
	lanes := map[*lane]bool{}
	for _, h := range hits {
		if !h.run.MatchOnly {
			lanes[h.run.lane] = true
		}
	}
	return lanes
}

// pattern tells a flake from a steady break.
func pattern(hits []*hit) string {
	const streak = 3
	struck := map[*run]bool{}
	retried := 0
	for _, h := range hits {
		struck[h.run] = true
		if h.Flaky || h.run.Result == model.Passed {
			retried++
		}
	}
	passes, steady, lanes := 0, 0, lanesOf(hits)
	for l := range lanes {
		// Only a pass between two hits tells of a flake; one after the last may be the fix.
		inARow, since, begun := 0, 0, false
		for _, r := range runsIn(l.runs, hits[0].run.Started, l.runs[len(l.runs)-1].Started) {
			switch {
			case struck[r]:
				inARow, passes, since, begun = inARow+1, passes+since, 0, true
			case r.Result == model.Passed && begun:
				inARow, since = 0, since+1
			}
		}
		if inARow >= streak && slices.ContainsFunc(l.runs, func(r *run) bool { return r.Result == model.Passed }) {
			steady++
		}
	}
	switch {
	case retried > 0:
		return fmt.Sprintf("Flaky: in %s it failed and then passed.", count(retried, "run"))
	case steady > 0 && passes*10 <= len(hits):
		return fmt.Sprintf("Steadily broken: on %s it hit the last %d or more runs in a row.", count(steady, "job"), streak)
	case passes == 1:
		return "Flaky: the same jobs passed once between its hits."
	case passes > 1:
		return fmt.Sprintf("Flaky: the same jobs passed %s between its hits.", count(passes, "time"))
	}
	return ""
}

// onlyOn says so when the source's other jobs ran often enough to have shown the bug.
func (p *Plan) onlyOn(b *bug, hits []*hit, r *model.Report) string {
	if r.Runs == 0 || len(b.seen) == 0 {
		return ""
	}
	jobs := jobsOf(hits)
	sources := map[string]bool{}
	for job := range jobs {
		sources[job.source] = true
	}
	otherJobs, otherRuns := 0, 0
	for job, t := range p.jobs {
		if sources[job.source] && jobs[job] == 0 && t.runs > 0 {
			otherJobs, otherRuns = otherJobs+1, otherRuns+t.runs
		}
	}
	// Were it on all jobs alike, this is the chance of every hit but those that picked the jobs falling on them.
	chance := math.Pow(float64(r.Runs)/float64(r.Runs+otherRuns), float64(len(hits)-len(jobs)))
	if chance >= findingChance {
		return ""
	}
	these := "these jobs"
	if len(jobs) == 1 {
		these = "this job"
	}
	return fmt.Sprintf("Only on %s: it is in none of %s of %s.", these, count(otherRuns, "run"), count(otherJobs, "other job"))
}

var (
	exitCode = regexp.MustCompile(`(?i)\b(?:exit(?:ed)?(?: with)?(?: code| status)?|code)[ :=/]*(1[34]\d)\b`)
	// A shell reports a death by signal as 128 plus the signal's number.
	signals = map[string]string{
		"134": "SIGABRT: the process aborted itself, as on a failed assertion",
		"137": "SIGKILL: most often the process ran out of memory, or did not stop within its grace period",
		"139": "SIGSEGV: the process touched memory that was not its own",
		"143": "SIGTERM: something asked the process to stop, such as a timeout or a shutdown",
	}
)

// signal explains an exit code that stands for a signal.
func signal(b *bug) string {
	m := exitCode.FindStringSubmatch(b.anchor.Example.Message + "\n" + b.anchor.Example.Cause)
	if m == nil || signals[m[1]] == "" {
		return ""
	}
	return fmt.Sprintf("Exit code %s is %s.", m[1], signals[m[1]])
}

func storms(b *bug) string {
	switch {
	case b.leads != nil:
		return fmt.Sprintf("This bug stands for %s; the others get no issue for those runs.", b.leads.describe())
	case b.stormy > 0:
		return fmt.Sprintf("Not counted: %s in storms, in which many bugs struck at once.", count(b.stormy, "run"))
	}
	return ""
}
