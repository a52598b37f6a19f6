package bot_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dejabug/dejabug/bot"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/testkit/statetest"
	"github.com/dejabug/dejabug/state"
)

// releasedSite returns a site with the issues and decisions that the first release left, and no database.
func releasedSite(t *testing.T) *upgradeSite {
	t.Helper()
	s := newUpgradeSite(t)
	s.must(os.CopyFS(s.dir, os.DirFS(fixture)))
	s.must(os.Rename(filepath.Join(s.dir, "dejabug.db"), filepath.Join(s.dir, "released.db")))
	s.prow.SetFault(s.expire)
	return s
}

func (s *upgradeSite) expire(w http.ResponseWriter, _ *http.Request, log int) bool {
	expired := s.stored["prow-expired"]
	if log < expired[0].N || log > expired[2].N || (log-expired[0].N)%(expired[1].N-expired[0].N) != 0 {
		return false
	}
	w.WriteHeader(http.StatusNotFound)
	return true
}

// restore puts the first release's database in place.
func (s *upgradeSite) restore(where state.Config) {
	s.database = where
	s.must(state.Copy(s.Context(), state.Config{Path: filepath.Join(s.dir, "released.db")}, where))
}

func (s *upgradeSite) loseDatabase() {
	s.database = state.Config{Path: filepath.Join(s.TempDir(), "new.db")}
}

func (s *upgradeSite) tryCycle(ctx context.Context, days int) (map[model.ActionType][]string, error) {
	b, err := bot.Open(s.Context(), s.config(), bot.Options{AsOf: released.AddDate(0, 0, days)})
	s.must(err)
	defer func() { s.must(b.Close()) }()
	result, err := b.Cycle(ctx)
	writes := map[model.ActionType][]string{}
	for _, a := range result.Actions {
		writes[a.Type] = append(writes[a.Type], a.Title)
	}
	return writes, err
}

// cycle runs one some days after the release's last, and checks the number of writes of each type but updates.
func (s *upgradeSite) cycle(days int, want map[model.ActionType]int) (writes map[model.ActionType][]string) {
	s.Helper()
	writes, err := s.tryCycle(s.Context(), days)
	s.must(err)
	for _, t := range []model.ActionType{model.Create, model.Reopen, model.Close, model.AddComment} {
		if len(writes[t]) != want[t] {
			s.Fatalf("day %d: %d writes of type %s, want %d: %q", days, len(writes[t]), t, want[t], writes[t])
		}
	}
	return writes
}

func (s *upgradeSite) idle(days int) {
	s.Helper()
	if updates := s.cycle(days, nil)[model.Update]; len(updates) > 0 {
		s.Fatalf("day %d: an idle cycle updated %q", days, updates)
	}
}

// issuesWith returns the text of each issue that holds all of the words.
func (s *upgradeSite) issuesWith(words ...string) (texts []string) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "issues", "*.md"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		s.must(err)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(string(text), word) }) {
			texts = append(texts, string(text))
		}
	}
	return texts
}

// upgraded is what the upgrade writes but updates: where a fault has two open issues, it closes one and says why.
var upgraded = map[model.ActionType]int{model.Close: 2, model.AddComment: 2}

// announced has, for each fault whose new runs get a comment, a word of the title that the first release gave its issue.
var announced = map[string]string{
	"plain": "TestSync", "prefixed": "migrate", "operator": "e2e-smoke container", "joined": "Exception Group",
	"twin-fixed": "refund:ci", "twin-open": "refund:ci", "double-bare": "parcel", "double-prefixed": "parcel",
	"merge-into": "search:ci", "merge-from": "search:ci", "split-from": "TestQuota", "split-off": "TestQuota",
}

// failAgain adds runs of all faults but some, and checks that each is announced on its own issue, and that none is filed.
func (s *upgradeSite) failAgain(days int, but ...string) {
	s.Helper()
	s.addRuns(released.AddDate(0, 0, days-1), 3, faultsBut(append(but, "joined-minor")...)...)
	s.cycle(days, map[model.ActionType]int{model.AddComment: 9 + 3}) // in the folder, and on Prow
	for name, word := range announced {
		texts := s.issuesWith("`" + s.latest[name] + "`")
		if len(texts) != 1 || !strings.Contains(strings.SplitN(texts[0], "\n", 3)[1], word) {
			s.Errorf("the new runs of %s are in %d issues, want the one with %q in its title: %.200q", name, len(texts), word, texts)
		}
	}
	s.idle(days)
}

func TestAnUpgradeFilesNothingAgain(t *testing.T) {
	statetest.Each(t, func(t *testing.T, where state.Config) {
		s := releasedSite(t)
		s.restore(where)
		ours := len(s.issuesWith("dejabug v1 issue"))
		writes := s.cycle(0, upgraded)
		// Only the bug whose logs have expired still waits for a run.
		if renewed := len(s.issuesWith(" alg=")); len(writes[model.Update]) != ours || renewed != ours-1 {
			t.Errorf("of %d issues, %d were updated and %d renewed", ours, len(writes[model.Update]), renewed)
		}
		s.idle(0)
		s.failAgain(2)

		s.addRuns(released.AddDate(0, 0, 2), 2, "joined-minor")
		if filed := s.cycle(3, map[model.ActionType]int{model.Create: 1})[model.Create]; !strings.Contains(filed[0], "coupon store") {
			t.Errorf("filed %q, want the cause that another's issue had hidden", filed)
		}
	})
}

// unrecorded are the faults whose decisions only the database holds.
var unrecorded = []string{"unfiled", "stated", "linked"}

// forget drops those faults' runs, as a lost database would file them whatever the version.
func (s *upgradeSite) forget() {
	for _, name := range unrecorded {
		runs, _ := filepath.Glob(filepath.Join(s.dir, "logs", name+"-*"))
		for _, run := range runs {
			s.must(os.RemoveAll(run))
		}
	}
	s.loseDatabase()
}

func TestADatabaseLostAfterAnUpgrade(t *testing.T) {
	s := releasedSite(t)
	s.restore(state.Config{Path: filepath.Join(s.dir, "dejabug.db")})
	s.cycle(0, upgraded)
	// The markers alone must do, so none of the runs that they name is left.
	s.must(os.RemoveAll(filepath.Join(s.dir, "logs")))
	s.forget()
	s.failAgain(10, unrecorded...)
}

func TestADatabaseLostBeforeAnUpgrade(t *testing.T) {
	s := releasedSite(t)
	s.forget()
	s.cycle(0, upgraded)
	s.idle(0)
	s.failAgain(2, unrecorded...)
}

func TestAnUpgradeWaitsForItsSources(t *testing.T) {
	for _, lost := range []bool{false, true} {
		s := releasedSite(t)
		if s.restore(state.Config{Path: filepath.Join(s.dir, "dejabug.db")}); lost {
			s.forget()
		}
		ctx, crash := context.WithCancel(t.Context())
		refuse := func(w http.ResponseWriter) bool { w.WriteHeader(http.StatusBadRequest); return true }
		for _, fault := range []func(http.ResponseWriter, *http.Request, int) bool{
			func(w http.ResponseWriter, _ *http.Request, log int) bool {
				if log != 0 {
					crash()
				}
				return log != 0 && refuse(w)
			},
			func(w http.ResponseWriter, _ *http.Request, _ int) bool { return refuse(w) },
			func(w http.ResponseWriter, _ *http.Request, log int) bool {
				return log == s.stored["prow"][1].N && refuse(w)
			},
		} {
			s.prow.SetFault(func(w http.ResponseWriter, r *http.Request, log int) bool {
				return fault(w, r, log) || s.expire(w, r, log)
			})
			if writes, _ := s.tryCycle(ctx, 0); len(writes) > 0 {
				t.Fatalf("with the database lost (%t), wrote %q before all runs were read again", lost, writes)
			}
			ctx = t.Context()
		}
		crash()
		s.prow.SetFault(s.expire)
		s.cycle(0, upgraded)
		s.failAgain(2, unrecorded...)
	}
}
