package outage

import (
	"hash/crc32"

	"github.com/dejabug/dejabug/internal/triage/history"
)

// Regressions can land in the same hour too, but each has its own few jobs and
// the same symptoms each time. These counts tell an outage from them.
const (
	several    = 3
	manyMixes  = 4
	manyJobs   = 5
	manyGroups = 8
)

// A shape sums up some bursts that began together.
type shape struct {
	// groups counts the independent runs that introduced new bugs, and firstJobs those runs' jobs.
	groups, firstJobs int
	// Of the groups, large have several bugs, spreading went on to another job, and wide to several.
	large, spreading, wide int
	// jobs counts those of the spreading groups.
	jobs int
	// mixes counts the different ways in which the bugs that recurred share a run.
	mixes int
}

func shapeOf(bursts []*burst) (s shape) {
	firstJobs, jobs, changes := map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, group := range groups(bursts) {
		r := group[0].first()
		if r.ChangeIndex != 0 && changes[r.ChangeIndex] {
			continue
		}
		s.groups, firstJobs[r.Series.JobIndex], changes[r.ChangeIndex] = s.groups+1, true, true
		if len(group) > 1 {
			s.large++
		}
		reach := 0
		for _, f := range group {
			if n := f.jobs(); n > 1 && f.repeats() {
				reach = max(reach, n)
				for r := range f.arrivals {
					jobs[r.Series.JobIndex] = true
				}
			}
		}
		if reach > 1 {
			s.spreading++
		}
		if reach >= several {
			s.wide++
		}
		if s.large >= several {
			return s // That settles it, and a wide outage has thousands of bursts.
		}
	}
	s.firstJobs, s.jobs, s.mixes = len(firstJobs), len(jobs), mixes(bursts)
	return s
}

func mixes(bursts []*burst) int {
	type mix struct{ bugs, sum uint32 }
	in := map[*history.Run]mix{}
	for _, f := range bursts {
		if !f.repeats() {
			continue
		}
		hash := crc32.ChecksumIEEE([]byte(f.bug.ID))
		for _, h := range f.hits {
			in[h.Run] = mix{in[h.Run].bugs + 1, in[h.Run].sum + hash}
		}
	}
	seen := map[mix]bool{}
	for _, m := range in {
		if m.bugs > 1 {
			seen[m] = true
		}
	}
	return len(seen)
}

// isMany reports whether the bugs are too many for a few regressions.
func (s shape) isMany() bool {
	return s.large >= several || s.firstJobs >= several && (s.groups >= manyGroups || s.groups > s.firstJobs+1)
}

// isOneFault reports whether a few bugs spread so alike that they look like one fault in several wordings.
func (s shape) isOneFault() bool {
	return s.spreading >= several && s.jobs >= several || s.wide > 1 && s.jobs >= manyJobs
}
