package outage

import (
	"regexp"
	"time"

	"github.com/dejabug/dejabug/internal/triage/history"
)

// hostName matches a name of three parts or more that ends as a host's does, and not as a class's or a file's.
var hostName = regexp.MustCompile(`\b[a-z][a-z0-9-]*(\.[a-z0-9-]+)+\.(com|net|org|io|dev|cloud|internal|local|corp|lan|svc)\b`)

// faultKeys returns what a message may share with the same fault in another tool's words: a part of the infrastructure, and a host.
func (d *Detector) faultKeys(message string) (keys []string) {
	if part := d.infra.Part(message); part != "" {
		keys = append(keys, part)
	}
	if host := hostName.FindString(message); host != "" {
		keys = append(keys, host)
	}
	return keys
}

// joinSameFault makes one storm of the bursts that tell of one fault and come and go together. It takes only two.
func (p *search) joinSameFault(begun []*burst) {
	earlier := map[string][]*burst{}
	for _, f := range begun {
		if !f.isNew() || !f.repeats() || !f.couldBeOutage() {
			continue
		}
		for _, key := range p.keys.Get(f.bug.Anchor.Example.Message, p.faultKeys) {
			const recent = 8 // The others of a storm are reached through these.
			for _, other := range earlier[key][max(len(earlier[key])-recent, 0):] {
				if !coincide(other, f) {
					continue
				}
				s := join(other.storm, f.storm)
				if s == nil {
					s = continuing([]*bug{other.bug, f.bug}, other.first().Started, f.last().Started)
				}
				other.storm, other.until, f.storm, f.until = s, time.Time{}, s, time.Time{}
			}
			earlier[key] = append(earlier[key], f)
		}
	}
}

// couldBeOutage reports whether the burst is short, or else fails too many runs for a flake.
func (f *burst) couldBeOutage() bool {
	return f.last().Started.Sub(f.first().Started) <= day || f.share() >= downShare
}

// coincide reports whether two bursts, the earlier first, began and ended together on more than one job.
func coincide(a, b *burst) bool {
	apart := func(x, y *history.Run) time.Duration { return x.Started.Sub(y.Started).Abs() }
	if apart(a.first(), b.first()) > episode || b.first().Started.Sub(a.last().Started) > quietGap {
		return false
	}
	if a.jobs() == 1 && b.jobs() == 1 && a.first().Series.JobIndex == b.first().Series.JobIndex {
		return false
	}
	short, long := a.last(), b.last()
	if short.Index > long.Index {
		short, long = long, short
	}
	return apart(short, long) < episode || !pauses(short, long)
}
