package bot

import (
	"maps"
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/triage/history"
)

// maxWarnings is how many the Health page keeps.
const maxWarnings = 20

// warn logs a warning about a source's runs, and keeps it for the Health page.
func (c *cycle) warn(source, text string) {
	c.log.Warn(text, "source", source)
	c.keepWarning(source, text)
}

func (c *cycle) keepWarning(source, text string) {
	others := slices.DeleteFunc(c.health.Warnings, func(w model.Warning) bool { return w.Source == source && w.Text == text })
	others = others[:min(len(others), maxWarnings-1)]
	c.health.Warnings = slices.Insert(others, 0, model.Warning{Source: source, Text: text, At: time.Now().UTC()})
}

// A savedRun is as much of a run as warnOfDates needs.
type savedRun struct {
	source, name string
	started      time.Time
}

func (c *cycle) noteSaved(r model.Run) {
	c.saved = append(c.saved, savedRun{r.Source, r.Name, r.Started})
}

// warnOfDates sums up, for each source, the runs that were just read and are dated outside the window.
func (c *cycle) warnOfDates(runs *history.History, now time.Time) {
	from, until := now.Add(-c.Policy.Window), now
	old := "dated before policy.window (" + humanize.Date(from) + "), so counted towards no threshold"
	ahead := "dated after --as-of, so not counted yet"
	if !c.asOf().Pinned() {
		until, ahead = now.Add(app.MaxAhead), "dated over a day ahead, so counted as of when first read; check the CI system's clock"
		if len(runs.Runs.After(from)) == 0 {
			old += "; for old logs, add --as-of latest"
		}
	}
	for _, source := range c.app.Config.Sources {
		names := map[string][]string{}
		for _, r := range c.saved {
			switch {
			case r.source != source.Name:
			case r.started.Before(from):
				names[old] = append(names[old], r.name)
			case r.started.After(until):
				names[ahead] = append(names[ahead], r.name)
			}
		}
		for _, text := range slices.Sorted(maps.Keys(names)) {
			slices.Sort(names[text])
			c.warn(source.Name, "run "+humanize.FirstOf(names[text])+": "+text)
		}
	}
}
