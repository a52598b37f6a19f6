package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// The size of a heat map. It shows no days from before the first run on record, but at least a week.
const (
	heatLeastDays = 7
	heatMostDays  = 28
	heatJobs      = 15
)

// Heat counts a bug's hits by day (UTC) and job.
type Heat struct {
	// From is the first day, and Days counts the hits on each, over all jobs.
	From time.Time
	Days []int
	// Jobs holds those most often hit, and MoreJobs counts the others.
	Jobs     []JobHeat
	MoreJobs int
}

// JobHeat is one job's row of a heat map.
type JobHeat struct {
	Job   string
	Total HeatCell
	Days  []HeatCell
}

// A HeatCell counts the runs that a bug hit, of all that there were. Runs is 0 where there is no denominator.
type HeatCell struct{ Hits, Runs int }

// Heat returns a bug's last weeks: up to now, or up to its last hit if that is longer ago.
func (p *Plan) Heat(id string) Heat {
	all := p.byID[id].all
	if len(all) == 0 {
		return Heat{}
	}
	end := p.to().UTC().Truncate(day).Add(day)
	if latest := all[len(all)-1].run.Started; end.Sub(latest) > heatMostDays*day {
		end = latest.UTC().Truncate(day).Add(day)
	}
	onRecord := end.Sub(p.in.History.runs[0].Started.UTC().Truncate(day))
	days := min(max(int(onRecord/day), heatLeastDays), heatMostDays)
	heat := Heat{From: end.Add(-time.Duration(days) * day), Days: make([]int, days)}
	dayOf := func(r *run) int { return int(r.Started.Sub(heat.From) / day) }

	rows, searched := map[jobKey]*JobHeat{}, map[jobKey]bool{}
	for _, h := range hitsFrom(all, heat.From) {
		job := h.run.lane.jobKey
		if rows[job] == nil {
			rows[job] = &JobHeat{Job: cmp.Or(job.job, job.source), Days: make([]HeatCell, days)}
		}
		heat.Days[dayOf(h.run)]++
		rows[job].Days[dayOf(h.run)].Hits++
		rows[job].Total.Hits++
		searched[job] = searched[job] || h.run.MatchOnly
	}
	for key, l := range p.in.History.lanes {
		if row := rows[key.jobKey]; row != nil && !searched[key.jobKey] {
			for _, r := range runsIn(l.runs, heat.From, end.Add(-time.Nanosecond)) {
				row.Days[dayOf(r)].Runs++
				row.Total.Runs++
			}
		}
	}
	for _, row := range rows {
		heat.Jobs = append(heat.Jobs, *row)
	}
	slices.SortFunc(heat.Jobs, func(a, b JobHeat) int {
		return cmp.Or(cmp.Compare(b.Total.Hits, a.Total.Hits), cmp.Compare(a.Job, b.Job), cmp.Compare(a.Total.Runs, b.Total.Runs))
	})
	heat.Jobs, heat.MoreJobs = heat.Jobs[:min(len(rows), heatJobs)], max(0, len(rows)-heatJobs)
	return heat
}

// SomeSightings returns a part of [Plan.Sightings], and how many there are in all.
func (p *Plan) SomeSightings(id string, skip, most int) (some []model.Sighting, total int) {
	all := p.byID[id].all
	end := max(0, len(all)-skip)
	return sightings(all[max(0, end-most):end]), len(all)
}

// AllVariants returns each of a bug's signatures that a run on record has, the anchor first and then by hits.
func (p *Plan) AllVariants(id string) []model.Variant {
	b := p.byID[id]
	list := make([]model.Variant, len(b.signatures))
	for i, s := range b.signatures {
		hits := without(s.hits, func(h *hit) bool { return !counts(h.run.Result, h.Kind) })
		list[i] = model.Variant{Signature: s.Signature.ID, Message: s.Example.Message, Hits: len(hits)}
	}
	anchor := b.anchor.Signature.ID
	slices.SortFunc(list, func(x, y model.Variant) int {
		return cmp.Or(firstIf(x.Signature == anchor, y.Signature == anchor), cmp.Compare(y.Hits, x.Hits), cmp.Compare(x.Signature, y.Signature))
	})
	return list
}

// RunsOnRecord counts the runs that the plan was made from.
func (p *Plan) RunsOnRecord() int { return len(p.in.History.runs) }
