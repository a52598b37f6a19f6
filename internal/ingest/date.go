package ingest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/model"
)

// The search for a year among a log's neighbours ends at these limits, since
// it may have to read logs that are otherwise unchanged.
const (
	maxNeighbours     = 1000
	maxNeighbourBytes = 64 << 20
)

// acrossNewYear is how close to a full stamp one without a year must come, to be put in the year before or after.
const acrossNewYear = 31 * 24 * time.Hour

// date gives a run the times that its metadata lacks: from its logs' stamps, else from its files.
func (r *reader) date(ctx context.Context, run *model.Run, files []ci.File, logs []fingerprint.Log) {
	if !run.Started.IsZero() {
		return
	}
	var first, last, written time.Time
	for i, log := range logs {
		written = later(written, files[i].Time)
		if log.First.Time.IsZero() && !log.First.NoYear {
			continue
		}
		year := dateOf(log)
		if year.IsZero() && log.First.NoYear {
			year = r.borrowYear(ctx, files[i], logs)
		}
		from := withYear(log.First, year, cmp.Or(run.Finished, files[i].Time, time.Now()))
		if !ci.Plausible(from) {
			continue
		}
		to := log.Last.Time
		if log.Last.NoYear {
			if to = inYear(to, from.Year()); to.Before(from.AddDate(0, -6, 0)) {
				to = inYear(log.Last.Time, from.Year()+1)
			}
		}
		if first.IsZero() || from.Before(first) {
			first = from
		}
		last = later(last, later(from, to))
	}
	if !run.Finished.IsZero() && (first.After(run.Finished) || first.Before(run.Finished.AddDate(0, 0, -2))) {
		first = time.Time{} // The metadata wins over stamps that do not fit it.
	}
	run.Started = cmp.Or(first, run.Finished, written, time.Now()).UTC()
	if run.Finished.IsZero() && ci.Plausible(last) {
		run.Finished = last.UTC()
	}
}

// dateOf returns a full date of the log, by preference one of its own stamps, or zero.
func dateOf(log fingerprint.Log) time.Time {
	for _, s := range []fingerprint.Stamp{log.First, log.Last} {
		if !s.NoYear && ci.Plausible(s.Time) {
			return s.Time
		}
	}
	return log.Date
}

// withYear completes a stamp. With no year to go by, it takes the latest that
// does not put the stamp after the time when it was written.
func withYear(s fingerprint.Stamp, known, written time.Time) time.Time {
	if !s.NoYear {
		return s.Time
	}
	if year := known.Year(); !known.IsZero() {
		for _, other := range []int{year - 1, year + 1} {
			if t := inYear(s.Time, other); t.Sub(known).Abs() < acrossNewYear {
				return t
			}
		}
		t := inYear(s.Time, year)
		if year == written.Year() && t.After(written.AddDate(0, 6, 0)) { // December, in a log that ran into January
			return inYear(s.Time, year-1)
		}
		return t
	}
	for year := written.Year(); ; year-- {
		if t := inYear(s.Time, year); !t.After(written) && t.Day() == s.Time.Day() { // 29 February needs a leap year
			return t
		}
	}
}

func inYear(t time.Time, year int) time.Time {
	return time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
}

// years remembers what was learnt of local logs' years.
type years struct {
	mu      sync.Mutex
	byFile  map[string]time.Time
	folders map[string][]neighbour
}

type neighbour struct {
	path string
	size int64
	time time.Time
}

func (a neighbour) compare(b neighbour) int {
	return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.path, b.path))
}

func (y *years) note(path string, year time.Time) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.byFile == nil {
		y.byFile = map[string]time.Time{}
	}
	y.byFile[filepath.Clean(path)] = year
}

func (y *years) of(path string) (time.Time, bool) {
	y.mu.Lock()
	defer y.mu.Unlock()
	year, ok := y.byFile[path]
	return year, ok
}

// in returns the logs directly in a folder, oldest first.
func (y *years) in(folder string) []neighbour {
	y.mu.Lock()
	defer y.mu.Unlock()
	if logs, ok := y.folders[folder]; ok {
		return logs
	}
	var logs []neighbour
	entries, _ := os.ReadDir(folder) // A folder that cannot be listed lends no year.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && ci.IsLog(entry.Name()) {
			logs = append(logs, neighbour{filepath.Join(folder, entry.Name()), info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(logs, neighbour.compare)
	if y.folders == nil {
		y.folders = map[string][]neighbour{}
	}
	y.folders[folder] = logs
	return logs
}

// borrowYear returns a date of another log of the run, else that of the log
// in the file's folder that was written closest to it, if any.
func (r *reader) borrowYear(ctx context.Context, file ci.File, run []fingerprint.Log) time.Time {
	for _, log := range run {
		if year := dateOf(log); !year.IsZero() {
			return year
		}
	}
	if !file.Local {
		return time.Time{}
	}
	logs := r.years.in(filepath.Dir(file.Name))
	after, found := slices.BinarySearchFunc(logs, neighbour{path: filepath.Clean(file.Name), time: file.Time}, neighbour.compare)
	before := after - 1
	if found {
		after++
	}
	var size int64
	for n := 0; n < maxNeighbours && size < maxNeighbourBytes && (before >= 0 || after < len(logs)); n++ {
		var next neighbour
		if after == len(logs) || before >= 0 && file.Time.Sub(logs[before].time) <= logs[after].time.Sub(file.Time) {
			next, before = logs[before], before-1
		} else {
			next, after = logs[after], after+1
		}
		year, known := r.years.of(next.path)
		if !known {
			log, _, _ := r.readFile(ctx, ci.LocalFile(next.path)) // Its faults are its own run's to report.
			year = dateOf(log)
		}
		if !year.IsZero() {
			return year
		}
		size += next.size
	}
	return time.Time{}
}
