package ingest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

// A location says where a run on record is now.
type location int

const (
	inFolder location = iota // still where it was read
	changing                 // in an entry that is being read again
	gone                     // its entry, or its whole source, is no longer there
	remote                   // in a CI system
)

// A record is a run on record. It is claimed once an arrival has been found to be that run.
type record struct {
	// Stored has the time that the run's files last showed, and started the one on record, which may be earlier.
	model.Stored
	started time.Time
	claimed bool
}

// An arrival is a run as it was just read from a folder.
type arrival struct {
	model.Stored
	files    filesRead
	failures []model.Occurrence
	// was is the same run on record, if any. isCopy is set if that is still in its own place too.
	was    *model.Stored
	isCopy bool
}

func newArrival(o model.Outcome, entry string, h filesRead) *arrival {
	return &arrival{Stored: model.Stored{Run: o.Run, Entry: entry, Content: contentOf(h)}, files: h, failures: o.Failures}
}

// storedContent is what the store keeps of the arrival's files: their hash, and the time that they show.
func (a *arrival) storedContent() string {
	return fmt.Sprint(a.Content, " ", a.Run.Started.UnixMicro())
}

// isAt reports whether a run is on record where the arrival lies.
func (a *arrival) isAt(r *model.Stored) bool {
	return r.Run.Source == a.Run.Source && r.Entry == a.Entry
}

// contentOf hashes a run's texts and what its metadata states, and none of its names.
func contentOf(h filesRead) string {
	var texts uint64
	for _, log := range h.logs {
		texts += log.Checksum
	}
	r := h.Run
	return source.Digest(texts, r.Job, r.Result, r.Started.UnixMicro(), r.Finished.UnixMicro(), r.Branch, r.Commit, r.Change)
}

// A runIndex holds the runs on record, and says which of them an arrival is.
// docs/sources.md states the rule.
type runIndex struct {
	byKey map[indexKey][]*record
	ids   map[string]bool
	// where says where a run on record is now.
	where func(*model.Stored) location
}

// An indexKey has one of place and url set, or else content, with at most one of name and second.
type indexKey struct {
	place, url, content, name string
	second                    int64
}

func placeKey(r *model.Stored) indexKey { return indexKey{place: model.UnpackedName(r.Entry)} }
func nameKey(r *model.Stored) indexKey {
	return indexKey{content: r.Content, name: path.Base(placeKey(r).place)}
}
func timeKey(r *model.Stored) indexKey {
	return indexKey{content: r.Content, second: r.Run.Started.Unix()}
}

func urlKey(r *model.Stored) indexKey {
	if id, _, _ := strings.Cut(r.Run.ID, " "); strings.Contains(id, "://") {
		return indexKey{url: id}
	}
	id, _ := source.Canonical(r.Run.URL) // It gained its URL after it was first read.
	return indexKey{url: id}
}

func newRunIndex(stored []model.Stored) *runIndex {
	const keysPerRun = 4
	x := &runIndex{byKey: make(map[indexKey][]*record, keysPerRun*len(stored)), ids: make(map[string]bool, len(stored))}
	for _, run := range stored {
		started := run.Run.Started
		if content, shown, ok := strings.Cut(run.Content, " "); ok {
			micros, _ := strconv.ParseInt(shown, 10, 64) // We wrote it.
			run.Content, run.Run.Started = content, time.UnixMicro(micros)
		}
		r := &record{Stored: run, started: started}
		x.add(r, urlKey(&run))
		if !run.Run.MatchOnly {
			x.add(r, placeKey(&run), nameKey(&run), timeKey(&run), indexKey{content: run.Content})
		}
	}
	for _, records := range x.byKey {
		slices.SortFunc(records, func(a, b *record) int { return cmp.Or(cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Run.ID, b.Run.ID)) })
	}
	return x
}

func (x *runIndex) add(r *record, keys ...indexKey) {
	x.ids[r.Run.ID] = true
	for _, key := range keys {
		if key != (indexKey{}) {
			x.byKey[key] = append(x.byKey[key], r)
		}
	}
}

// A rule says that an arrival is a run on record that has the same key, if a test holds.
type rule struct {
	key  func(*model.Stored) indexKey
	test func(*runIndex, *record, *arrival) bool
}

// rules has the surest first.
var rules = []rule{
	{placeKey, (*runIndex).unchanged},
	{nameKey, (*runIndex).moved},
	{timeKey, (*runIndex).moved},
	{withoutContent(nameKey), (*runIndex).moved},
	{withoutContent(timeKey), (*runIndex).moved},
	{placeKey, func(x *runIndex, r *record, a *arrival) bool { return r.Content == a.Content && x.inSamePlace(r, a) }},
	{nameKey, (*runIndex).available},
	{urlKey, (*runIndex).sameAttempt},
	{placeKey, (*runIndex).inSamePlace},
}

// withoutContent finds the runs that the first release stored.
func withoutContent(key func(*model.Stored) indexKey) func(*model.Stored) indexKey {
	return func(r *model.Stored) indexKey {
		k := key(r)
		k.content = ""
		return k
	}
}

// identify gives each arrival its ID: that of the run on record that it is, or else one that no run has.
func (x *runIndex) identify(arrivals []*arrival) {
	for _, rule := range rules {
		for _, a := range arrivals {
			x.match(a, rule)
		}
	}
	for _, a := range arrivals {
		// It may be a copy of one that arrived with it.
		if x.match(a, rule{urlKey, (*runIndex).sameAttempt}); a.was != nil {
			continue
		}
		if x.ids[a.Run.ID] && urlKey(&a.Stored).url != "" {
			a.Run.ID = model.JobID(a.Run.ID, a.Run.Job)
		}
		for id, n := a.Run.ID, 2; x.ids[a.Run.ID]; n++ {
			a.Run.ID = fmt.Sprint(id, " ", n)
		}
		x.add(&record{Stored: a.Stored, claimed: true}, urlKey(&a.Stored))
	}
}

func (x *runIndex) match(a *arrival, rule rule) {
	if a.was != nil {
		return
	}
	for _, r := range x.byKey[rule.key(&a.Stored)] {
		if rule.test(x, r, a) {
			a.was, a.isCopy = new(r.Stored), !x.free(r)
			a.Run.ID, a.was.Run.Started = r.Run.ID, r.started
			r.Stored, r.claimed = a.Stored, true
			return
		}
	}
}

// free reports whether a run may have left its place.
func (x *runIndex) free(r *record) bool {
	if r.claimed {
		return false
	}
	where := x.where(&r.Stored)
	return where == gone || where == changing
}

// available reports whether a run may have left its place, and has no other URL than the arrival.
func (x *runIndex) available(r *record, a *arrival) bool {
	if !x.free(r) {
		return false
	}
	before, now := urlKey(&r.Stored).url, urlKey(&a.Stored).url
	return before == "" || now == "" || before == now || r.Run.URL == a.Run.URL
}

func (x *runIndex) unchanged(r *record, a *arrival) bool {
	return !r.claimed && a.isAt(&r.Stored) && r.Content == a.Content && sameTime(r.Run.Started, a.Run.Started)
}

func (x *runIndex) moved(r *record, a *arrival) bool {
	return sameTime(r.Run.Started, a.Run.Started) && r.Run.Job == a.Run.Job && x.available(r, a)
}

// inSamePlace allows for a source that was renamed before any cursor said where it is.
func (x *runIndex) inSamePlace(r *record, a *arrival) bool {
	return (r.Run.Source == a.Run.Source || r.Content == "") && x.available(r, a)
}

// sameAttempt reports whether two runs with one URL are one attempt of one job.
func (x *runIndex) sameAttempt(r *record, a *arrival) bool {
	switch {
	case r.Content == a.Content, !r.claimed && x.where(&r.Stored) == remote: // A CI system may have another name for the job.
		return true
	case r.Run.Source == a.Run.Source && r.Content != "" && !x.free(r): // It lies beside the arrival, with other files.
		return false
	}
	stated := a.files.Run.Started
	return (r.Run.Job == a.Run.Job || r.Run.Job == "" || a.Run.Job == "") && r.Run.Result == a.Run.Result &&
		(stated.IsZero() || sameTime(stated, r.Run.Started))
}

// sameTime allows for the database, which keeps microseconds, and for tools that keep only whole seconds of a file's time.
func sameTime(a, b time.Time) bool {
	return a.Sub(b).Abs() < 2*time.Microsecond || a.Unix() == b.Unix() && (a.Nanosecond() == 0 || b.Nanosecond() == 0)
}
