package present_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
)

func onDay(n int) time.Time { return time.Date(2026, 3, n, 12, 0, 0, 0, time.UTC) }

func TestHistoryWordsEachEventInOrder(t *testing.T) {
	decisions := []model.Decision{
		{ID: 1, Type: model.Mute, Bug: "a", Author: "kim", At: onDay(1), UndoneBy: "lee", UndoneAt: onDay(9)},
		{ID: 2, Type: model.Mute, Bug: "a", Author: "kim", At: onDay(2), Until: onDay(20)},
		{ID: 3, Type: model.Unmute, Bug: "a", Author: "kim", At: onDay(3)},
		{ID: 4, Type: model.Merge, Bug: "a", Other: "b", Author: "kim", At: onDay(5)},
		{ID: 5, Type: model.Split, Bug: "a", Other: "b", Author: "kim", At: onDay(6)},
		{ID: 6, Type: model.Link, Bug: "a", Issue: "12", Tracker: "gh", Author: "kim", At: onDay(7)},
		{ID: 7, Type: model.File, Bug: "a", Author: "kim", At: onDay(8)},
	}
	var got []string
	for _, e := range present.History(decisions, []model.Write{{Type: model.Create, Bug: "a", Reason: "It hit 3 runs.", At: onDay(4)}}) {
		got = append(got, e.String())
	}
	want := []string{
		"kim muted a for good (decision 1)",
		"kim muted a until 2026-03-20 12:00 UTC (decision 2)",
		"kim unmuted a (decision 3)",
		"dejabug filed: It hit 3 runs.",
		"kim merged a into b (decision 4)",
		"kim split b off a (decision 5)",
		"kim linked a to 12 in gh (decision 6)",
		"kim approved a for filing (decision 7)",
		"lee undid decision 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("history (-want +got):\n%s", diff)
	}
}

func TestSummaryLeavesOutWhatIsNotKnown(t *testing.T) {
	r := &model.Report{Hits: 3, From: onDay(1)}
	want := []string{"It hit 3 runs since 2026-03-01 12:00 UTC, which counts as 1 independent run."}
	if diff := cmp.Diff(want, present.Summary(r, 1)); diff != "" {
		t.Errorf("without a denominator (-want +got):\n%s", diff)
	}
	r.Runs, r.First, r.Latest, r.Sampled = 40, onDay(2), onDay(3), 10
	want = []string{
		"It hit 3 of 40 runs (7.5%) since 2026-03-01 12:00 UTC, which counts as 2 independent runs.",
		"First seen 2026-03-02 12:00 UTC, last seen 2026-03-03 12:00 UTC.",
		"It shows in 0 of the 10 passing runs sampled.",
	}
	if diff := cmp.Diff(want, present.Summary(r, 2)); diff != "" {
		t.Errorf("with all figures (-want +got):\n%s", diff)
	}
}
