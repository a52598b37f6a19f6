package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// A Run is a run that passed or failed, with its hits.
type Run struct {
	model.Run
	// Hash stands for the run in a marker.
	Hash   string
	Series *Series
	// Index is its place in the history.
	Index int
	// ChangeIndex identifies its pull request or developer's branch, and is 0 without one.
	ChangeIndex int
	// Tests counts its failed tests and crashes.
	Tests int
	// FailedTests is set if one of those did not pass on a retry.
	FailedTests bool
	Hits        []Hit
	// Textless is its hit of the job's time-outs or unexplained failures, or nil. It is not among Hits.
	Textless *Hit
}

// RunHash returns the five characters that stand for a run in a marker.
func RunHash(id string) string {
	const values = 36 * 36 * 36 * 36 * 36
	sum := sha256.Sum256([]byte(id))
	return strconv.FormatUint(values+binary.BigEndian.Uint64(sum[:])%values, 36)[1:]
}

// SharesURL reports whether the run has a [model.JobID].
func (r *Run) SharesURL() bool { return r.URL != "" && strings.Contains(r.ID, " ") }

// FormerHashes returns those that the run may have had in a database that was lost:
// before it was packed, or where the jobs that share its URL were read in another order.
func (r *Run) FormerHashes() []string {
	if r.URL == "" {
		return []string{RunHash(model.PathID(r.Source, model.UnpackedName(r.Name)))}
	}
	url, _, _ := strings.Cut(r.ID, " ")
	return []string{RunHash(model.JobID(url, r.Job)), RunHash(url)}
}

// CouldShow reports whether a run without a bug of this kind says anything about it. One
// whose logs are gone does not, nor one that broke before it got that far.
func (r *Run) CouldShow(kind fingerprint.Kind) bool {
	switch {
	case r.Result == model.Passed:
		return true
	case !r.LogsRead:
		return false
	case kind == fingerprint.KindTest:
		return r.has(fingerprint.KindTest)
	}
	return len(r.Hits) > 0 && !r.has(fingerprint.KindBuild)
}

func (r *Run) has(kind fingerprint.Kind) bool {
	return slices.ContainsFunc(r.Hits, func(h Hit) bool { return h.Kind == kind })
}

func compareRuns(a, b *model.Run) int {
	if c := a.Started.Compare(b.Started); c != 0 {
		return c
	}
	return cmp.Compare(a.ID, b.ID)
}

// Runs are in time order.
type Runs []*Run

// insert puts a run in its place, and returns its index too.
func (runs Runs) insert(r *Run) (Runs, int) {
	at := len(runs)
	for at > 0 && compareRuns(&runs[at-1].Run, &r.Run) > 0 {
		at--
	}
	return slices.Insert(runs, at, r), at
}

// After returns the runs that started after t.
func (runs Runs) After(t time.Time) Runs {
	return runs[sort.Search(len(runs), func(i int) bool { return runs[i].Started.After(t) }):]
}

// Passed counts the runs that passed.
func (runs Runs) Passed() (n int) {
	for _, r := range runs {
		if r.Result == model.Passed {
			n++
		}
	}
	return n
}

// Between returns the runs that started from one time to another, both included.
func (runs Runs) Between(from, to time.Time) Runs {
	runs = runs.After(from.Add(-time.Nanosecond))
	return runs[:len(runs)-len(runs.After(to))]
}

// Cost sums up those of the runs that failed.
func (runs Runs) Cost() (c model.Cost) {
	var blocked []int
	for _, r := range runs {
		if r.Result != model.Failed {
			continue
		}
		// What a search found is only the time between its matches.
		if r.Finished.After(r.Started) && !r.MatchOnly {
			c.Seconds += int64(r.Finished.Sub(r.Started).Seconds())
		}
		if r.Change != "" && !r.Excused {
			blocked = append(blocked, r.ChangeIndex)
		}
	}
	slices.Sort(blocked)
	c.Blocked = len(slices.Compact(blocked))
	return c
}
