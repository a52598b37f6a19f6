package server

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/service"
)

// minPeak is the lowest count that fills a chart, so that a single hit does not look like many.
const minPeak = 3

// A spark is a small bar chart, as SVG paths in a box of 84 by 24. Idle marks the days without a hit.
type spark struct{ Bars, Idle, Label string }

func sparkline(days []int) spark {
	const width, height, gap = 84, 24, 2
	var bars, idle strings.Builder
	step := width / max(len(days), 7)
	for i, n := range days {
		path, h := &bars, max(4, height*n/max(slices.Max(days), minPeak))
		if n == 0 {
			path, h = &idle, 2
		}
		fmt.Fprintf(path, "M%d %dv-%dh%dv%dz", width-(len(days)-i)*step+gap, height, h, step-gap, h)
	}
	return spark{bars.String(), idle.String(), "Hits a day, oldest first: " + strings.Trim(fmt.Sprint(days), "[]")}
}

// A bar is one day of a bug's hits. Height is in percent, and Tick is set where the axis names the day.
type bar struct {
	Day          time.Time
	Hits, Height int
	Tick         bool
}

func bars(heat service.Heat) []bar {
	list := make([]bar, len(heat.Days))
	every := 1
	if len(list) > 10 {
		every = 7
	}
	for i, n := range heat.Days {
		list[i] = bar{Day: heat.From.AddDate(0, 0, i), Hits: n, Tick: (len(list)-1-i)%every == 0}
		if n > 0 {
			list[i].Height = max(3, 100*n/max(slices.Max(heat.Days), minPeak))
		}
	}
	return list
}

// A heatRow is a job's days, ready to draw.
type heatRow struct {
	Job   string
	Total service.HeatCell
	Cells []heatCell
}

// A heatCell's Shade is "idle" with no runs, "clear" with no hits, and else "h1" to "h4".
type heatCell struct{ Shade, Label string }

// heatMap shades by the share of runs hit, or, where there is no denominator, against the busiest day.
func heatMap(heat service.Heat) []heatRow {
	const shades = 4
	rows := make([]heatRow, len(heat.Jobs))
	for i, job := range heat.Jobs {
		rows[i] = heatRow{Job: job.Job, Total: job.Total}
		for d, c := range job.Days {
			cell, whole := heatCell{"clear", fmt.Sprintf("%d of %s", c.Hits, humanize.Count(c.Runs, "run"))}, c.Runs
			switch {
			case job.Total.Runs == 0:
				cell, whole = heatCell{"clear", humanize.Count(c.Hits, "hit")}, max(slices.Max(heat.Days), minPeak)
			case c.Runs == 0:
				cell = heatCell{"idle", "no runs"}
			}
			if c.Hits > 0 {
				cell.Shade = fmt.Sprintf("h%d", (shades*c.Hits+whole-1)/whole)
			}
			cell.Label = humanize.Day(heat.From.AddDate(0, 0, d)) + ": " + cell.Label
			rows[i].Cells = append(rows[i].Cells, cell)
		}
	}
	return rows
}
