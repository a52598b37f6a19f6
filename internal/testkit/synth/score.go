package synth

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/backtest"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage"
)

// A Score sets a backtest's issues against what was planted.
type Score struct {
	// Crossing counts the bugs that hit enough independent runs in some window, and Found those of them with an issue.
	Crossing, Found int
	// Issues counts all issues. Bugs counts those that are the first for a bug, and Outages the first for an outage.
	Issues, Bugs, Outages int
	// WorstOutage is the most issues that one outage got.
	WorstOutage int
	// Misses describes each bug without an issue, and each issue too many.
	Misses []string
}

// Add sums two scores.
func (s *Score) Add(o Score) {
	s.Crossing, s.Found, s.Issues, s.Bugs, s.Outages = s.Crossing+o.Crossing, s.Found+o.Found, s.Issues+o.Issues, s.Bugs+o.Bugs, s.Outages+o.Outages
	s.WorstOutage, s.Misses = max(s.WorstOutage, o.WorstOutage), append(s.Misses, o.Misses...)
}

// Recall is the share of the bugs over the threshold that were filed.
func (s Score) Recall() float64 { return float64(s.Found) / float64(max(s.Crossing, 1)) }

// Precision is the share of issues that are the first for a bug or an outage.
func (s Score) Precision() float64 { return float64(s.Bugs+s.Outages) / float64(max(s.Issues, 1)) }

// A Trial is a world that has been written out and read back.
type Trial struct {
	*World
	Past   *backtest.Past
	Config *config.Config
}

// Try writes the world's logs and a default config under dir, and reads them as a backtest does.
func (w *World) Try(ctx context.Context, dir string) (*Trial, error) {
	const yaml = "sources: [{name: ci, type: dir, path: logs}]\ntrackers: [{name: files, type: local, path: issues}]\n"
	path := filepath.Join(dir, "dejabug.yaml")
	if err := errors.Join(w.Write(filepath.Join(dir, "logs")), os.WriteFile(path, []byte(yaml), 0o600)); err != nil {
		return nil, err
	}
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	past, err := backtest.Read(ctx, c, backtest.Options{})
	if err != nil {
		return nil, err
	}
	return &Trial{w, past, c}, errors.Join(past.Problems...)
}

// Default replays the default policy.
func (t *Trial) Default(ctx context.Context) (*backtest.Result, error) {
	return t.replay(ctx, t.Past, t.Config.Policy())
}

// ThreeHits replays a policy that files whatever is in three failed runs of a week. It groups failures as the default does.
func (t *Trial) ThreeHits(ctx context.Context) (*backtest.Result, error) {
	policy := t.Config.Policy()
	policy.Noise, policy.Storms, policy.MaxOpen, policy.MaxNewPerCycle = false, false, math.MaxInt, math.MaxInt
	past := &backtest.Past{Signatures: t.Past.Signatures}
	for _, r := range t.Past.Runs {
		if r.Run.Change = ""; r.Run.Result == model.Failed {
			past.Runs = append(past.Runs, r)
		}
	}
	return t.replay(ctx, past, policy)
}

func (t *Trial) replay(ctx context.Context, past *backtest.Past, policy model.Policy) (*backtest.Result, error) {
	tools, err := backtest.Tools(t.Config)
	if err != nil {
		return nil, err
	}
	planner, err := triage.NewPlanner(policy, tools.Fingerprinter)
	if err != nil {
		return nil, err
	}
	return backtest.Replay(ctx, past, planner, t.Config.Cron(), nil)
}

// Score credits each issue to one cause, so a wrong merge shows as a bug that was missed.
func (t *Trial) Score(result *backtest.Result) Score {
	s := Score{Issues: len(result.Issues)}
	policy := t.Config.Policy()
	shown := t.shown()
	issues := map[*Cause]int{}
	for _, issue := range result.Issues {
		c := blame(shown, issue, policy.Threshold)
		switch issues[c]++; {
		case c.Class == Bug && issues[c] == 1:
			s.Bugs++
		case c.Class == Outage && issues[c] == 1:
			s.Outages++
		default:
			s.Misses = append(s.Misses, fmt.Sprintf("issue %d for %s: bug %s, filed %s: %s", issues[c], c, issue.Bug, issue.Filed.Format(time.RFC3339), issue.Title))
		}
		if c.Class == Outage {
			s.WorstOutage = max(s.WorstOutage, issues[c])
		}
	}
	for _, c := range t.Causes {
		if c.Class != Bug || !c.crosses(policy.Threshold, policy.Window) {
			continue
		}
		if s.Crossing++; issues[c] > 0 {
			s.Found++
		} else {
			s.Misses = append(s.Misses, fmt.Sprintf("no issue for %s, in %d runs such as %s", c, len(c.hits), c.hits[len(c.hits)-1].url()))
		}
	}
	return s
}

func (c *Cause) String() string {
	return fmt.Sprintf("%s (%s to %s)", c.Shape, c.From.Format(time.RFC3339), c.To.Format(time.RFC3339))
}

// A showing is a failure that was found, with what was planted there.
type showing struct {
	at    time.Time
	cause *Cause
}

var nothingPlanted = &Cause{Shape: "a line that nothing planted"}

// shown lists the showings of each signature.
func (t *Trial) shown() map[string][]showing {
	byURL := make(map[string]*run, len(t.runs))
	for _, r := range t.runs {
		byURL[r.url()] = r
	}
	shown := map[string][]showing{}
	for _, found := range t.Past.Runs {
		r := byURL[found.Run.URL]
		for _, h := range found.Hits {
			example := t.Past.Signatures[h.Signature].Example
			shown[h.Signature] = append(shown[h.Signature], showing{found.Run.Finished, r.causeOf(h.Subject + " " + example.Message + " " + example.Cause)})
		}
	}
	return shown
}

// causeOf returns the cause of the run's fault that a failure's text repeats most words of.
func (r *run) causeOf(text string) *Cause {
	cause, best := nothingPlanted, 0.5
	for _, f := range r.faults {
		words, found := strings.Fields(volatile.ReplaceAllString(f.message, " ")), 0.0
		for _, word := range words {
			if strings.Contains(text, strings.Trim(word, ":,")) {
				found++
			}
		}
		share := found / float64(len(words))
		// Tests with equal messages differ by name, of which a reader may keep only the end.
		if name := f.test[strings.LastIndexAny(f.test, ".›")+1:]; f.test != "" && strings.Contains(text, name) {
			share += 0.5
		}
		if share > best {
			cause, best = f.cause, share
		}
	}
	return cause
}

// blame returns the cause of most of the last failures before an issue, which are what it was filed for.
// A test may have failed in the same words for another cause before.
func blame(shown map[string][]showing, issue backtest.Issue, threshold int) *Cause {
	var before []showing
	for _, signature := range issue.Signatures {
		before = append(before, shown[signature]...)
	}
	before = slices.DeleteFunc(before, func(s showing) bool { return s.at.After(issue.Filed) })
	slices.SortStableFunc(before, func(a, b showing) int { return a.at.Compare(b.at) })
	best, votes := nothingPlanted, map[*Cause]int{}
	for _, s := range before[max(len(before)-threshold, 0):] {
		if votes[s.cause]++; votes[s.cause] >= votes[best] {
			best = s.cause
		}
	}
	return best
}

// crosses counts every run that the bug hit, inside outages too, and those of one pull request once.
func (c *Cause) crosses(threshold int, window time.Duration) bool {
	for i, first := range c.hits {
		independent := map[string]bool{}
		for _, r := range c.hits[i:] {
			if r.started.Add(r.took).Sub(first.started) > window {
				break
			}
			if r.change != "" {
				independent[r.change] = true
			} else {
				independent[r.url()] = true
			}
		}
		if len(independent) >= threshold {
			return true
		}
	}
	return false
}
