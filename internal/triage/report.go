package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
)

// How many of each thing a report lists.
const (
	reportDays     = 14
	reportRuns     = 10
	reportSubjects = 20
	reportJobs     = 15
	reportVariants = 10
	reportFolded   = 10
)

// Report returns the evidence for a bug. Its sample lacks the excerpt, which is stored under Sample.Text.
func (p *Plan) Report(id string) *model.Report {
	b := p.byID[id]
	r := &model.Report{Title: p.title(b), Masked: b.anchor.Signature.Text, From: p.from, To: p.to(), Closing: p.closing(b)}
	r.Sample.Failure = b.anchor.Example
	_, r.Owner = p.place(b)
	r.Why = p.whyFiled(b)
	r.Folded, r.Related = p.foldedIn(b), p.relatedTo(b)
	if b.issue != nil && b.state == Due {
		r.Follows = &model.Relation{Key: b.issue.Key, URL: b.issue.URL}
	} else if b.issue != nil && b.issue.Marker != nil {
		if old := p.issues[issueKey{b.issue.Tracker, b.issue.Marker.Follows}]; old != nil {
			r.Follows = &model.Relation{Key: old.Key, URL: old.URL}
		}
	}
	if len(b.all) == 0 {
		return r
	}
	r.First, r.Latest = b.all[0].run.Started, b.all[len(b.all)-1].run.Started
	hits, jobs := b.seen, p.jobs
	if len(hits) == 0 {
		// Figures of nothing help nobody: show the last window that had any.
		r.From, r.To = r.Latest.Add(-p.policy.Window), r.Latest
		hits, jobs = hitsFrom(b.all, r.From), p.in.History.tallies(r.From, r.To)
	}
	r.Hits, r.Changes, r.InPassing = len(hits), changes(hits), len(b.inPassing)
	if !slices.ContainsFunc(hits, func(h *hit) bool { return h.run.MatchOnly }) {
		for job := range jobsOf(hits) {
			r.Runs, r.Sampled = r.Runs+jobs[job].runs, r.Sampled+jobs[job].sampled
		}
	}
	for _, h := range hits {
		if h.run.Result == model.Passed && h.run.LogsRead {
			r.InPassing++
		}
	}
	r.InPassing = min(r.InPassing, r.Sampled)
	r.Sample = p.sample(b, hits)
	subjects := p.subjects(b)
	r.Subjects, r.MoreSubjects = subjects[:min(len(subjects), reportSubjects)], max(0, len(subjects)-reportSubjects)
	r.Variants = variants(b, r.From)
	r.Jobs = jobFigures(hits, r.From, r.To)
	r.Days = p.days(hits, r.To)
	r.Recent = sightings(hits[max(0, len(hits)-reportRuns):])
	r.Onset = onset(b)
	r.Findings = p.findings(b, hits, r)
	return r
}

// Sightings returns a bug's hit in each run on record, newest first.
func (p *Plan) Sightings(id string) []model.Sighting { return sightings(p.byID[id].all) }

func sightings(hits []*hit) []model.Sighting {
	list := make([]model.Sighting, 0, len(hits))
	for _, h := range slices.Backward(hits) {
		list = append(list, model.Sighting{Run: h.run.Run, File: h.File, Text: h.Text,
			Failure: fingerprint.Failure{Line: h.Line, EndLine: h.Line, Kind: h.Kind, Subject: h.Subject, Signature: h.Signature, Flaky: h.Flaky}})
	}
	return list
}

// sample picks the newest hit that agrees with the title: of the anchor signature, and of the main subject.
func (p *Plan) sample(b *bug, hits []*hit) model.Sighting {
	if anchor := p.in.History.signatures[b.anchor.Signature.ID]; anchor != nil {
		if own := hitsFrom(anchor.hits, hits[0].run.Started); len(own) > 0 {
			hits = own
		}
	}
	if subjects := p.subjects(b); len(subjects) > 0 {
		if own := without(hits, func(h *hit) bool { return h.Subject != subjects[0] }); len(own) > 0 {
			hits = own
		}
	}
	return sightings(hits[len(hits)-1:])[0]
}

// whyFiled gives the rule and the numbers that justify the bug's issue now.
func (p *Plan) whyFiled(b *bug) string {
	if b.state == Due {
		return sentence(b.reason)
	}
	if b.issue == nil {
		return ""
	}
	if ok, why := p.crosses(b); ok {
		return sentence(why + "; " + p.control(b))
	}
	if b.approved != nil {
		return "Filing it was asked for by " + b.approved.Author + "."
	}
	return "It crossed the threshold in an earlier window."
}

func variants(b *bug, from time.Time) []model.Variant {
	var list []model.Variant
	for _, s := range b.signatures {
		if hits := hitsFrom(s.hits, from); len(hits) > 0 {
			list = append(list, model.Variant{Signature: s.Signature.ID, Message: s.Example.Message, Hits: len(hits)})
		}
	}
	if len(list) < 2 {
		return nil
	}
	slices.SortFunc(list, func(a, b model.Variant) int {
		return cmp.Or(cmp.Compare(b.Hits, a.Hits), cmp.Compare(a.Signature, b.Signature))
	})
	return list[:min(len(list), reportVariants)]
}

func jobFigures(hits []*hit, from, to time.Time) []model.JobFigures {
	var list []model.JobFigures
	place := map[*lane]int{}
	for _, h := range hits {
		l := h.run.lane
		if _, ok := place[l]; !ok {
			place[l] = len(list)
			list = append(list, model.JobFigures{Job: cmp.Or(l.job, l.source), Branch: l.branch, Runs: len(runsIn(l.runs, from, to))})
		}
		figures := &list[place[l]]
		figures.Hits++
		figures.Latest = h.run.Run
		if h.run.MatchOnly {
			figures.Runs = 0
		}
	}
	slices.SortStableFunc(list, func(a, b model.JobFigures) int { return cmp.Compare(b.Hits, a.Hits) })
	return list[:min(len(list), reportJobs)]
}

// days counts hits by day, up to that of to.
func (p *Plan) days(hits []*hit, to time.Time) []int {
	days := make([]int, min(reportDays, int(p.policy.Window/day)+1))
	first := to.UTC().Truncate(day).Add(-time.Duration(len(days)-1) * day)
	for _, h := range hitsFrom(hits, first) {
		days[min(int(h.run.Started.Sub(first)/day), len(days)-1)]++
	}
	return days
}

// onset finds the last commit that passed before the bug's first hit on a branch's own runs.
func onset(b *bug) *model.Onset {
	at := slices.IndexFunc(b.all, func(h *hit) bool { return h.run.Change == "" && h.run.Commit != "" })
	if at < 0 {
		return nil
	}
	first := b.all[at].run
	for _, r := range slices.Backward(runsIn(first.lane.runs, time.Time{}, first.Started)) {
		if r.Result != model.Passed || r.Change != "" || r.Commit == "" || r.Commit == first.Commit {
			continue
		}
		o := &model.Onset{LastGood: r.Commit, FirstBad: first.Commit}
		if repo := strings.TrimSuffix(first.Repo, "/"); repo != "" {
			// GitLab redirects this form to its own.
			o.CompareURL = fmt.Sprintf("%s/compare/%s...%s", repo, o.LastGood, o.FirstBad)
		}
		return o
	}
	return nil
}

func (p *Plan) relation(b *bug, why string) model.Relation {
	r := model.Relation{Bug: b.id, Title: p.title(b), Why: why}
	if b.issue != nil {
		r.Key, r.URL = b.issue.Key, b.issue.URL
	}
	return r
}

func (p *Plan) foldedIn(b *bug) []model.Relation {
	var list []model.Relation
	folded := slices.SortedFunc(slices.Values(b.folded), func(x, y *bug) int {
		return cmp.Or(cmp.Compare(y.shared, x.shared), cmp.Compare(y.stormy, x.stormy), byID(x, y))
	})
	for _, other := range folded[:min(len(folded), reportFolded)] {
		why := fmt.Sprintf("in %d of these %s", other.shared, count(len(b.hits), "run"))
		if other.shared == 0 {
			why = "in " + count(other.stormy, "run") + " of the same storm"
		}
		list = append(list, p.relation(other, why))
	}
	return list
}

func (p *Plan) relatedTo(b *bug) []model.Relation {
	p.relate.Do(func() { p.related = fingerprint.Related(p.anchors()) })
	var list []model.Relation
	for _, anchor := range p.related[b.anchor.Signature.ID] {
		if other := p.bySignature[anchor]; other != nil && other != b && other.head != b && other.state != Noise {
			stands := "not filed"
			if other.issue != nil {
				stands = map[bool]string{false: "filed", true: "closed"}[other.issue.Closed]
			}
			list = append(list, p.relation(other, "similar text; "+stands))
		}
	}
	return list
}
