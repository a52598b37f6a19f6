package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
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

// Scan groups the failures of some runs, with no policy and no memory. Its
// bugs have the ids and titles that a first cycle on the same runs gives them.
func Scan(f *fingerprint.Fingerprinter, outcomes []model.Outcome) Scanned {
	var policy model.Policy
	h := history.New(factsOf(f, outcomes), endOfTime, &policy)
	bugs := identity.NewResolver(&policy, f).Resolve(h, &model.Records{}, endOfTime, identity.Shortcuts{})

	scanned, seen, places := Scanned{Bugs: []ScannedBug{}}, map[string]bool{}, map[*identity.Bug][]Place{}
	for _, o := range withoutNoise(outcomes) {
		if !seen[o.Run.ID] {
			seen[o.Run.ID] = true
			scanned.count(&o)
		}
		for _, x := range o.Failures {
			if b := bugs.BySignature[x.Signature]; b != nil && history.IsEvidence(o.Run.Result, x.Kind) {
				places[b] = append(places[b], Place{o.Run.ID, x.File, x.Line, x.EndLine, x.Rank})
			}
		}
	}
	for b, found := range places {
		slices.SortFunc(found, func(a, b Place) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rank, b.Rank))
		})
		runs := map[string]bool{}
		for _, p := range found {
			runs[p.Run] = true
		}
		scanned.Bugs = append(scanned.Bugs, ScannedBug{b.ID, b.Title(), b.Anchor.Example.Kind, len(runs), found})
	}
	slices.SortFunc(scanned.Bugs, func(a, b ScannedBug) int {
		return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.ID, b.ID))
	})
	return scanned
}

var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// factsOf gives each signature the example that the database would: the one with the least key.
func factsOf(f *fingerprint.Fingerprinter, outcomes []model.Outcome) model.Facts {
	facts, least := model.Facts{Signatures: map[string]model.Known{}}, map[string]int64{}
	for _, o := range outcomes {
		run := model.RunHits{Run: o.Run, Hits: make([]model.Hit, 0, len(o.Failures))}
		for i := range o.Failures {
			hit := model.HitOf(&o.Failures[i])
			run.Hits = append(run.Hits, hit)
			if key, ok := least[hit.Signature]; !ok || hit.Text < key {
				x := &o.Failures[i]
				least[x.Signature] = hit.Text
				facts.Signatures[x.Signature] = model.Known{Example: fingerprint.Failure{
					Signature: x.Signature, Kind: x.Kind, Subject: x.Subject, Message: x.Message, Cause: x.Cause, Path: x.Path,
				}}
			}
		}
		facts.Runs = append(facts.Runs, run)
	}
	for id, known := range facts.Signatures {
		facts.Signatures[id] = model.KnownOf(f, id, known.Example)
	}
	return facts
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
	if len(inPassing) == 0 {
		return outcomes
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
