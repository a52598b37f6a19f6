package triage

import (
	"regexp"
	"strings"
	"time"
)

// hostName matches a name of three parts or more that ends as a host's does, and not as a class's or a file's.
var hostName = regexp.MustCompile(`\b[a-z][a-z0-9-]*(\.[a-z0-9-]+)+\.(com|net|org|io|dev|cloud|internal|local|corp|lan|svc)\b`)

// kinship returns what a bug's message may share with the same fault in another tool's words: a sort of infrastructure, and a host.
func (p *Planner) kinship(b *bug) []string {
	message := b.anchor.Example.Message
	return p.kin.get(message, func() (keys []string) {
		if sort := p.infraSort(message); sort != "" {
			keys = append(keys, sort)
		}
		if strings.Count(message, ".") > 1 {
			if host := hostName.FindString(message); host != "" {
				keys = append(keys, host)
			}
		}
		return keys
	})
}

// joinKin makes one storm of the flares that tell of one fault and come and go together. It takes only two.
func (p *Plan) joinKin(born []*flare) {
	earlier := map[string][]*flare{}
	for _, f := range born {
		if !f.isNew() || !f.repeats() || !f.couldBeOutage() {
			continue
		}
		for _, key := range p.kinship(f.bug) {
			const recent = 8 // The others of a storm are reached through these.
			for _, kin := range earlier[key][max(len(earlier[key])-recent, 0):] {
				if !coincide(kin, f) {
					continue
				}
				s := join(kin.storm, f.storm)
				if s == nil {
					s = continuing([]*bug{kin.bug, f.bug}, kin.first().Started, f.last().Started)
				}
				kin.storm, kin.until, f.storm, f.until = s, time.Time{}, s, time.Time{}
			}
			earlier[key] = append(earlier[key], f)
		}
	}
}

// couldBeOutage reports whether the flare is short, or else fails too many runs for a flake.
func (f *flare) couldBeOutage() bool {
	return f.last().Started.Sub(f.first().Started) <= day || f.share() >= downShare
}

// coincide reports whether two flares, the earlier first, began and ended together on more than one job.
func coincide(a, b *flare) bool {
	apart := func(x, y *run) time.Duration { return x.Started.Sub(y.Started).Abs() }
	if apart(a.first(), b.first()) > spell || b.first().Started.Sub(a.last().Started) > lull {
		return false
	}
	if a.jobs() == 1 && b.jobs() == 1 && a.first().lane.number == b.first().lane.number {
		return false
	}
	short, long := a.last(), b.last()
	if short.index > long.index {
		short, long = long, short
	}
	return apart(short, long) < spell || !pauses(short, long)
}
