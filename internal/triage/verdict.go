package triage

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// A Verdict says where a bug stands, and why.
type Verdict struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Runs counts the runs that it hit in the window, and Independent those that count towards the threshold.
	Runs  int   `json:"runs"`
	State State `json:"state"`
	// Issue is a URL or a path, empty if the bug has none.
	Issue       string           `json:"issue"`
	IssueKey    string           `json:"issue_key,omitempty"`
	Reason      string           `json:"reason"`
	Kind        fingerprint.Kind `json:"kind"`
	Independent int              `json:"independent_runs"`
	Changes     int              `json:"changes"`
	Impact      float64          `json:"impact"`
	First       time.Time        `json:"first,omitzero"`
	Latest      time.Time        `json:"latest,omitzero"`
	// Days counts its hits on each of the last days, oldest first.
	Days []int `json:"days"`
	// Jobs names the jobs that it hit in the window, most often first.
	Jobs []string `json:"jobs"`
	// Signatures lists those that runs on record have.
	Signatures []string `json:"signatures"`
	// FoldedUnder is the id of the bug whose issue it shares.
	FoldedUnder string `json:"folded_under,omitempty"`
}

// Verdicts returns the bugs in the given states, or with none given all bugs, the highest impact first.
func (p *Plan) Verdicts(states ...State) []Verdict {
	verdicts, _ := p.Top(len(p.bugs), states...)
	return verdicts
}

// Top returns the first n of [Plan.Verdicts], and how many more there are.
func (p *Plan) Top(n int, states ...State) (verdicts []Verdict, more int) {
	bugs := slices.DeleteFunc(p.ranked(), func(b *bug) bool {
		// Passing runs print many an error that never comes near a failed one.
		return len(states) > 0 && !slices.Contains(states, b.state) || len(b.all) == 0 && len(b.parts) == 0
	})
	bugs, more = bugs[:min(n, len(bugs))], max(len(bugs)-n, 0)
	verdicts = make([]Verdict, len(bugs))
	// Wording thousands of titles is worth every core.
	cores := min(runtime.GOMAXPROCS(0), len(bugs))
	var wg sync.WaitGroup
	for core := range cores {
		wg.Go(func() {
			for i := core; i < len(bugs); i += cores {
				verdicts[i] = p.verdict(bugs[i])
			}
		})
	}
	wg.Wait()
	return verdicts, more
}

// Verdict returns one bug, by an id that [Plan.Find] gave.
func (p *Plan) Verdict(id string) Verdict { return p.verdict(p.byID[id]) }

func (p *Plan) verdict(b *bug) Verdict {
	v := Verdict{
		ID: b.id, Title: p.title(b), Runs: len(b.seen), State: b.state, Reason: sentence(b.reason), Kind: b.anchor.Example.Kind,
		Independent: b.independent, Changes: changes(b.seen), Impact: b.impact, Days: p.days(b.all, p.in.Now), Signatures: []string{},
	}
	if b.reason == "" {
		v.Reason = sentence(p.whyNot(b))
	}
	if b.issue != nil {
		v.Issue, v.IssueKey = b.issue.URL, b.issue.Key
	}
	if b.state == Folded {
		v.FoldedUnder = b.head.id
	}
	if len(b.all) > 0 {
		v.First, v.Latest = b.all[0].run.Started, b.all[len(b.all)-1].run.Started
	}
	jobs := map[string]int{}
	for _, h := range b.seen {
		jobs[h.run.Job]++
	}
	v.Jobs = append([]string{}, byCount(jobs)...)
	for _, s := range b.signatures {
		v.Signatures = append(v.Signatures, s.Signature.ID)
	}
	slices.Sort(v.Signatures)
	return v
}

func (p *Plan) title(b *bug) string {
	switch {
	case b.anchor.Example.Kind != "":
		return title(p.wordTitle, b.anchor.Example, p.subjects(b))
	case b.issue != nil:
		return b.issue.Title
	}
	return "Bug " + b.id
}

// subjects lists what the bug hit in its latest runs, most often first.
func (p *Plan) subjects(b *bug) []string {
	const runs = 50
	subjects := map[string]int{}
	for _, first := range b.all[max(0, len(b.all)-runs):] {
		for _, h := range first.run.hits {
			if h.Signature == first.Signature || len(b.signatures) > 1 && p.bySignature[h.Signature] == b {
				subjects[h.Subject]++
			}
		}
	}
	return byCount(subjects)
}

// Find returns the id of the bug that a person means by a bug's id, one of its
// signatures, the start of either, or its issue's key or address.
func (p *Plan) Find(name string) (string, error) {
	const shortest = 4
	name = strings.TrimSpace(name)
	prefix := strings.ToLower(name)
	if b := p.byID[prefix]; b != nil {
		return b.id, nil
	}
	if b := p.bySignature[prefix]; b != nil {
		return b.id, nil
	}
	var found []string
	for _, b := range p.bugs {
		for _, issue := range append(slices.Clip(b.own), b.issue) {
			if issue != nil && name != "" && (strings.EqualFold(issue.Key, name) || issue.URL == name) {
				found = append(found, b.id)
			}
		}
	}
	for _, names := range []map[string]*bug{p.byID, p.bySignature} {
		for key, b := range names {
			if len(prefix) >= shortest && strings.HasPrefix(key, prefix) {
				found = append(found, b.id)
			}
		}
	}
	slices.Sort(found)
	switch found = slices.Compact(found); len(found) {
	case 0:
		return "", fmt.Errorf("no bug has the id, signature or issue %q", name)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%q fits %d bugs, such as %s and %s; give the whole id", name, len(found), found[0], found[1])
}

// BugOn returns the id of the bug that an issue is for, or "".
func (p *Plan) BugOn(tracker, id string) string {
	issue := p.issues[issueKey{tracker, id}]
	for _, b := range p.bugs {
		if issue != nil && (b.issue == issue || slices.Contains(b.own, issue)) {
			return b.id
		}
	}
	return ""
}

// IssueOf returns the issue that stands for a bug, or nil.
func (p *Plan) IssueOf(id string) *model.Tracked { return p.byID[id].issue }

// Parts returns the bug's id, and those of the bugs that were merged into it.
func (p *Plan) Parts(id string) []string {
	ids := []string{id}
	for _, part := range p.byID[id].parts {
		if part.into != nil {
			ids = append(ids, part.Bug.Bug)
		}
	}
	return ids
}

// Signature returns a signature that a run on record has.
func (p *Plan) Signature(id string) (model.Known, bool) {
	s := p.in.History.signatures[id]
	if s == nil {
		return model.Known{}, false
	}
	return s.Known, true
}

// Match maps those of the given signatures that would join a known bug to that bug's id.
func (p *Plan) Match(signatures []fingerprint.Signature) map[string]string {
	matches := map[string]string{}
	var unknown []fingerprint.Signature
	for _, s := range signatures {
		if b := p.bySignature[s.ID]; b != nil {
			matches[s.ID] = b.id
		} else {
			unknown = append(unknown, s)
		}
	}
	if len(unknown) == 0 {
		return matches
	}
	for id, anchor := range fingerprint.Group(unknown, p.anchors()) {
		if b := p.bySignature[anchor]; b != nil {
			matches[id] = b.id
		}
	}
	return matches
}

func (p *Plan) anchors() []fingerprint.Signature {
	var anchors []fingerprint.Signature
	for _, b := range p.bugs {
		if p.bySignature[b.anchor.Signature.ID] == b && (len(b.all) > 0 || len(b.parts) > 0) {
			anchors = append(anchors, b.anchor.Signature)
		}
	}
	return anchors
}

// Anchor returns the signature that a bug's others were compared with.
func (p *Plan) Anchor(id string) string { return p.byID[id].anchor.Signature.ID }
