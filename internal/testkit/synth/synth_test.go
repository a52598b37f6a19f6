package synth

import (
	"slices"
	"strings"
	"testing"

	"github.com/dejabug/dejabug/internal/backtest"
)

func TestASeedGivesOneHistory(t *testing.T) {
	logs := func(seed uint64) (all []string) {
		w := New(seed, Size{Jobs: 5, Days: 3, Runs: 100})
		for _, r := range w.runs {
			all = append(all, string(w.log(r)))
		}
		return all
	}
	if first := logs(1); !slices.Equal(first, logs(1)) || slices.Equal(first, logs(2)) {
		t.Error("want equal logs from one seed, and other logs from another")
	}
}

func TestTheDefaultPolicyBeatsThreeHits(t *testing.T) {
	trial, err := New(4, Crowded).Try(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	score := func(result *backtest.Result, err error) Score {
		if err != nil {
			t.Fatal(err)
		}
		return trial.Score(result)
	}
	if s := score(trial.Default(t.Context())); s.Crossing < 10 || s.Recall() < 0.95 || s.Precision() < 0.95 || s.WorstOutage > 1 {
		t.Errorf("the default policy filed %d of %d bugs in %d issues:\n%s", s.Found, s.Crossing, s.Issues, strings.Join(s.Misses, "\n"))
	}
	if s := score(trial.ThreeHits(t.Context())); s.Precision() >= 0.6 {
		t.Errorf("the history is too easy: %d of the plain policy's %d issues are right", s.Bugs+s.Outages, s.Issues)
	}
}

func BenchmarkReplayMonth(b *testing.B) {
	trial, err := New(1, Month).Try(b.Context(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := trial.Default(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
