package state_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

func sorted(facts model.Facts) model.Facts {
	slices.SortFunc(facts.Runs, func(a, b model.RunHits) int { return cmp.Compare(a.Run.ID, b.Run.ID) })
	for i, r := range facts.Runs {
		facts.Runs[i].Hits = slices.SortedFunc(slices.Values(r.Hits), func(a, b model.Hit) int { return a.Rank - b.Rank })
	}
	return facts
}

// Another process makes every kind of write to the facts, in a seeded order.
func TestCachedFactsAreTheFacts(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
		reader, writer := statetest.Open(t, where), statetest.Open(t, where)
		f, source := fingerprinter(t, fingerprint.Rules{}), "ci"
		anyReading := func() model.Reading {
			var causes []string
			for range random.IntN(3) {
				causes = append(causes, fmt.Sprintf("the %c store of acme lost %d records", 'a'+random.IntN(20), random.IntN(100)))
			}
			r := reading(f, fmt.Sprint("run", random.IntN(40)), causes...)
			r.Source, r.Outcomes[0].Run.Started = source, noon.Add(-time.Duration(random.IntN(100))*time.Hour)
			return r
		}
		var cache state.FactsCache
		for step := range 300 {
			switch r := anyReading(); random.IntN(30) {
			case 0:
				must(t, writer.Prune(ctx, noon, time.Duration(24+random.IntN(100))*time.Hour, func(_, _ string) bool { return false }))
			case 1:
				must(t, writer.Redact(ctx, fingerprinter(t, fingerprint.Rules{Redact: []string{"acme", "unit"}})))
			case 2:
				must(t, writer.RenameSources(ctx, map[string]string{source: source + "+"}))
				source += "+"
			case 3, 4: // It moves, and stays as it is on record, since its logs are gone.
				r.Source, r.Moved, r.Outcomes[0].Run.LogsRead = "archive", []string{r.Entry}, false
				must(t, writer.Save(ctx, r))
			case 5, 6: // Another run takes its entry.
				r.Entry = anyReading().Entry
				must(t, writer.Save(ctx, r))
			case 7, 8:
				r.Source, r.Outcomes[0].Run.ID = "uploads", "upload/"+r.Entry
				_, err := writer.SaveUpload(ctx, r, f.Version())
				must(t, err)
			default:
				must(t, writer.SaveAll(ctx, []model.Reading{r, anyReading()}))
			}
			want, err := reader.Facts(ctx, f)
			must(t, err)
			got, err := reader.CachedFacts(ctx, f, &cache)
			must(t, err)
			if diff := gocmp.Diff(sorted(want), sorted(got)); diff != "" {
				t.Fatalf("step %d, afresh (-) and cached (+):\n%s", step, diff)
			}
		}
	})
}

func TestCachedFactsReadOnlyWhatChanged(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s, f := statetest.Open(t, where), fingerprinter(t, fingerprint.Rules{})
		must(t, s.SaveAll(t.Context(), []model.Reading{reading(f, "a", "disk full"), reading(f, "b", "no route")}))
		var cache state.FactsCache
		before, err := s.CachedFacts(t.Context(), f, &cache)
		must(t, err)
		must(t, s.Save(t.Context(), reading(f, "b", "bad input")))
		after, err := s.CachedFacts(t.Context(), f, &cache)
		must(t, err)
		for i, r := range after.Runs {
			was := before.Runs[slices.IndexFunc(before.Runs, func(b model.RunHits) bool { return b.Run.ID == r.Run.ID })]
			if kept := &after.Runs[i].Hits[0] == &was.Hits[0]; kept != (r.Run.ID == "a") {
				t.Errorf("run %s: kept is %t", r.Run.ID, kept)
			}
		}
	})
}
