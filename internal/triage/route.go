package triage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hmarr/codeowners"

	"github.com/dejabug/dejabug/internal/model"
)

// routing holds the policy's patterns, compiled.
type routing struct {
	routes   []*route
	jobGates []jobGate
	owners   codeowners.Ruleset
	// leastThreshold is the lowest that any bug has.
	leastThreshold int
}

type route struct {
	model.Route
	source, job, subject, message *regexp.Regexp
}

type jobGate struct {
	job *regexp.Regexp
	gate
}

func newRouting(policy model.Policy) (routing, error) {
	rt := routing{leastThreshold: policy.Threshold}
	for i, given := range policy.Routes {
		r := &route{Route: given, source: glob(given.Source), job: glob(given.Job)}
		// Messages put "route" before the name.
		r.Name = cmp.Or(strings.TrimPrefix(r.Name, "route "), fmt.Sprint(i+1))
		var err error
		if r.subject, err = regexp.Compile(given.Subject); err != nil {
			return rt, fmt.Errorf("route %s: subject: %w", r.Name, err)
		}
		if r.message, err = regexp.Compile(given.Message); err != nil {
			return rt, fmt.Errorf("route %s: message: %w", r.Name, err)
		}
		rt.routes = append(rt.routes, r)
		rt.leastThreshold = min(rt.leastThreshold, cmp.Or(r.Threshold, policy.Threshold))
	}
	for _, j := range policy.Jobs {
		rt.jobGates = append(rt.jobGates, jobGate{glob(j.Job), gate{j.Threshold, j.MinRate}})
		rt.leastThreshold = min(rt.leastThreshold, cmp.Or(j.Threshold, policy.Threshold))
	}
	// GitHub passes over the lines that it cannot read, so one of them must not stop us either.
	for line := range strings.Lines(policy.CodeOwners) {
		if rules, err := codeowners.ParseFile(strings.NewReader(strings.TrimPrefix(line, "\ufeff"))); err == nil {
			rt.owners = append(rt.owners, rules...)
		}
	}
	return rt, nil
}

func glob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(cmp.Or(pattern, "*"))
	return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}

func (rt *routing) jobGate(job string, base gate) gate {
	for _, g := range rt.jobGates {
		if g.job.MatchString(job) {
			return gate{cmp.Or(g.threshold, base.threshold), cmp.Or(g.minRate, base.minRate)}
		}
	}
	return base
}

// routeOf returns the first route that claims the bug, or nil. Conditions on
// runs and subjects must hold for most of its hits.
func (p *Plan) routeOf(b *bug) *route {
	example := &b.anchor.Example
	hits := b.seen
	if len(hits) == 0 {
		hits = b.all
	}
	for _, r := range p.routes {
		if r.Infra && !p.infrastructure(b) || !r.message.MatchString(example.Message) && !r.message.MatchString(example.Cause) {
			continue
		}
		others := without(hits, func(h *hit) bool {
			return r.source.MatchString(h.run.Source) && r.job.MatchString(h.run.Job) && r.subject.MatchString(h.Subject)
		})
		if 2*len(others) < len(hits) {
			return r
		}
	}
	return nil
}

// trackerOf says where the new issues of a route go. The route may be nil.
func (p *Plan) trackerOf(r *route) string {
	if r == nil {
		return p.policy.Trackers[0]
	}
	return cmp.Or(r.Tracker, p.policy.Trackers[0])
}

// place says whose a new issue is, and why.
func (p *Plan) place(b *bug) (placement model.Placement, why string) {
	r := p.routeOf(b)
	var reasons []string
	if r != nil {
		placement = r.Placement
		reasons = append(reasons, fmt.Sprintf("Route %s claims it.", r.Name))
	}
	if p.infrastructure(b) && p.policy.InfraLabel != "" {
		placement.Labels = append(slices.Clip(placement.Labels), p.policy.InfraLabel)
	} else if rule := p.codeOwners(b.anchor.Example.Path); rule != nil && len(placement.Assignees) == 0 {
		var names []string
		for _, owner := range rule.Owners {
			names = append(names, owner.Value)
			if owner.Type == codeowners.UsernameOwner && slices.Contains(p.policy.AssignOwners, p.trackerOf(r)) {
				placement.Assignees = append(placement.Assignees, owner.Value)
			}
		}
		reasons = append(reasons, fmt.Sprintf("CODEOWNERS gives %s to %s.", rule.RawPattern(), strings.Join(names, ", ")))
	}
	return placement, strings.Join(reasons, " ")
}

// codeOwners finds the rule for a file that a log names. The log's path may
// begin with the runner's own folders, so each of its tails is tried, and the
// rule that stands last in the file wins, as it does on GitHub.
func (rt *routing) codeOwners(path string) *codeowners.Rule {
	path = strings.ReplaceAll(path, `\`, "/")
	for i := len(rt.owners) - 1; i >= 0; i-- {
		for tail := path; tail != ""; _, tail, _ = strings.Cut(tail, "/") {
			if ok, err := rt.owners[i].Match(tail); ok && err == nil {
				if len(rt.owners[i].Owners) == 0 {
					return nil
				}
				return &rt.owners[i]
			}
		}
	}
	return nil
}
