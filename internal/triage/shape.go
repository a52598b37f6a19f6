package triage

import "hash/crc32"

// Regressions can land in the same hour too, but each has its own few jobs and
// the same symptoms each time. These counts tell an outage from them.
const (
	several     = 3
	manyMixes   = 4
	manyJobs    = 5
	manyLitters = 8
)

// A shape sums up some flares that began together.
type shape struct {
	// litters counts the independent ones, and cradles the jobs that they were born on.
	litters, cradles int
	// Of the litters, large have several bugs, travelling went on to another job, and wide to several.
	large, travelling, wide int
	// jobs counts those of the travelling litters.
	jobs int
	// mixes counts the different ways in which the bugs that struck again share a run.
	mixes int
}

func shapeOf(flares []*flare) (s shape) {
	cradles, jobs, changes := map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, litter := range litters(flares) {
		r := litter[0].first()
		if r.change != 0 && changes[r.change] {
			continue
		}
		s.litters, cradles[r.lane.number], changes[r.change] = s.litters+1, true, true
		if len(litter) > 1 {
			s.large++
		}
		reach := 0
		for _, f := range litter {
			if n := f.jobs(); n > 1 && f.repeats() {
				reach = max(reach, n)
				for r := range f.arrivals {
					jobs[r.lane.number] = true
				}
			}
		}
		if reach > 1 {
			s.travelling++
		}
		if reach >= several {
			s.wide++
		}
		if s.large >= several {
			return s // That settles it, and a wide outage has thousands of flares.
		}
	}
	s.cradles, s.jobs, s.mixes = len(cradles), len(jobs), mixes(flares)
	return s
}

func mixes(flares []*flare) int {
	type mix struct{ bugs, sum uint32 }
	in := map[*run]mix{}
	for _, f := range flares {
		if !f.repeats() {
			continue
		}
		hash := crc32.ChecksumIEEE([]byte(f.bug.id))
		for _, h := range f.hits {
			in[h.run] = mix{in[h.run].bugs + 1, in[h.run].sum + hash}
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
	return s.large >= several || s.cradles >= several && (s.litters >= manyLitters || s.litters > s.cradles+1)
}

// isOneFault reports whether a few bugs spread so alike that they look like one fault in several wordings.
func (s shape) isOneFault() bool {
	return s.travelling >= several && s.jobs >= several || s.wide > 1 && s.jobs >= manyJobs
}
