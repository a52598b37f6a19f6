package service

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/order"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/identity"
)

// Scanned holds the bugs in a set of runs, most runs first.
type Scanned struct {
	Runs int          `json:"runs"`
	Bugs []ScannedBug `json:"bugs"`
	// Passed counts the passing runs, and Unexplained the failed ones in which no failure was found.
	Passed      int `json:"passed"`
	Unexplained int `json:"unexplained"`
}

// A ScannedBug is a bug with every place where it occurs.
type ScannedBug struct {
	ID          string           `json:"id"`
	Title       string           `json:"title"`
	Kind        fingerprint.Kind `json:"kind"`
	Runs        int              `json:"runs"`
	Occurrences []Place          `json:"occurrences"`
}

// A Place is where a failure stands.
type Place struct {
	Run     string `json:"run"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	Rank    int    `json:"rank"`
}

// Scan groups the failures of some runs, with no policy and no memory.
func Scan(f *fingerprint.Fingerprinter, outcomes []model.Outcome) Scanned {
	type found struct {
		run *model.Run
		*model.Occurrence
	}
	var all []found
	scanned := Scanned{Bugs: []ScannedBug{}}
	seen := map[string]bool{}
	signatures := map[string]fingerprint.Signature{}
	outcomes = withoutNoise(outcomes)
	for i := range outcomes {
		o := &outcomes[i]
		if !seen[o.Run.ID] {
			seen[o.Run.ID] = true
			scanned.count(o)
		}
		for j := range o.Failures {
			failure := &o.Failures[j]
			if !history.IsEvidence(o.Run.Result, failure.Kind) {
				continue
			}
			all = append(all, found{&o.Run, failure})
			if _, ok := signatures[failure.Signature]; !ok {
				signatures[failure.Signature] = f.Sign(failure.Failure)
			}
		}
	}
	anchors := fingerprint.Group(slices.Collect(maps.Values(signatures)), nil)
	groups := map[string][]found{}
	for _, o := range all {
		anchor := cmp.Or(anchors[o.Signature], o.Signature)
		groups[anchor] = append(groups[anchor], o)
	}
	for anchor, members := range groups {
		bug := ScannedBug{ID: model.BugID(anchor)}
		runs, subjects := map[string]bool{}, map[string]int{}
		var example *fingerprint.Failure
		for _, o := range members {
			runs[o.run.ID] = true
			subjects[o.Subject]++
			bug.Occurrences = append(bug.Occurrences, Place{o.run.ID, o.File, o.Line, o.EndLine, o.Rank})
			if o.Signature == anchor && (example == nil || o.Cause < example.Cause) {
				example = &o.Failure
			}
		}
		slices.SortFunc(bug.Occurrences, func(a, b Place) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rank, b.Rank))
		})
		bug.Runs, bug.Kind, bug.Title = len(runs), example.Kind, f.Title(identity.WithSubject(*example, order.ByCount(subjects)))
		scanned.Bugs = append(scanned.Bugs, bug)
	}
	slices.SortFunc(scanned.Bugs, func(a, b ScannedBug) int {
		return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.ID, b.ID))
	})
	return scanned
}

// withoutNoise leaves out of each failed run the errors that a passing run of its job prints too, unless it has no others.
func withoutNoise(outcomes []model.Outcome) []model.Outcome {
	type jobError struct{ job, signature string }
	inPassing := map[jobError]bool{}
	for _, o := range outcomes {
		for _, failure := range o.Failures {
			if o.Run.Result == model.Passed && !history.IsTestOrCrash(failure.Kind) {
				inPassing[jobError{o.Run.Job, failure.Signature}] = true
			}
		}
	}
	outcomes = slices.Clone(outcomes)
	for i, o := range outcomes {
		rest := slices.DeleteFunc(slices.Clone(o.Failures), func(x model.Occurrence) bool { return inPassing[jobError{o.Run.Job, x.Signature}] })
		if o.Run.Result != model.Failed || len(rest) == 0 {
			continue
		}
		for j := range rest {
			rest[j].Rank = j + 1
		}
		outcomes[i].Failures = rest
	}
	return outcomes
}

func (s *Scanned) count(o *model.Outcome) {
	s.Runs++
	switch {
	case o.Run.Result == model.Passed:
		s.Passed++
	case o.Run.Result == model.Failed && len(o.Failures) == 0:
		s.Unexplained++
	}
}
