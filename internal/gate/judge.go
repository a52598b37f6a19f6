package gate

import (
	"fmt"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

// A Judgement says whether a run may go on, and what is known of each failure.
type Judgement struct {
	Result Result `json:"result"`
	// Reasons is empty unless the result is [Failed].
	Reasons  []Reason `json:"reasons"`
	Failures []Judged `json:"failures"`
}

// A Result is the judgement of a whole run.
type Result string

// The results. Only with Failed does a job stay red.
const (
	Passed  Result = "passed"
	Excused Result = "excused"
	Failed  Result = "failed"
)

// OK reports whether the run passed or is excused.
func (j Judgement) OK() bool { return j.Result == Passed || j.Result == Excused }

// A Verdict is what is known of one failure.
type Verdict string

// The verdicts.
const (
	Known       Verdict = "known"       // it is of a bug on record
	New         Verdict = "new"         // it is of none
	Unexplained Verdict = "unexplained" // the log gives no cause
	Noise       Verdict = "noise"       // passing runs print it too
	Ignored     Verdict = "ignored"     // an ignore rule matches
)

// Judged is a failure with its verdict.
type Judged struct {
	Verdict Verdict `json:"verdict"`
	// Blocks is set if this failure keeps the run red.
	Blocks    bool             `json:"blocks"`
	Title     string           `json:"title"`
	Kind      fingerprint.Kind `json:"kind"`
	Subject   string           `json:"subject"`
	Message   string           `json:"message"`
	File      string           `json:"file,omitempty"`
	Line      int              `json:"line"`
	Signature string           `json:"signature"`
	// Flaky is set for a test that passed on a retry.
	Flaky bool `json:"flaky,omitempty"`
	// Bug is set if the verdict is [Known].
	Bug *Bug `json:"bug,omitempty"`
}

// Excused reports whether a quarantine keeps the failure from blocking its run.
func (j Judged) Excused() bool {
	return !j.Blocks && !j.Flaky && j.Bug != nil && j.Bug.Quarantine != nil
}

// A Bug is what a judgement tells of a known bug.
type Bug struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Issue is a URL or a path, empty if the bug has none.
	Issue    string `json:"issue"`
	IssueKey string `json:"issue_key,omitempty"`
	// Hits counts the window's runs that it hit, out of Runs, which is 0 where there is no denominator.
	Hits int `json:"hits"`
	Runs int `json:"runs"`
	// Quarantine is nil unless one is in force.
	Quarantine *model.QuarantineState `json:"quarantine,omitempty"`
}

// Judge judges a run by the bugs on record. It redacts and signs the failures again with f, which made those bugs' signatures.
func Judge(run Run, f *fingerprint.Fingerprinter, bugs service.Bugs) Judgement {
	j := &judge{
		Judgement: Judgement{Result: Failed, Reasons: []Reason{}, Failures: []Judged{}},
		f:         f, bugs: bugs, precedents: map[string]*precedent{}, byTest: map[string][]*precedent{},
	}
	if len(run.Failures) > MaxFailures || len(run.Asides) > maxAsides {
		run.Failures, run.Asides = run.Failures[:min(len(run.Failures), MaxFailures)], nil
		j.add(newReason(TooMany, ""))
	}
	if run.Algorithm != model.Algorithm(f.Version()) {
		j.add(newReason(OtherVersion, ""))
	}
	signatures, subjects := make([]fingerprint.Signature, len(run.Failures)), make([]string, len(run.Failures))
	for i, failure := range run.Failures {
		signatures[i], subjects[i] = f.Sign(failure.Failure), f.Redact(failure.Subject)
	}
	matches := bugs.Match(signatures, subjects)
	for i, failure := range run.Failures {
		judged, objection := j.failure(failure, signatures[i], matches[i])
		if judged.Blocks = objection != "" && !failure.Flaky && !run.Passed; judged.Blocks {
			j.add(newReason(objection, judged.Title))
		}
		j.Failures = append(j.Failures, judged)
	}
	if run.Passed {
		j.Result, j.Reasons = Passed, []Reason{}
		return j.Judgement
	}
	for _, reason := range run.Reasons {
		j.add(Reason{Code(short(f, string(reason.Code))), humanize.Truncate(f.Redact(reason.Sentence), 3*maxText)})
	}
	switch {
	case len(j.Reasons) > 0: // the asides would only add to the list
	case len(j.precedents) == 0:
		j.add(newReason(NoCause, ""))
	case !run.Counted:
		j.add(newReason(UnknownRunner, ""))
	default:
		for _, aside := range run.Asides {
			j.aside(aside)
		}
	}
	if len(j.Reasons) == 0 {
		j.Result = Excused
	}
	return j.Judgement
}

// A judge is one call of [Judge].
type judge struct {
	Judgement
	f    *fingerprint.Fingerprinter
	bugs service.Bugs
	// precedents holds those of the run's quarantined bugs by id, and byTest by the tests that they hit in it.
	precedents map[string]*precedent
	byTest     map[string][]*precedent
}

// failure judges a failure that would join the bug with this id, if any. The code is empty if it can be excused.
func (j *judge) failure(failure Failure, s fingerprint.Signature, id string) (Judged, Code) {
	judged := Judged{
		Verdict: New, Title: j.f.Title(failure.Failure), Kind: fingerprint.Kind(short(j.f, string(failure.Kind))),
		Subject: short(j.f, failure.Subject), Message: short(j.f, failure.Message), File: short(j.f, failure.File),
		Line: failure.Line, Signature: s.ID, Flaky: failure.Flaky,
	}
	switch {
	case s.Ignored:
		// The rule keeps issues from being filed. Only a quarantine lets a failed test or build through.
		if judged.Verdict = Ignored; failure.isTest() || failure.Kind == fingerprint.KindBuild {
			return judged, NotQuarantined
		}
		return judged, ""
	case failure.Guess:
		judged.Verdict = Unexplained
		return judged, NoCause
	case !failure.isTest() && j.bugs.IsNoise(s.ID):
		judged.Verdict = Noise
		return judged, ""
	case id == "":
		return judged, NewFailure
	}
	v := j.bugs.Verdict(id)
	judged.Verdict = Known
	judged.Bug = &Bug{
		ID: v.ID, Title: v.Title, Issue: v.Issue, IssueKey: v.IssueKey, Hits: v.Runs, Runs: j.bugs.Denominator(id), Quarantine: v.Quarantine,
	}
	if v.Quarantine == nil || failure.Flaky {
		return judged, NotQuarantined
	}
	p := j.precedents[id]
	if p == nil {
		p = &precedent{Precedent: j.bugs.Precedent(id), f: j.f}
		j.precedents[id] = p
	}
	for _, test := range []string{failure.Subject, ""} {
		if !slices.Contains(j.byTest[test], p) {
			j.byTest[test] = append(j.byTest[test], p)
		}
	}
	return judged, p.objection(failure.Failure, s)
}

// aside adds a reason unless the message is explained: by an ignore rule, by passing runs, or by the earlier failures of its test.
func (j *judge) aside(a Aside) {
	s, message := j.f.Sign(a.Failure.Failure), j.f.Redact(a.Message)
	code, explains := OtherCause, func(p *precedent) bool { return p.hasPrinted(message) }
	switch a.Role {
	case "remark":
	case "place":
		explains = func(p *precedent) bool { return p.hasFailedAt(message) }
	default:
		if !a.isTest() && (s.Ignored || j.bugs.IsNoise(s.ID)) {
			return
		}
		code, explains = OtherError, func(p *precedent) bool {
			return slices.ContainsFunc(p.Signatures, func(known fingerprint.Signature) bool { return fingerprint.Same(s, known) })
		}
	}
	precedents := j.byTest[a.Subject]
	if precedents == nil {
		precedents = j.byTest[""]
	}
	if slices.ContainsFunc(precedents, explains) {
		return
	}
	j.add(newReason(code, fmt.Sprintf("%s (%s)", short(j.f, message), placeOf(short(j.f, a.File), a.Line))))
	for i := range j.Failures {
		if f := &j.Failures[i]; a.Subject != "" && f.Subject == short(j.f, a.Subject) && !f.Flaky {
			f.Blocks = true
		}
	}
}

func (j *Judgement) add(reason Reason) { j.Reasons = withReason(j.Reasons, reason) }
