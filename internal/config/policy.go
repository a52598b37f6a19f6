package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/setting"
)

// Triage holds the sections that [Config.Policy] and [Config.Rules] hand out.
type Triage struct {
	// Policy decides what is filed, and what happens after.
	Policy policy `yaml:"policy"`
	// Routes send bugs to a tracker and its people. The first that matches wins.
	Routes []route `yaml:"routes"`
	// Rules hold what only you know about your logs. Each pattern is a regular expression.
	Rules rules `yaml:"rules"`
	// Decisions are mutes, merges, splits, links and quarantines that need no database.
	Decisions []decision `yaml:"decisions"`
}

type policy struct {
	// Threshold is the number of independent runs within the window that makes a bug worth filing.
	Threshold int `yaml:"threshold"`
	// Window is how far back runs count.
	Window time.Duration `yaml:"window"`
	// MinRate is the smallest share of its jobs' runs that a bug must hit.
	MinRate float64 `yaml:"min_rate"`
	// SharedBranches holds globs of the branches on which every run counts, whatever the source says.
	SharedBranches []string `yaml:"shared_branches"`
	// TopicBranches holds globs of the branches whose runs count once, as a pull request's do.
	TopicBranches []string `yaml:"topic_branches"`
	// MaxNewPerCycle caps the issues that one cycle files.
	MaxNewPerCycle int `yaml:"max_new_per_cycle"`
	// MaxOpen caps the open issues.
	MaxOpen int `yaml:"max_open"`
	// CommentEvery is the shortest time between two "still failing" comments on an issue.
	CommentEvery time.Duration `yaml:"comment_every"`
	// Settle is how long an unanswered write must stay unseen before it is sent again.
	Settle time.Duration `yaml:"settle"`
	// Approval holds every new issue until a person approves it.
	Approval bool `yaml:"approval"`
	// Quarantine is manual, or auto: a filed bug that is shown to be flaky is quarantined while its issue is open.
	Quarantine string `yaml:"quarantine"`
	// Adopt links a bug to a member's issue that already quotes it.
	Adopt bool `yaml:"adopt"`
	// Noise holds back errors that passing runs print too.
	Noise bool `yaml:"noise"`
	// Storms gives an outage one issue instead of dozens.
	Storms bool `yaml:"storms"`
	// StormSize is the number of distinct bugs from which a run is a storm.
	StormSize int `yaml:"storm_size"`
	// Reopen reopens a fixed issue whose bug is back.
	Reopen bool `yaml:"reopen"`
	// ReopenWithin is the age of a close beyond which a successor is filed instead.
	ReopenWithin time.Duration `yaml:"reopen_within"`
	// ReopenGrace is how long after a close a failing run is still excused.
	ReopenGrace time.Duration `yaml:"reopen_grace"`
	// Close closes an issue whose bug has gone silent.
	Close bool `yaml:"close"`
	// CloseAfter is the shortest silence that closes an issue.
	CloseAfter time.Duration `yaml:"close_after"`
	// InfraLabel is put on issues for infrastructure faults; "" for none.
	InfraLabel string `yaml:"infra_label"`
	// CodeOwners is the path of a CODEOWNERS file.
	CodeOwners string `yaml:"codeowners"`
	// Jobs sets other thresholds for some jobs. The first that matches wins.
	Jobs []jobPolicy `yaml:"jobs"`

	owners string // the text of CodeOwners
}

func defaultPolicy() policy {
	return policy{
		Threshold: 3, Window: 7 * day, MaxNewPerCycle: 5, MaxOpen: 25,
		CommentEvery: day, Settle: 15 * time.Minute,
		Adopt: true, Noise: true, Storms: true, StormSize: 20,
		Reopen: true, ReopenWithin: 30 * day,
		Close: true, CloseAfter: 3 * day,
		InfraLabel: "infrastructure", Quarantine: "manual",
	}
}

// Thresholds replace the policy's for a job or a route.
type Thresholds struct {
	// Threshold replaces policy.threshold.
	Threshold *int `yaml:"threshold"`
	// MinRate replaces policy.min_rate.
	MinRate *float64 `yaml:"min_rate"`
}

type jobPolicy struct {
	// Job is a glob of job names.
	Job string `yaml:"job"`

	Thresholds `yaml:",inline"`
}

type route struct {
	// Name is what issues and messages call the route.
	Name string `yaml:"name"`
	// Source is a glob of source names.
	Source string `yaml:"source"`
	// Job is a glob of job names.
	Job string `yaml:"job"`
	// Subject is a regular expression for the test or component that failed.
	Subject string `yaml:"subject"`
	// Message is a regular expression for the cause.
	Message string `yaml:"message"`
	// Infra limits the route to infrastructure faults.
	Infra bool `yaml:"infra"`

	// Tracker names the tracker that takes the route's bugs; the first if left out.
	Tracker string `yaml:"tracker"`
	// Labels are put on the route's issues.
	Labels []string `yaml:"labels"`
	// Assignees get the route's issues.
	Assignees []string `yaml:"assignees"`
	// Component is the Jira component of the route's issues.
	Component string `yaml:"component"`
	// Notify names the notifiers that get the route's bugs; [] for none. If left out, those that no route names.
	Notify []string `yaml:"notify"`

	Thresholds `yaml:",inline"`

	// MaxNewPerCycle caps the issues that one cycle files for the route.
	MaxNewPerCycle *int `yaml:"max_new_per_cycle"`
	// MaxOpen caps the route's open issues.
	MaxOpen *int `yaml:"max_open"`
}

// Policy returns the policy, with its routes and decisions.
func (c *Config) Policy() model.Policy {
	p := &c.Triage.Policy
	out := model.Policy{
		Threshold: p.Threshold, Window: p.Window, MinRate: p.MinRate,
		MaxNewPerCycle: p.MaxNewPerCycle, MaxOpen: p.MaxOpen,
		CommentEvery: p.CommentEvery, Settle: p.Settle, Approval: p.Approval, AutoQuarantine: p.Quarantine == "auto",
		Adopt: p.Adopt, Noise: p.Noise, Storms: p.Storms, StormSize: p.StormSize,
		Reopen: p.Reopen, ReopenWithin: p.ReopenWithin, ReopenGrace: p.ReopenGrace,
		Close: p.Close, CloseAfter: p.CloseAfter,
		SharedBranches: p.SharedBranches, TopicBranches: p.TopicBranches,
		InfraLabel: p.InfraLabel, CodeOwners: p.owners, CodeOwnersHost: c.codeOwnersHost(),
	}
	for _, t := range c.Trackers {
		out.Trackers = append(out.Trackers, t.Name)
	}
	for _, j := range p.Jobs {
		out.Jobs = append(out.Jobs, model.JobPolicy{Job: j.Job, Override: model.Override(j.Thresholds)})
	}
	for _, r := range c.Routes {
		out.Routes = append(out.Routes, model.Route{
			Name: r.Name, Source: r.Source, Job: r.Job, Subject: r.Subject, Message: r.Message, Infra: r.Infra,
			Tracker:        r.Tracker,
			Notify:         r.Notify,
			Placement:      model.Placement{Labels: r.Labels, Assignees: r.Assignees, Component: r.Component},
			Override:       model.Override(r.Thresholds),
			MaxNewPerCycle: orZero(r.MaxNewPerCycle), MaxOpen: orZero(r.MaxOpen),
		})
	}
	for i := range c.Decisions {
		out.Decisions = append(out.Decisions, c.Decisions[i].stated())
	}
	return out
}

func orZero[T any](p *T) T { return *cmp.Or(p, new(T)) }

func (t *Triage) check(check setting.Checker, sources, trackers []string) {
	t.Policy.check(check.In("policy"))
	for i := range t.Routes {
		t.Routes[i].Name = cmp.Or(t.Routes[i].Name, fmt.Sprintf("route %d", i+1))
	}
	checkRoute := func(r *route, check setting.Checker) { r.check(check, sources, trackers) }
	checkNamed(check, "routes", t.Routes, checkRoute, func(r *route) string { return r.Name })
	t.Rules.check(check.In("rules"))
	for i := range t.Decisions {
		t.Decisions[i].check(check.In(setting.Index("decisions", i)), trackers)
	}
}

func (p *policy) check(check setting.Checker) {
	Thresholds{&p.Threshold, &p.MinRate}.check(check)
	checkMin(check, "max_new_per_cycle", &p.MaxNewPerCycle, 0)
	checkMin(check, "max_open", &p.MaxOpen, 0)
	checkMin(check, "storm_size", &p.StormSize, 2)
	check.Globs("shared_branches", p.SharedBranches)
	check.Globs("topic_branches", p.TopicBranches)
	if p.Quarantine != "manual" && p.Quarantine != "auto" {
		check.Errorf("quarantine", "must be manual or auto")
	}
	if p.Window == 0 {
		check.Errorf("window", "must be longer than 0, or no run would count; try 7d")
	}
	if p.CodeOwners != "" {
		var err error
		if p.owners, err = readText(check.Path(p.CodeOwners)); err != nil {
			check.Errorf("codeowners", "%v; give the file's path from the config's folder", err)
		}
		for i, line := range strings.Split(p.owners, "\n") {
			if rule, _, _ := strings.Cut(line, "#"); !utf8.ValidString(rule) {
				check.Errorf("codeowners", "%s:%d: %s", p.CodeOwners, i+1, notUTF8)
			}
		}
	}
	for i, j := range p.Jobs {
		job := check.In(setting.Index("jobs", i))
		job.Require("job", j.Job != "", `"nightly-*"`)
		j.check(job)
	}
}

func (t Thresholds) check(check setting.Checker) {
	checkMin(check, "threshold", t.Threshold, 1)
	if rate := orZero(t.MinRate); math.IsNaN(rate) || rate < 0 || rate > 1 {
		check.Errorf("min_rate", "must be a share from 0 to 1, such as 0.05 or 5%%")
	}
}

func (r *route) check(check setting.Checker, sources, trackers []string) {
	r.Thresholds.check(check)
	checkMin(check, "max_new_per_cycle", r.MaxNewPerCycle, 1)
	checkMin(check, "max_open", r.MaxOpen, 1)
	checkRegexp(check, "subject", r.Subject)
	checkRegexp(check, "message", r.Message)
	checkName(check, "tracker", r.Tracker, trackers)
	if !strings.Contains(r.Source, "*") {
		checkName(check, "source", r.Source, sources)
	}
}

func checkMin(check setting.Checker, key string, n *int, minimum int) {
	if n != nil && *n < minimum {
		check.Errorf(key, "must be at least %d", minimum)
	}
}

// checkName checks a key that refers to a source or tracker.
func checkName(check setting.Checker, key, name string, names []string) {
	if name != "" && len(names) > 0 && !slices.Contains(names, name) {
		check.Errorf(key, "no %s has this name; %s", key, choose(name, names))
	}
}
