package state_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func fingerprinter(tb testing.TB, rules fingerprint.Rules) *fingerprint.Fingerprinter {
	tb.Helper()
	f, err := fingerprint.New(rules)
	must(tb, err)
	return f
}

// reading returns one failed run, with a failure for each cause.
func reading(f *fingerprint.Fingerprinter, id string, causes ...string) model.Reading {
	o := model.Outcome{Run: model.Run{ID: id, Source: "ci", Name: id, Job: "unit", Result: model.Failed, Started: noon, LogsRead: true}}
	for i, cause := range causes {
		failure := fingerprint.Failure{Line: i + 1, Kind: fingerprint.KindTest, Subject: "TestSync", Message: cause, Cause: cause, Excerpt: "> " + cause}
		failure.Signature = f.Sign(failure).ID
		o.Failures = append(o.Failures, model.Occurrence{Failure: failure, File: "log", Rank: i + 1})
	}
	return model.Reading{Source: "ci", Entry: id, Stamp: "1", Outcomes: []model.Outcome{o}}
}

// summary lists each run with its failures' excerpts.
func summary(t *testing.T, s *state.Store, f *fingerprint.Fingerprinter) string {
	t.Helper()
	facts, err := s.Facts(t.Context(), f)
	must(t, err)
	var lines []string
	for _, r := range facts.Runs {
		line := r.Run.ID
		for _, h := range r.Hits {
			failure, err := s.Failure(t.Context(), h.Text)
			must(t, err)
			if known := facts.Signatures[h.Signature]; f.Sign(known.Example).ID != h.Signature {
				t.Errorf("the example of %s is %+v", h.Signature, known.Example)
			}
			line += " " + failure.Excerpt
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestSave(t *testing.T) {
	f := fingerprinter(t, fingerprint.Rules{})
	with := func(r model.Reading, entry string, edit func(*model.Run)) model.Reading {
		r.Entry = entry
		edit(&r.Outcomes[0].Run)
		return r
	}
	match := func(r *model.Run) { r.MatchOnly = true }
	for name, c := range map[string]struct {
		readings []model.Reading
		want     string
	}{
		"again":             {[]model.Reading{reading(f, "a", "disk full"), reading(f, "a", "disk full")}, "a > disk full"},
		"changed":           {[]model.Reading{reading(f, "a", "disk full", "no route"), reading(f, "a", "bad input")}, "a > bad input"},
		"under a new id":    {[]model.Reading{reading(f, "a", "disk full"), with(reading(f, "b", "disk full"), "a", func(*model.Run) {})}, "b > disk full"},
		"match after whole": {[]model.Reading{reading(f, "a", "disk full"), with(reading(f, "a", "snippet"), "q", match)}, "a > disk full"},
		"whole after match": {[]model.Reading{with(reading(f, "a", "snippet"), "q", match), reading(f, "a", "disk full")}, "a > disk full"},
		"newer results":     {[]model.Reading{with(reading(f, "a", "old"), "q", match), with(reading(f, "b", "new"), "q", match)}, "a > old; b > new"},
		"cut copy last":     {[]model.Reading{with(reading(f, "a", "x", "y"), "q", match), with(reading(f, "a", "x"), "p", match)}, "a > x > y"},
		"cut copy first":    {[]model.Reading{with(reading(f, "a", "x"), "p", match), with(reading(f, "a", "x", "y"), "q", match)}, "a > x > y"},
		"equal copies":      {[]model.Reading{with(reading(f, "a", "x"), "p", match), with(reading(f, "a", "y"), "q", match)}, "a > x"},
		"equal, other way":  {[]model.Reading{with(reading(f, "a", "y"), "q", match), with(reading(f, "a", "x"), "p", match)}, "a > x"},
		"a copy read again": {[]model.Reading{with(reading(f, "a", "x", "y"), "q", match), with(reading(f, "a", "z"), "q", match)}, "a > z"},
		"logs since gone":   {[]model.Reading{reading(f, "a", "disk full"), with(reading(f, "a"), "a", func(r *model.Run) { r.LogsRead = false })}, "a > disk full"},
		"hostile names":     {[]model.Reading{with(reading(f, "a", "'); DROP TABLE runs; --"), "a\x00\xff", func(r *model.Run) { r.Job = "\x00\xfe" })}, "a > '); DROP TABLE runs; --"},
	} {
		t.Run(name, func(t *testing.T) {
			statetest.Each(t, func(t *testing.T, where state.Config) {
				s := statetest.Open(t, where)
				for _, r := range c.readings {
					must(t, s.Save(t.Context(), r))
				}
				if got := summary(t, s, f); got != c.want {
					t.Errorf("stored %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestARunComesBackWhole(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s, f := statetest.Open(t, where), fingerprinter(t, fingerprint.Rules{})
		run := model.Run{ID: "u", Source: "ci", Name: "n", Job: "j", Result: model.Passed, Started: noon, Finished: noon.Add(time.Hour),
			Branch: "b", Commit: "c", Change: "7", Repo: "r", URL: "u", LogsRead: true}
		must(t, s.Save(t.Context(), model.Reading{Source: "ci", Entry: "e", Stamp: "s", Outcomes: []model.Outcome{{Run: run}}}))
		facts, err := s.Facts(t.Context(), f)
		must(t, err)
		if diff := gocmp.Diff([]model.RunHits{{Run: run}}, facts.Runs); diff != "" {
			t.Errorf("runs (-want +got):\n%s", diff)
		}
		stamps, err := s.Stamps(t.Context(), "ci")
		must(t, err)
		sampled, err := s.Sampled(t.Context(), "ci", noon)
		must(t, err)
		later, err := s.Sampled(t.Context(), "ci", noon.Add(time.Second))
		must(t, err)
		if stamps["e"] != "s" || sampled["j"] != 1 || len(later) != 0 {
			t.Errorf("stamps %v, sampled %v, sampled later %v", stamps, sampled, later)
		}
	})
}

// Backtests and the simulation keep their records in memory, so the two must agree.
func TestCommitAgreesWithApply(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s, want := statetest.Open(t, where), &model.Records{}
		random := rand.New(rand.NewPCG(1, 2))
		for step := range 200 {
			change := randomChange(random, want)
			must(t, s.Commit(t.Context(), change))
			want.Apply(change)
			got, err := s.Records(t.Context())
			must(t, err)
			if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty(),
				cmpopts.SortSlices(func(a, b model.Tracked) int { return cmp.Compare(a.Tracker+a.ID, b.Tracker+b.ID) }),
				cmpopts.SortSlices(func(a, b model.Attempt) int { return cmp.Compare(a.Slot(), b.Slot()) })); diff != "" {
				t.Fatalf("step %d, %+v (-memory +database):\n%s", step, change, diff)
			}
		}
	})
}

func randomChange(random *rand.Rand, records *model.Records) (c model.Change) {
	pick := func(prefix string) string { return fmt.Sprint(prefix, random.IntN(5)) }
	bug := model.Bug{Member: model.Member{Bug: pick("bug"), Signatures: []string{pick("sig"), pick("other")}}}
	if random.IntN(2) == 0 {
		bug.Example = fingerprint.Failure{Kind: fingerprint.KindTest, Cause: pick("cause")}
	}
	attempt := model.Attempt{Action: model.Action{Type: model.AddComment, Tracker: "t", Issue: pick("issue"), Key: pick("key")}, Sent: noon}
	switch random.IntN(8) {
	case 0:
		c.Bugs = []model.Bug{bug}
	case 1:
		c.Bugs, c.Moves = []model.Bug{bug}, []model.Member{bug.Member}
	case 2:
		c.Decisions = []model.Decision{{Type: model.Mute, Bug: bug.Bug, At: noon}}
	case 3:
		if n := len(records.Decisions); n > 0 {
			d := records.Decisions[random.IntN(n)]
			d.UndoneBy = pick("lead")
			c.Decisions = []model.Decision{d}
		}
	case 4:
		c.Issues = []model.Tracked{{Issue: model.Issue{Tracker: pick("tracker"), ID: pick("issue"), Title: pick("title")}, Former: []string{pick("issue")}}}
	case 5:
		c.Attempts = []model.Attempt{attempt}
	case 6:
		c.Dropped = []string{attempt.Slot()}
	case 7:
		c.Forget = []string{pick("tracker")}
	}
	return c
}

func TestOneOriginIsOneDecision(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s := statetest.Open(t, where)
		for _, origin := range []string{"comment 1", "comment 1", "comment 2"} {
			must(t, s.Commit(t.Context(), model.Change{Decisions: []model.Decision{{Type: model.Mute, Bug: "b", Origin: origin}}}))
		}
		records, err := s.Records(t.Context())
		must(t, err)
		if len(records.Decisions) != 2 {
			t.Errorf("decisions: %+v, want two", records.Decisions)
		}
	})
}

func TestRecomputeSignaturesCarriesPinsOver(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s, before := statetest.Open(t, where), fingerprinter(t, fingerprint.Rules{})
		r := reading(before, "a", "tenant walrus has no quota left for uploads")
		if again, err := s.RecomputeSignatures(t.Context(), before); err != nil || again {
			t.Fatalf("signatures were recomputed in a new database: %t, %v", again, err)
		}
		must(t, s.Save(t.Context(), r))
		failure := r.Outcomes[0].Failures[0].Failure
		must(t, s.Commit(t.Context(), model.Change{Bugs: []model.Bug{{Member: model.Member{Bug: "bug", Signatures: []string{failure.Signature}}, Example: failure}}}))

		after := fingerprinter(t, fingerprint.Rules{Mask: []string{`tenant \w+`}})
		if again, err := s.RecomputeSignatures(t.Context(), after); err != nil || !again {
			t.Fatalf("new rules recomputed no signature: %t, %v", again, err)
		}
		records, err := s.Records(t.Context())
		must(t, err)
		if diff := gocmp.Diff([]string{failure.Signature, after.Sign(failure).ID}, records.Bugs[0].Signatures); diff != "" {
			t.Errorf("pins (-want +got):\n%s", diff)
		}
		if got := summary(t, s, after); got != "a "+failure.Excerpt {
			t.Errorf("stored %q", got)
		}
	})
}

func TestRedactLeavesNoCopy(t *testing.T) {
	const secret = "opensesame"
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s := statetest.Open(t, where)
		r := reading(fingerprinter(t, fingerprint.Rules{}), "a", "login with "+secret+" was refused")
		r.Outcomes[0].Run.Branch, r.Warnings, r.Outcomes[0].Failures[0].File = secret, []string{secret}, secret
		must(t, s.Save(t.Context(), r))
		note := &model.Note{Paragraphs: []model.Line{{{Text: secret}}}}
		must(t, s.Commit(t.Context(), model.Change{
			Bugs:     []model.Bug{{Member: model.Member{Bug: "bug"}, Example: r.Outcomes[0].Failures[0].Failure}},
			Issues:   []model.Tracked{{Issue: model.Issue{Tracker: "t", ID: "1", Title: secret}}},
			Attempts: []model.Attempt{{Action: model.Action{Type: model.AddComment, Title: secret, Note: note}}},
			Writes:   []model.Write{{Title: secret, At: noon}},
		}))
		f := fingerprinter(t, fingerprint.Rules{Redact: []string{`open\w+`}})
		must(t, s.Redact(t.Context(), f))

		facts, err := s.Facts(t.Context(), f)
		must(t, err)
		records, err := s.Records(t.Context())
		must(t, err)
		journal, err := s.Journal(t.Context(), "", time.Time{})
		must(t, err)
		all := fmt.Sprint(facts, records, *records.Attempts[0].Note, journal, summary(t, s, f))
		if strings.Contains(all, secret) || !strings.Contains(all, "was refused") {
			t.Errorf("after redacting: %s", all)
		}
		files, err := filepath.Glob(where.Path + "*")
		must(t, err)
		for _, file := range files {
			if data, _ := os.ReadFile(file); where.Path != "" && bytes.Contains(data, []byte(secret)) {
				t.Errorf("%s still holds the secret", file)
			}
		}
	})
}

func TestScratchLeavesTheOriginalAlone(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		f := fingerprinter(t, fingerprint.Rules{})
		empty, err := state.Scratch(t.Context(), where)
		must(t, err)
		must(t, empty.Close())
		if _, err := os.Stat(where.Path); err == nil {
			t.Error("a scratch copy made the database")
		}
		s := statetest.Open(t, where)
		must(t, s.Save(t.Context(), reading(f, "a", "disk full")))
		scratch, err := state.Scratch(t.Context(), where)
		must(t, err)
		defer func() { must(t, scratch.Close()) }()
		must(t, scratch.Save(t.Context(), reading(f, "b", "no route")))
		if copied, original := summary(t, scratch, f), summary(t, s, f); copied != "a > disk full; b > no route" || original != "a > disk full" {
			t.Errorf("the copy holds %q, and the original %q", copied, original)
		}
	})
}

func TestOneLeaseAtATime(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		first, second := statetest.Open(t, where), statetest.Open(t, where)
		lease, err := first.Lease(t.Context())
		must(t, err)
		brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := second.Lease(brief); err == nil {
			t.Fatal("two stores hold the lease")
		}
		must(t, lease.Release())
		lease, err = second.Lease(t.Context())
		must(t, err)
		must(t, lease.Release())
	})
}

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		f := fingerprinter(t, fingerprint.Rules{})
		var wg sync.WaitGroup
		for i := range 4 {
			wg.Go(func() {
				s, err := state.Open(t.Context(), where)
				if err != nil {
					t.Error(err)
					return
				}
				if err := cmp.Or(s.Save(t.Context(), reading(f, fmt.Sprint(i), "disk full", "no route")), s.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if n, err := statetest.Open(t, where).Runs(t.Context()); err != nil || n != 4 {
			t.Errorf("%d runs, %v; want 4", n, err)
		}
	})
}
