package triage

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// A marker names this many runs. A run that comes in later than all of them is counted, but not announced.
const namedRuns = 64

// runHash returns the five characters that stand for a run in a marker.
func runHash(id string) string {
	const values = 36 * 36 * 36 * 36 * 36
	sum := sha256.Sum256([]byte(id))
	return strconv.FormatUint(values+binary.BigEndian.Uint64(sum[:])%values, 36)[1:]
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}

// progress covers all of the given hits.
func progress(hits []*hit) model.Progress {
	var p model.Progress
	if over := len(hits) - namedRuns; over > 0 {
		p.Floor = hits[over-1].run.Started.Truncate(time.Second).Add(time.Second).UTC()
		hits = hits[over:]
	}
	for _, h := range hits {
		p.Runs = append(p.Runs, h.run.hash)
	}
	return p
}

// announcements returns the issue's comments that told of runs, oldest first.
func announcements(issue *model.Tracked) []model.Receipt {
	return slices.DeleteFunc(slices.Clone(issue.Receipts), func(r model.Receipt) bool { return len(r.Reported.Runs) == 0 })
}

// news returns those of the bug's hits that neither the issue has told of, nor
// that of a bug which was merged in. The tracker alone holds the answer, so it
// is the same after the database is lost.
func (b *bug) news(hits []*hit, issue *model.Tracked) []*hit {
	for _, other := range b.own {
		if other == issue || issue.Marker == nil || other.Marker.Bug != issue.Marker.Bug {
			hits = untold(hits, other)
		}
	}
	return hits
}

func untold(hits []*hit, issue *model.Tracked) []*hit {
	if len(hits) == 0 {
		return nil
	}
	// Each announcement covers those before it, unless it was made from a
	// database that had lost some runs. A few more make up for that.
	const depth = 4
	var floor time.Time
	named := map[string]time.Time{}
	cover := func(p model.Progress, at time.Time) {
		if p.Floor.After(floor) {
			floor = p.Floor
		}
		for _, hash := range p.Runs {
			named[hash] = at
		}
	}
	cover(issue.Marker.Reported, issue.Created)
	told := announcements(issue)
	for _, r := range told[max(0, len(told)-depth):] {
		cover(r.Reported, r.At)
	}
	return without(hitsFrom(hits, floor), func(h *hit) bool { return h.run.namedIn(named) })
}

// namedIn takes when each hash was told of. A run may have gained its URL since,
// but one that started later has only taken over the folder.
func (r *run) namedIn(named map[string]time.Time) bool {
	if _, ok := named[r.hash]; ok {
		return true
	}
	at, ok := named[runHash(model.PathID(r.Source, r.Name))]
	return ok && r.Started.Before(at.Add(time.Minute))
}

// shown changes when, and only when, the figures have a new hit to show. Time
// passing and old runs leaving the window do not change it.
func shown(b *bug, issue *model.Tracked) string {
	var last, newest string
	if told := announcements(issue); len(told) > 0 {
		last = told[len(told)-1].Key
	}
	if fresh := b.news(b.hits, issue); len(fresh) > 0 {
		newest = fresh[len(fresh)-1].run.hash
	}
	return digest(last, newest)
}
