package triage

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// A Planner holds a policy, ready for use. It remembers its last grouping,
// which makes it quicker and changes no result. It is safe for concurrent use.
type Planner struct {
	policy model.Policy
	f      *fingerprint.Fingerprinter
	routing

	mu       sync.Mutex
	grouping grouping
	// infra holds which part of the infrastructure a message tells of, and kin what it may share with others.
	infra  memo[string, string]
	kin    memo[string, []string]
	titles memo[fingerprint.Failure, string]
	signed memo[fingerprint.Failure, fingerprint.Signature]
}

// NewPlanner checks and prepares a policy.
func NewPlanner(policy model.Policy, f *fingerprint.Fingerprinter) (*Planner, error) {
	routing, err := newRouting(policy)
	if err != nil {
		return nil, err
	}
	return &Planner{policy: policy, f: f, routing: routing}, nil
}

// Input is all that a plan depends on.
type Input struct {
	History *History
	Records *model.Records
	Now     time.Time
	// Down holds the sources that could not be read. Their silence means nothing.
	Down map[string]bool
	// Blocked says, for each tracker that must get no new issue now, why.
	Blocked map[string]string
	// Resting holds the slots of refused actions that are not yet due again.
	Resting map[string]bool
	// Tried holds the bugs for which this cycle has already sent a create.
	Tried []string
}

// A Plan says what to do now, and why each bug stands where it does. It reads
// from its input's history and records, which must not change while it is in use.
type Plan struct {
	// Actions holds at most one write for each issue.
	Actions []model.Action

	*Planner
	in Input
	// from is the start of the window, and jobs counts the runs in it.
	from time.Time
	jobs map[jobKey]tally
	// bugs starts with those that are fixed or may be filed, the highest impact first. The rest are in no order.
	bugs        []*bug
	byID        map[string]*bug
	bySignature map[string]*bug
	issues      map[issueKey]*model.Tracked
	attempts    map[string]*model.Attempt
	// nextCycleFiles is set when a bug waits for nothing but a new cycle's budget.
	nextCycleFiles bool

	relate  sync.Once
	related map[string][]string
}

// A bug is what one plan knows of a bug.
type bug struct {
	id string
	// parts holds the fixed bugs that this one is made of, its own first. It is empty if nothing has fixed it.
	parts []*part
	// anchor is the signature that the others were compared with.
	anchor     model.Known
	signatures []*signature

	// all holds one hit for each run on record that counts, in time order.
	// seen holds those in the window, and hits those of them that weigh.
	all, seen, hits []*hit
	// inPassing holds the window's passing runs that printed it.
	inPassing []*hit
	// noise says why the bug is noise, if it is.
	noise string
	// causeOn is nil unless it is noise on some jobs, and then holds those on which it is not.
	causeOn map[jobKey]bool
	// leads is the last storm that it stands for, and caughtIn the last in which
	// it was discounted. stormy counts the runs that storms took from it.
	leads, caughtIn *storm
	stormy          int
	// calm holds its hits outside storms, if any storm has caught it.
	calm []*hit
	weather
	// head is the bug that this one folds under, and folded those that fold under this one.
	head   *bug
	folded []*bug
	// shared counts the runs that it has in common with its head, unless that is the lead of its storm.
	shared int

	independent int
	impact      float64

	muted    *model.Decision
	approved *model.Decision
	link     *model.Decision
	// own holds the issues that we filed for it, and issue is the one that stands for it now.
	own   []*model.Tracked
	issue *model.Tracked

	state  State
	reason string
}

// Plan judges every bug and says what to write.
func (p *Planner) Plan(in Input) *Plan {
	plan := &Plan{Planner: p, in: in, from: in.Now.Add(-p.policy.Window)}
	plan.jobs = in.History.tallies(plan.from, plan.to())
	plan.indexRecords()
	plan.resolve()
	for _, b := range plan.bugs {
		plan.collect(b)
		plan.discountNoise(b)
		b.issue = plan.currentIssue(b)
	}
	if p.policy.Storms {
		plan.discountStorms()
		plan.fold()
	}
	for _, b := range plan.bugs {
		plan.weigh(b)
	}
	// Most bugs can lead to no action, and are ranked only when they are listed.
	lively := 0
	for i, b := range plan.bugs {
		if len(b.parts) > 0 || b.independent >= p.leastThreshold {
			plan.bugs[lively], plan.bugs[i] = b, plan.bugs[lively]
			lively++
		}
	}
	slices.SortFunc(plan.bugs[:lively], byImpact)
	var wanted []filing
	for _, b := range plan.bugs {
		if f := plan.tend(b); f != nil {
			wanted = append(wanted, *f)
		}
	}
	plan.budget(wanted)
	return plan
}

func byImpact(a, b *bug) int {
	return cmp.Or(cmp.Compare(b.impact, a.impact), cmp.Compare(len(b.seen), len(a.seen)), byID(a, b))
}

// ranked returns all bugs, the highest impact first.
func (p *Plan) ranked() []*bug { return slices.SortedFunc(slices.Values(p.bugs), byImpact) }

// to is the end of the window. A CI system's clock may run ahead of ours.
func (p *Plan) to() time.Time {
	if latest := p.in.History.Latest(); latest.After(p.in.Now) {
		return latest
	}
	return p.in.Now
}

// collect gathers a bug's hits, one for each run.
func (p *Plan) collect(b *bug) {
	b.all = merged(b.signatures, func(s *signature) []*hit { return s.hits })
	b.inPassing = merged(b.signatures, func(s *signature) []*hit { return hitsFrom(s.chatter, p.from) })
	b.seen = hitsFrom(b.all, p.from)
	b.hits = b.seen
}

// merged returns the signatures' hits in time order, the best of each run. The result may share their memory.
func merged(signatures []*signature, hitsOf func(*signature) []*hit) []*hit {
	switch len(signatures) {
	case 0:
		return nil
	case 1:
		return slices.Clip(hitsOf(signatures[0]))
	}
	a, b := merged(signatures[:len(signatures)/2], hitsOf), merged(signatures[len(signatures)/2:], hitsOf)
	if len(a) == 0 {
		return b
	} else if len(b) == 0 {
		return a
	}
	both := make([]*hit, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch x, y := a[0], b[0]; {
		case x.run == y.run:
			if cmp.Or(firstIf(strong(x.Kind), strong(y.Kind)), cmp.Compare(x.Rank, y.Rank), cmp.Compare(x.Signature, y.Signature)) > 0 {
				x = y
			}
			both, a, b = append(both, x), a[1:], b[1:]
		case compareRuns(&x.run.Run, &y.run.Run) < 0:
			both, a = append(both, x), a[1:]
		default:
			both, b = append(both, y), b[1:]
		}
	}
	return slices.Clip(append(append(both, a...), b...))
}

// firstIf orders two things so that the one for which a condition holds comes first.
func firstIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// without returns the hits for which drop is false, and leaves the given slice as it is.
func without(hits []*hit, drop func(*hit) bool) []*hit {
	if !slices.ContainsFunc(hits, drop) {
		return hits
	}
	return slices.DeleteFunc(slices.Clone(hits), drop)
}

// tallyOf counts the window's runs of the jobs that the hits are in.
func (p *Plan) tallyOf(hits []*hit) tally {
	var sum tally
	for job := range jobsOf(hits) {
		sum.add(p.jobs[job])
	}
	return sum
}

// jobsOf counts the hits on each job that has a denominator.
func jobsOf(hits []*hit) map[jobKey]int {
	// Lanes are much quicker keys than names, and a noisy line has thousands of hits.
	lanes := map[*lane]int{}
	for _, h := range hits {
		if !h.run.MatchOnly {
			lanes[h.run.lane]++
		}
	}
	jobs := make(map[jobKey]int, len(lanes))
	for l, n := range lanes {
		jobs[l.jobKey] += n
	}
	return jobs
}

// rate returns the share of their jobs' runs that the hits are in. Hits that a
// search found have no denominator, and so no rate.
func (p *Plan) rate(hits []*hit) (share float64, runs int, ok bool) {
	if len(hits) == 0 || slices.ContainsFunc(hits, func(h *hit) bool { return h.run.MatchOnly }) {
		return 0, 0, false
	}
	runs = p.tallyOf(hits).runs
	return float64(len(hits)) / float64(max(runs, 1)), runs, runs > 0
}
