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
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
	"github.com/dejabug/dejabug/internal/timeparse"
)

// The search for a year among a log's neighbours ends at these limits, since
// it may have to read logs that are otherwise unchanged.
const (
	maxNeighbours     = 1000
	maxNeighbourBytes = 64 << 20
)

// newYearMargin is how close to a full stamp one without a year must come, to be put in the year before or after.
const newYearMargin = 31 * 24 * time.Hour

// date gives a run the times that its metadata lacks: from its logs' stamps, else from its files.
func (r *reader) date(ctx context.Context, run *model.Run, files []source.File, logs []fingerprint.Log) {
	if !run.Started.IsZero() {
		return
	}
	var first, last, written time.Time
	for i, log := range logs {
		written = timeparse.Later(written, files[i].Time)
		if log.First.Time.IsZero() && !log.First.NoYear {
			continue
		}
		year := dateOf(log)
		if year.IsZero() && log.First.NoYear {
			year = r.inferYear(ctx, files[i], logs)
		}
		from := withYear(log.First, year, cmp.Or(run.Finished, files[i].Time, time.Now()))
		if !timeparse.Plausible(from) {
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
		last = timeparse.Later(last, timeparse.Later(from, to))
	}
	if !run.Finished.IsZero() && (first.After(run.Finished) || first.Before(run.Finished.AddDate(0, 0, -2))) {
		first = time.Time{} // The metadata wins over stamps that do not fit it.
	}
	run.Started = cmp.Or(first, run.Finished, written, time.Now()).UTC()
	if run.Finished.IsZero() && timeparse.Plausible(last) {
		run.Finished = last.UTC()
	}
}

// dateOf returns a full date of the log, by preference one of its own stamps, or zero.
func dateOf(log fingerprint.Log) time.Time {
	for _, s := range []fingerprint.Stamp{log.First, log.Last} {
		if !s.NoYear && timeparse.Plausible(s.Time) {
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
			if t := inYear(s.Time, other); t.Sub(known).Abs() < newYearMargin {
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

// years caches what local logs say of their year.
type years struct {
	byFile  sync.Map // a clean path → a time.Time, which is zero if the log has no full date
	folders sync.Map // a folder → its []neighbour
}

type neighbour struct {
	path string
	size int64
	time time.Time
}

func (a neighbour) compare(b neighbour) int {
	return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.path, b.path))
}

// in returns the logs directly in a folder, oldest first.
func (y *years) in(folder string) []neighbour {
	if logs, ok := y.folders.Load(folder); ok {
		return logs.([]neighbour)
	}
	var logs []neighbour
	entries, _ := os.ReadDir(folder) // A folder that cannot be listed gives no year.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && source.IsLog(entry.Name()) {
			logs = append(logs, neighbour{filepath.Join(folder, entry.Name()), info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(logs, neighbour.compare)
	y.folders.Store(folder, logs)
	return logs
}

// inferYear returns a date of another log of the run, else that of the log
// in the file's folder that was written closest to it, if any.
func (r *reader) inferYear(ctx context.Context, file source.File, run []fingerprint.Log) time.Time {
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
		cached, known := r.years.byFile.Load(next.path)
		year, _ := cached.(time.Time)
		if !known {
			log, _, _ := r.readFile(ctx, source.LocalFile(next.path)) // Its own run reports its errors.
			year = dateOf(log)
		}
		if !year.IsZero() {
			return year
		}
		size += next.size
	}
	return time.Time{}
}
