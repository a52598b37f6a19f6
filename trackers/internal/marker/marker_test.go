package marker

import (
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/dejabug/dejabug/internal/model"
)

// These lines stand in users' trackers. Never change them: add new ones.
const (
	issueV1 = "dejabug v1 issue instance=night%20shift bug=7f3a sigs=01ab,02cd follows=acme%2Fgadgets%237 runs=k3x9a,00zz1 floor=1767323045 " +
		"shown=c0ffee merged=aa,01,02 merged=bb apart=cc,03 muted=1 until=1767326645 assigned=ana,557%3AB%2D1 sum=9c1e"
	receiptV1 = "dejabug v1 comment instance=night%20shift key=news-41 bug=7f3a at=1767323045 runs=k3x9a,00zz1 floor=1767323045"
	whyV1     = "dejabug v1 issue instance=night%20shift bug=7f3a alg=2 why=filing%20it%20was%20asked%20for%20by%20release%5Flead"
	instance  = "night shift"
)

var (
	moment   = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	progress = model.Progress{Runs: []string{"k3x9a", "00zz1"}, Floor: moment}
	issue    = Issue{
		Marker: model.Marker{
			Member: model.Member{Bug: "7f3a", Signatures: []string{"01ab", "02cd"}}, Follows: "acme/gadgets#7", Reported: progress, Shown: "c0ffee",
			Merged: []model.Member{{Bug: "aa", Signatures: []string{"01", "02"}}, {Bug: "bb"}},
			Apart:  []model.Member{{Bug: "cc", Signatures: []string{"03"}}},
			Muted:  true, MutedUntil: moment.Add(time.Hour),
		},
		Assigned: []string{"ana", "557:B-1"}, Sum: "9c1e",
	}
	receipt = model.Receipt{Key: "news-41", Bug: "7f3a", At: moment, Reported: progress}
)

func TestVersion1(t *testing.T) {
	if got := FormatIssue(instance, issue); got != issueV1 {
		t.Errorf("wrote %s", got)
	}
	if got := FormatReceipt(instance, receipt); got != receiptV1 {
		t.Errorf("wrote %s", got)
	}
	reworded := regexp.MustCompile(`[-%]`).ReplaceAllString(issueV1, `\$0`) + "\u00a0later=key"
	for _, line := range []string{issueV1, reworded} {
		got, ok, err := ParseIssue(instance, line)
		if diff := cmp.Diff(issue, got); !ok || err != nil || diff != "" {
			t.Errorf("read %v, %v (-want +got):\n%s", ok, err, diff)
		}
	}
	got, ok, err := ParseReceipt(instance, receiptV1)
	if diff := cmp.Diff(receipt, got); !ok || err != nil || diff != "" {
		t.Errorf("read %v, %v (-want +got):\n%s", ok, err, diff)
	}
}

func TestWhyKeepsItsUnderscores(t *testing.T) {
	want := Issue{Marker: model.Marker{Member: model.Member{Bug: "7f3a"}, Algorithm: "2", Why: "filing it was asked for by release_lead"}}
	if got := FormatIssue(instance, want); got != whyV1 {
		t.Errorf("wrote %s", got)
	}
	got, ok, err := ParseIssue(instance, whyV1)
	if diff := cmp.Diff(want, got); !ok || err != nil || diff != "" {
		t.Errorf("read %v, %v (-want +got):\n%s", ok, err, diff)
	}
}

func TestWhatIsNotOurs(t *testing.T) {
	for line, want := range map[string]error{
		"dejabug v1 issue instance=other bug=a": nil,
		"dejabug v2 issue instance=other":       nil,
		"dejabug v1 comment instance=a key=k":   nil,
		"dejabug ends here":                     nil,
		"dejabug v2 issue instance=a":           errNewer,
		"dejabug v10 anything":                  errNewer,
	} {
		if _, ok, err := ParseIssue("a", line); ok || !errors.Is(err, want) {
			t.Errorf("%s: got %v, %v; want %v", line, ok, err, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	safe := regexp.MustCompile(`^(?:[A-Za-z0-9 =,%]|[a-z0-9]-)*$`)
	text, texts := rapid.StringN(1, 8, -1), rapid.SliceOfN(rapid.String(), 0, 4)
	member := rapid.Custom(func(t *rapid.T) model.Member {
		return model.Member{Bug: text.Draw(t, "bug"), Signatures: texts.Draw(t, "signatures")}
	})
	rapid.Check(t, func(t *rapid.T) {
		name := text.Draw(t, "instance")
		want := Issue{Marker: model.Marker{
			Member: member.Draw(t, "member"), Follows: rapid.String().Draw(t, "follows"), Merged: rapid.SliceOfN(member, 0, 3).Draw(t, "merged"),
			Algorithm: rapid.String().Draw(t, "algorithm"), Why: rapid.String().Draw(t, "why"),
			MutedUntil: time.Unix(rapid.Int64Range(0, 1<<40).Draw(t, "until"), 0),
		}}
		line := FormatIssue(name, want)
		got, _, err := ParseIssue(name, line)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" || !safe.MatchString(line) {
			t.Fatalf("%s: %v\n%s", line, err, diff)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(issueV1)
	f.Add(receiptV1)
	f.Add("dejabug v1")
	f.Fuzz(func(t *testing.T, line string) {
		if m, ok, _ := ParseIssue(instance, line); ok {
			if again, _, err := ParseIssue(instance, FormatIssue(instance, m)); err != nil || !cmp.Equal(m, again) {
				t.Errorf("read %+v, and then %+v (%v)", m, again, err)
			}
		}
		if r, ok, _ := ParseReceipt(instance, line); ok {
			if again, _, err := ParseReceipt(instance, FormatReceipt(instance, r)); err != nil || !cmp.Equal(r, again) {
				t.Errorf("read %+v, and then %+v (%v)", r, again, err)
			}
		}
	})
}
