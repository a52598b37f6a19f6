// Package history holds the runs on record and their hits, in time order and indexed for planning.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/timeparse"
)

// Day is the unit of the policy's longer spans.
const Day = 24 * time.Hour

// A History only grows, so that a backtest pays once for each run and not once for each tick.
type History struct {
	Runs       Runs
	Signatures map[string]*Signature
	Series     map[JobBranch]*Series
	// Later holds the failed runs, and those with hits, that are on record but started too late to count.
	Later []*model.Run
	// FirstHitChanges counts the times that a signature got a first hit, or an earlier one.
	FirstHitChanges int
	// These number the jobs, and the pull requests and developers' branches, from 1.
	jobs    map[Job]int
	changes map[change]int
	policy  *model.Policy
	until   time.Time
	// added holds the runs in the order in which they came.
	added   Runs
	variant variant
}

// A Job names a job. Jobs of two sources may share a name.
type Job struct{ Source, Name string }

// A JobBranch is the unit in which rates are counted. All developers' branches are one, with Topic set and no name.
type JobBranch struct {
	Job    Job
	Branch string
	Topic  bool
}

// A Series holds the runs of one job on one branch, but for those that a search found, which are no denominator.
type Series struct {
	JobBranch
	Runs     Runs
	jobIndex int
}

// A change is a pull request or a developer's branch. Without a repository, its source tells it from others of its name.
type change struct{ repo, number, branch string }

// A Signature has its best-ranked hit in each run: in Hits where that is
// evidence of a bug, and in InPassing where a passing run merely printed it.
type Signature struct {
	model.Known
	Hits, InPassing Hits
	// Textless is set for a job's time-outs and for its unexplained failures, which have no text in any log.
	Textless bool
	// OfTest is set for one that stands for a bug's failures in a test that was split off. No other joins it.
	OfTest bool
	// HasOtherKinds is set if any of its hits is neither a failed test nor a crash.
	HasOtherKinds bool
	// LastSeen is the start of the newest run that has it.
	LastSeen time.Time
	subjects map[string]struct{}
}

// New indexes the runs that started no later than until.
func New(facts model.Facts, until time.Time, policy *model.Policy) *History {
	h := &History{Series: map[JobBranch]*Series{}, Signatures: map[string]*Signature{}, policy: policy, until: until}
	h.jobs, h.changes = map[Job]int{}, map[change]int{}
	runs := make([]*model.RunHits, 0, len(facts.Runs))
	for i := range facts.Runs {
		if r := &facts.Runs[i]; !r.Run.Started.After(until) {
			runs = append(runs, r)
		} else if len(r.Hits) > 0 || r.Run.Result == model.Failed {
			h.Later = append(h.Later, &r.Run)
		}
	}
	slices.SortFunc(runs, func(a, b *model.RunHits) int { return compareRuns(&a.Run, &b.Run) })
	for _, r := range runs {
		h.Add(*r, facts.Signatures)
	}
	return h
}

// Add adds a run that the history does not have yet, and keeps its hits, which must not change. It is quickest with runs in time order.
func (h *History) Add(in model.RunHits, known map[string]model.Known) {
	if in.Run.Result == model.Aborted {
		return
	}
	// A failure that the user ignores still explains its run.
	if r := h.add(in.Run, in.Hits, known); r.TimedOut || len(r.Hits) == len(in.Hits) {
		h.addTextless(r)
	}
}

func (h *History) add(run model.Run, hits []model.Hit, known map[string]model.Known) *Run {
	r := &Run{Run: run, Series: h.seriesOf(&run)}
	h.added = append(h.added, r)
	if r.Change != "" || r.Series.Topic {
		c := change{repo: cmp.Or(r.Repo, r.Source), number: r.Change}
		if r.Series.Topic {
			c.branch = r.Branch
		}
		r.ChangeIndex = cmp.Or(h.changes[c], len(h.changes)+1)
		h.changes[c] = r.ChangeIndex
	}
	var at int
	for h.Runs, at = h.Runs.insert(r); at < len(h.Runs); at++ {
		h.Runs[at].Index = at
	}
	if !r.MatchOnly {
		r.Series.Runs, _ = r.Series.Runs.insert(r)
	}
	if len(hits) > 0 || r.Result == model.Failed {
		r.Hash = RunHash(r.ID)
		h.addHits(r, hits, known)
	}
	return r
}

func (h *History) seriesOf(r *model.Run) *Series {
	key := JobBranch{Job: Job{r.Source, r.Job}, Topic: isTopic(r, h.policy)}
	if !key.Topic {
		key.Branch = r.Branch
	}
	if h.Series[key] == nil {
		h.jobs[key.Job] = cmp.Or(h.jobs[key.Job], len(h.jobs)+1)
		h.Series[key] = &Series{JobBranch: key, jobIndex: h.jobs[key.Job]}
	}
	return h.Series[key]
}

func (h *History) addHits(r *Run, hits []model.Hit, known map[string]model.Known) {
	sorted := make([]Hit, len(hits))
	for i := range hits {
		sorted[i] = Hit{&hits[i], r}
	}
	slices.SortFunc(sorted, func(a, b Hit) int { return cmp.Or(cmp.Compare(a.Signature, b.Signature), cmp.Compare(a.Rank, b.Rank)) })
	r.Hits = sorted[:0]
	var last *Signature
	for _, hit := range sorted {
		s := h.signatureOf(hit.Signature, known)
		if s == nil {
			continue
		}
		s.addSubject(hit.Subject)
		r.Hits = append(r.Hits, hit)
		r.FailedTests = r.FailedTests || IsTestOrCrash(hit.Kind) && !hit.Flaky
		if s == last {
			continue
		}
		if last = s; IsTestOrCrash(hit.Kind) {
			r.Tests++
		}
		h.insert(s, &r.Hits[len(r.Hits)-1])
	}
}

// signatureOf returns nil for a signature that is ignored or has no example.
func (h *History) signatureOf(id string, known map[string]model.Known) *Signature {
	s := h.Signatures[id]
	if s == nil {
		if k, ok := known[id]; ok && !k.Signature.Ignored {
			s = &Signature{Known: k}
			h.Signatures[id] = s
		}
	}
	return s
}

func (h *History) insert(s *Signature, hit *Hit) {
	s.HasOtherKinds = s.HasOtherKinds || !IsTestOrCrash(hit.Kind)
	s.LastSeen = timeparse.Later(s.LastSeen, hit.Run.Started)
	hits := &s.InPassing
	if IsEvidence(hit.Run.Result, hit.Kind) {
		hits = &s.Hits
	}
	at, isNewest := len(*hits), hit.Run.Index == len(h.Runs)-1
	for !isNewest && at > 0 && (*hits)[at-1].Run.Index > hit.Run.Index {
		at--
	}
	if *hits = slices.Insert(*hits, at, hit); at == 0 {
		h.FirstHitChanges++
	}
}

// IsEvidence reports whether a failure is evidence of a bug. In a passing run only
// a failed test or a crash is: failing and then passing is what a flake does.
func IsEvidence(result model.Result, kind fingerprint.Kind) bool {
	return result == model.Failed || result == model.Passed && IsTestOrCrash(kind)
}

// IsTestOrCrash reports whether a failure of this kind is one for certain, unlike a line that looks like an error.
func IsTestOrCrash(kind fingerprint.Kind) bool {
	return kind == fingerprint.KindTest || kind == fingerprint.KindCrash
}
