package outage

import (
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/triage/infra"
)

// findHostFaults finds the hours in which several bugs name one host, and one of them is a fault of the network.
// Jobs that begin to fail unexplained within the same hours, or to time out, are grouped in the same way.
func findHostFaults(hits []*hit) (outages []*Outage) {
	type group struct {
		host    string
		hits    []*hit
		network bool
	}
	var all, open []*group
	for _, h := range hits {
		fault := h.bug.fault
		if h.Hit == h.Run.Textless && h.Run.Started.Sub(h.onset.Started) <= maxLength {
			fault = infra.Fault{Infrastructure: true, Host: h.bug.Anchor.Example.Message}
		}
		if fault.Host == "" {
			continue
		}
		open = slices.DeleteFunc(open, func(g *group) bool {
			return h.Run.Started.Sub(g.hits[len(g.hits)-1].Run.Started) > maxGap || h.Run.Started.Sub(g.hits[0].Run.Started) > maxLength
		})
		host := "." + fault.Host // so that a suffix is a whole domain
		at := slices.IndexFunc(open, func(g *group) bool { return strings.HasSuffix(g.host, host) || strings.HasSuffix(host, g.host) })
		if at < 0 {
			at, open = len(open), append(open, &group{host: host})
			all = append(all, open[at])
		}
		g := open[at]
		g.hits, g.network = append(g.hits, h), g.network || fault.Infrastructure
	}
	for _, g := range all {
		if !g.network || !slices.ContainsFunc(g.hits, func(h *hit) bool { return h.bug != g.hits[0].bug }) {
			continue
		}
		// If an earlier rule's outage has some of these hits, it gets the rest too.
		if at := slices.IndexFunc(g.hits, func(h *hit) bool { return h.in != nil }); at >= 0 {
			g.hits[at].in.claim(g.hits)
		} else {
			outages = append(outages, &Outage{Pooled: true})
			outages[len(outages)-1].claim(g.hits)
		}
	}
	return outages
}
