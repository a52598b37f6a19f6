package service

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/reason"
	"github.com/dejabug/dejabug/internal/triage/lifecycle"
)

// A Verdict says where a bug stands, and why.
type Verdict struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Runs counts the runs that it hit in the window, and Independent those that count towards the threshold.
	Runs  int            `json:"runs"`
	State bugstate.State `json:"state"`
	// Issue is a URL or a path, empty if the bug has none.
	Issue       string           `json:"issue"`
	IssueKey    string           `json:"issue_key,omitempty"`
	Reason      string           `json:"reason"`
	Kind        fingerprint.Kind `json:"kind"`
	Independent int              `json:"independent_runs"`
	Changes     int              `json:"changes"`
	Impact      float64          `json:"impact"`
	model.Cost
	First  time.Time `json:"first,omitzero"`
	Latest time.Time `json:"latest,omitzero"`
	// Days counts its hits on each of the last days, oldest first.
	Days []int `json:"days"`
	// Jobs names the jobs that it hit in the window, most often first.
	Jobs []string `json:"jobs"`
	// AllJobs adds those that it hit only before.
	AllJobs []string `json:"-"`
	// Signatures lists those that runs on record have.
	Signatures []string `json:"signatures"`
	// FoldedUnder is the id of the bug whose issue it shares.
	FoldedUnder string `json:"folded_under,omitempty"`
	// Quarantine is nil unless one is in force. It covers all of the bug's signatures, since a merge with a bug
	// that nobody quarantined suspends it.
	Quarantine *model.QuarantineState `json:"quarantine,omitempty"`
}

// ranked returns the bugs in the given states, or with none given all bugs, the highest impact first.
func (q Bugs) ranked(states ...bugstate.State) (bugs []*lifecycle.Bug) {
	for i := range q.plan.Bugs {
		if b := &q.plan.Bugs[i]; b.Exists() && (len(states) == 0 || slices.Contains(states, b.State)) {
			bugs = append(bugs, b)
		}
	}
	slices.SortFunc(bugs, lifecycle.ByImpact)
	return bugs
}

// Verdicts returns the bugs in the given states, or with none given all bugs, the highest impact first.
func (q Bugs) Verdicts(states ...bugstate.State) []Verdict {
	verdicts, _ := q.Top(len(q.plan.Bugs), states...)
	return verdicts
}

// Top returns the first n of [Bugs.Verdicts], and how many more there are.
func (q Bugs) Top(n int, states ...bugstate.State) (verdicts []Verdict, more int) {
	bugs := q.ranked(states...)
	verdicts = make([]Verdict, min(n, len(bugs)))
	// Thousands of titles are worth every core.
	cores := min(runtime.GOMAXPROCS(0), len(verdicts))
	var wg sync.WaitGroup
	for core := range cores {
		wg.Go(func() {
			for i := core; i < len(verdicts); i += cores {
				verdicts[i] = q.Verdict(bugs[i].ID)
			}
		})
	}
	wg.Wait()
	return verdicts, len(bugs) - len(verdicts)
}

// Figures is [Bugs.Verdicts] without the titles and reasons, which take most of the time.
func (q Bugs) Figures(states ...bugstate.State) []Verdict {
	bugs := q.ranked(states...)
	verdicts := make([]Verdict, len(bugs))
	for i, b := range bugs {
		verdicts[i] = q.figures(b)
	}
	return verdicts
}

// Verdict returns one bug. Its lists must not be changed.
func (q Bugs) Verdict(id string) Verdict {
	b := q.plan.Bug(id)
	if q.verdicts == nil || b.Quarantine.State != nil { // A quarantine may run out while the plan is in use.
		return q.verdict(b)
	}
	return q.verdicts.Get(b, q.verdict)
}

func (q Bugs) verdict(b *lifecycle.Bug) Verdict {
	v := q.figures(b)
	v.Title, v.Reason = b.Title(), present.Sentence(q.reasons(b)...)
	return v
}

func (q Bugs) figures(b *lifecycle.Bug) Verdict {
	w := q.window()
	v := Verdict{
		ID: b.ID, Runs: len(b.InWindow), State: b.State, Kind: b.Anchor.Example.Kind,
		Independent: b.Independent, Impact: b.Impact, Days: w.ByDay(b.All, w.Now), Signatures: []string{},
	}
	v.Quarantine = q.quarantineOf(b).State
	v.Changes, _ = b.InWindow.Changes()
	v.Cost = b.WithoutNoise(b.InWindow).Cost()
	if b.Issue != nil {
		v.Issue, v.IssueKey = b.Issue.URL, b.Issue.Key
	}
	if b.State == bugstate.Folded {
		v.FoldedUnder = b.Parent.ID
	}
	if len(b.All) > 0 {
		v.First, v.Latest = b.All.First().Started, b.All.Last().Started
	}
	jobs := map[string]int{}
	for _, h := range b.InWindow {
		jobs[h.Run.Job]++
	}
	v.Jobs = append([]string{}, order.ByCount(jobs)...)
	v.AllJobs = slices.Clip(v.Jobs)
	for _, h := range b.All[:len(b.All)-len(b.InWindow)] {
		if jobs[h.Run.Job] == 0 && h.Run.Job != "" {
			jobs[h.Run.Job], v.AllJobs = 1, append(v.AllJobs, h.Run.Job)
		}
	}
	for _, s := range b.Signatures {
		v.Signatures = append(v.Signatures, s.Signature.ID)
	}
	slices.Sort(v.Signatures)
	return v
}

// reasons says why a bug is in its state, and then why it is quarantined or is not.
func (q Bugs) reasons(b *lifecycle.Bug) []reason.Reason {
	why := q.quarantineOf(b).Why
	if why == nil {
		return q.plan.Rules.Reasons(b)
	}
	return append(slices.Clip(q.plan.Rules.Reasons(b)), why)
}

// Reason is the verdict's reason, with a link to the bug's issue.
func (q Bugs) Reason(id string) model.Line {
	b := q.plan.Bug(id)
	return present.StateReason(q.reasons(b), b.Issue)
}
