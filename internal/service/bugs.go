package service

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/memo"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
	"github.com/dejabug/dejabug/internal/triage/lifecycle"
	"github.com/dejabug/dejabug/internal/triage/report"
)

// Bugs answers questions about the bugs of one plan. Its methods take the ids that [Bugs.Find] gives.
type Bugs struct {
	plan *triage.Plan
	// clock ends the quarantines that run out after the plan was made. It, text and verdicts may be nil.
	clock    func() time.Time
	text     func(key int64) fingerprint.Failure
	verdicts *memo.Cache[*lifecycle.Bug, Verdict]
}

// BugsOf returns the plan's bugs.
func BugsOf(plan *triage.Plan) Bugs { return Bugs{plan: plan} }

func (q Bugs) window() *history.Window { return q.plan.Rules.Window }

// bugPage matches the address of a bug's page.
var bugPage = regexp.MustCompile(`/bugs/([0-9a-f]{12})(?:[/?#].*)?$`)

// Find returns the id of the bug that a person means by a bug's id, one of its signatures,
// the start of either, its page's address, or its issue's key or address. Its error is a [MistakeError].
func (q Bugs) Find(name string) (string, error) {
	const minPrefix = 4
	name = strings.TrimSpace(name)
	if m := bugPage.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	prefix, bugs := strings.ToLower(name), q.plan.Identity
	if b := cmp.Or(bugs.ByID[prefix], bugs.BySignature[prefix]); b != nil {
		return b.ID, nil
	}
	var found []string
	for _, b := range bugs.List {
		for _, issue := range append(slices.Clip(b.Own), b.Issue) {
			if issue != nil && name != "" && (strings.EqualFold(issue.Key, name) || issue.URL == name) {
				found = append(found, b.ID)
			}
		}
	}
	for _, names := range []map[string]*identity.Bug{bugs.ByID, bugs.BySignature} {
		for key, b := range names {
			if len(prefix) >= minPrefix && strings.HasPrefix(key, prefix) {
				found = append(found, b.ID)
			}
		}
	}
	slices.Sort(found)
	switch found = slices.Compact(found); len(found) {
	case 0:
		return "", mistake("no bug has the id, signature or issue %q", name)
	case 1:
		return found[0], nil
	}
	return "", mistake("%q fits %d bugs, such as %s and %s; give the whole id", name, len(found), found[0], found[1])
}

// BugOn returns the id of the bug that an issue is for, or "". Of several, it is the one with the highest impact.
func (q Bugs) BugOn(tracker, id string) string {
	if issue := q.plan.Identity.Issues.Get(tracker, id); issue != nil {
		for _, b := range q.ranked() {
			if b.Issue == issue || slices.Contains(b.Own, issue) {
				return b.ID
			}
		}
	}
	return ""
}

// IssueOf returns the issue that stands for a bug, or nil.
func (q Bugs) IssueOf(id string) *model.Tracked { return q.plan.Bug(id).Issue }

// IDs returns the bug's id, and those of the bugs that were merged into it.
func (q Bugs) IDs(id string) []string { return q.plan.Bug(id).IDs() }

// Anchor returns the signature that a bug's others were compared with.
func (q Bugs) Anchor(id string) string { return q.plan.Bug(id).Anchor.Signature.ID }

// Report returns the evidence for a bug, without the sample's excerpt.
func (q Bugs) Report(id string) *model.Report { return report.Of(q.plan, id) }

// Sightings returns a page of a bug's hits on record, newest first, and how many there are in all.
func (q Bugs) Sightings(id string, skip, limit int) (page []model.Sighting, total int) {
	all := q.plan.Bug(id).All
	return report.Sightings(all[:max(0, len(all)-skip)].Newest(limit)), len(all)
}

// Places returns every failure of a bug on record, oldest first.
func (q Bugs) Places(id string) []Place {
	b, places := q.plan.Bug(id), []Place{}
	add := func(h *history.Hit) {
		places = append(places, Place{Run: h.Run.ID, File: h.File, Line: h.Line, EndLine: max(h.Line, h.EndLine), Rank: h.Rank})
	}
	for _, best := range b.All {
		if best == best.Run.Textless {
			add(best)
		}
		for i := range best.Run.Hits {
			if h := &best.Run.Hits[i]; q.plan.BugWith(h.Signature) == b {
				add(h)
			}
		}
	}
	return places
}

// Variants returns each of a bug's signatures that a run on record has, the anchor first and then by hits.
func (q Bugs) Variants(id string) []model.Variant {
	list, anchor := report.Variants(q.plan.Bug(id), time.Time{}), q.Anchor(id)
	slices.SortStableFunc(list, func(x, y model.Variant) int { return order.FirstIf(x.Signature == anchor, y.Signature == anchor) })
	return list
}

// Example returns a failure with this signature, or the zero one if no run on record has it.
func (q Bugs) Example(signature string) fingerprint.Failure {
	if s := q.window().Signatures[signature]; s != nil {
		return s.Example
	}
	return fingerprint.Failure{}
}

// Match returns, for each failure with its signature, the id of the known bug that it would join, or "".
func (q Bugs) Match(signatures []fingerprint.Signature, subjects []string) []string {
	matches, ids := q.plan.Identity.Match(signatures), make([]string, len(signatures))
	for i, s := range signatures {
		if id := matches[s.ID]; id != "" {
			ids[i] = q.plan.Bug(id).ForTest(subjects[i]).ID
		}
	}
	return ids
}

// Stated returns the decisions in force, in the form that a config takes.
func (q Bugs) Stated() []model.StatedDecision { return q.plan.Identity.Stated() }

// RunsOnRecord counts the runs that the plan was made from.
func (q Bugs) RunsOnRecord() int { return len(q.window().Runs) }

// RunsInWindow counts those of them that the policy judges.
func (q Bugs) RunsInWindow() int { return len(q.window().Runs.Between(q.window().From, q.window().To)) }

// Window returns the span of time that the policy judges.
func (q Bugs) Window() (from, to time.Time) { return q.window().From, q.window().To }

// Folded counts the bugs that share a bug's issue.
func (q Bugs) Folded(id string) int { return len(q.plan.Bug(id).Children) }
