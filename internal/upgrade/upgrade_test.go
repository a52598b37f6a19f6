package upgrade_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/upgrade"
)

var (
	now       = time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)
	signer, _ = fingerprint.New(fingerprint.Rules{})

	wrapper = failure(90, "the release script gave up after its third stage")
	ledger  = failure(10, "ledger checksum differs from the journal after compaction")
	coupon  = failure(20, "coupon store is sealed for auditing until further notice")
	parcel  = failure(30, "parcel weight missing in every shipping manifest entry")
)

func failure(line int, message string) fingerprint.Failure {
	f := fingerprint.Failure{Kind: fingerprint.KindError, Line: line, Message: message, Cause: message}
	f.Signature = signer.Sign(f).ID
	return f
}

type failures = []fingerprint.Failure

// A past is a database in the middle of an upgrade. An old signature is the new one with "old" before it.
type past struct {
	*testing.T
	facts   model.Facts
	records model.Records
	former  model.Former
}

func newPast(t *testing.T) *past {
	return &past{T: t, facts: model.Facts{Signatures: map[string]model.Known{}},
		former: model.Former{Hits: map[string][]model.Hit{}, Texts: map[string]fingerprint.Failure{}}}
}

// runs adds n runs with what the old version found in them, and what the new one finds.
func (p *past) runs(n int, before, after failures) {
	hit := func(f fingerprint.Failure, signature string, i int) model.Hit {
		return model.Hit{Signature: signature, Kind: f.Kind, Subject: f.Subject, File: "log", Line: f.Line, Rank: i + 1}
	}
	for range n {
		id := fmt.Sprint(len(p.facts.Runs))
		r := model.RunHits{Run: model.Run{ID: id, Result: model.Failed, LogsRead: true, Started: now.Add(time.Duration(len(p.facts.Runs)-100) * time.Hour)}}
		for i, f := range before {
			p.former.Hits[id], p.former.Texts["old"+f.Signature] = append(p.former.Hits[id], hit(f, "old"+f.Signature, i)), f
		}
		for i, f := range after {
			r.Hits, p.facts.Signatures[f.Signature] = append(r.Hits, hit(f, f.Signature, i)), model.Known{Signature: signer.Sign(f), Example: f}
		}
		p.facts.Runs = append(p.facts.Runs, r)
	}
}

// pin adds an old bug that is "open", "closed" or "muted".
func (p *past) pin(id, state string, f fingerprint.Failure) {
	m := model.Member{Bug: id, Signatures: []string{"old" + f.Signature}}
	p.records.Bugs = append(p.records.Bugs, model.Bug{Member: m, Example: f, Carry: model.Carry{Stage: model.CarryPending}})
	if state == "muted" {
		p.records.Apply(model.Change{Decisions: []model.Decision{{Type: model.Mute, Bug: id}}})
		return
	}
	issue := model.Issue{Tracker: "files", ID: id, Closed: state == "closed", Reason: model.NotPlanned, Marker: &model.Marker{Member: m}}
	p.records.Issues = append(p.records.Issues, model.Tracked{Issue: issue})
}

// carry returns the number of orphans, and a function that checks which pinned bug a failure now belongs to.
func (p *past) carry(u model.Upgrade) (orphans int, check func(f fingerprint.Failure, want string)) {
	planner, err := triage.NewPlanner(model.Policy{Window: 7 * history.Day, Threshold: 3, StormSize: 20, Trackers: []string{"files"}}, signer)
	if err != nil {
		p.Fatal(err)
	}
	h := history.New(p.facts, now, &model.Policy{})
	result := upgrade.Carry(upgrade.Input{
		Planner: planner, Fingerprinter: signer, Records: &p.records, History: h, Now: now, Window: 7 * history.Day, Upgrade: u, Former: p.former,
	})
	p.records.Apply(result.Change)
	p.former = model.Former{}
	plan := planner.Plan(triage.Input{History: h, Records: &p.records, Now: now})
	return len(result.Orphans), func(f fingerprint.Failure, want string) {
		p.Helper()
		got := ""
		if b := plan.BugWith(f.Signature); len(b.Pinned) > 0 {
			got = b.ID
		}
		if got != want {
			p.Errorf("%q belongs to the pinned bug %q, want %q", f.Message, got, want)
		}
	}
}

var begun = model.Upgrade{Began: now, Judged: now}

func TestAWrapperKeepsItsLargestCause(t *testing.T) {
	for state, want := range map[string]string{"open": "w", "closed": "", "muted": ""} {
		p := newPast(t)
		p.pin("w", state, wrapper)
		p.runs(2, failures{wrapper}, failures{coupon})
		p.runs(3, failures{wrapper}, failures{ledger})
		p.runs(2, failures{wrapper}, failures{parcel})
		_, check := p.carry(begun)
		check(ledger, want) // It is in less than half of the runs, so no decision silences it.
		check(coupon, "")
		check(parcel, "")
	}
}

func TestAMutedWrapperDoesNotSilenceAFiledCause(t *testing.T) {
	for _, filed := range (failures{ledger, parcel}) {
		p := newPast(t)
		p.pin("a", "muted", wrapper)
		p.pin("b", "open", filed)
		p.runs(3, failures{wrapper, filed}, failures{ledger})
		p.runs(3, failures{wrapper}, failures{ledger})
		_, check := p.carry(begun)
		check(ledger, "b")
	}
}

func TestALineThatSankBelowTheRealCause(t *testing.T) {
	p := newPast(t)
	p.pin("w", "open", wrapper)
	p.runs(3, failures{wrapper}, failures{ledger, wrapper})
	_, check := p.carry(begun)
	check(ledger, "w")
	check(wrapper, "w")
}

func TestAFailureThatIsNowReadAsTwo(t *testing.T) {
	p := newPast(t)
	block := ledger
	block.Excerpt = ledger.Message + "\n" + coupon.Message
	p.pin("l", "muted", block)
	p.runs(3, failures{block}, failures{ledger, parcel, coupon})
	_, check := p.carry(begun)
	check(coupon, "l")
	check(parcel, "")
}

func TestARunnersLineBecomesItsJobsTimeOuts(t *testing.T) {
	p := newPast(t)
	p.pin("w", "closed", wrapper)
	p.runs(6, failures{wrapper}, failures{wrapper})
	for i := range p.facts.Runs {
		p.facts.Runs[i].Run.Job, p.facts.Runs[i].Run.TimedOut = fmt.Sprint("job ", i%3), true
	}
	_, check := p.carry(begun)
	for _, r := range history.New(p.facts, now, &model.Policy{}).Runs {
		check(fingerprint.Failure{Signature: r.Textless.Signature, Message: r.Job}, "w")
	}
}

func TestAChronicFailureDoesNotTakeAnothersPlace(t *testing.T) {
	p := newPast(t)
	p.pin("w", "open", wrapper)
	p.runs(3, failures{coupon, wrapper}, failures{coupon, ledger})
	_, check := p.carry(begun)
	check(ledger, "w")
	check(coupon, "")
}

func TestAnIssueWithNothingLeftIsReported(t *testing.T) {
	p := newPast(t)
	p.pin("w", "open", wrapper)
	p.runs(1, failures{ledger, wrapper}, failures{ledger})
	p.runs(1, failures{coupon, wrapper}, failures{coupon})
	p.runs(1, failures{parcel, wrapper}, failures{parcel})
	orphans, check := p.carry(begun)
	if check(ledger, ""); orphans != 1 {
		t.Errorf("%d orphans, want 1", orphans)
	}
}

func TestABugWithoutLogsIsFoundByItsExcerpt(t *testing.T) {
	p := newPast(t)
	old := wrapper
	old.Excerpt = "error: unneeded `return` statement\n --> src/till.rs:8:5\n  |\n8 |     return sum;\n  |\n  = note: `-D clippy::needless-return` implied by `-D warnings`"
	log, err := signer.Read(strings.NewReader(old.Excerpt + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	p.pin("w", "open", old)
	p.former.Texts["old"+old.Signature] = old
	p.carry(begun)
	p.runs(1, nil, log.Failures)
	_, check := p.carry(model.Upgrade{})
	check(log.Failures[0], "w")
}

func TestABugWithoutRunsIsFoundLaterByItsText(t *testing.T) {
	p := newPast(t)
	p.pin("l", "closed", ledger)
	p.carry(begun)
	longer := failure(1, ledger.Cause+"\nthe volume was resized, remounted read-only and then checked twice by an operator on duty")
	other := failure(1, "ledger checksum was never written")
	p.runs(1, nil, failures{other})
	p.carry(model.Upgrade{})
	p.runs(1, nil, failures{longer})
	_, check := p.carry(model.Upgrade{})
	check(longer, "l")
	check(other, "")
	if stage := p.records.Bugs[0].Carry.Stage; stage != "" {
		t.Errorf("the bug is still %s", stage)
	}
}
