package server

import (
	"net/http"
	"time"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

// A checkup is the bot's health, as the page, the API and the metrics give it.
type checkup struct {
	// OK is set when the last cycle was good and no write is stuck.
	OK        bool        `json:"ok"`
	LastCycle time.Time   `json:"last_cycle,omitzero"`
	LastGood  time.Time   `json:"last_good,omitzero"`
	Pause     model.Pause `json:"paused,omitzero"`
	Sources   []contact   `json:"sources"`
	Trackers  []contact   `json:"trackers"`
	Stuck     []stuck     `json:"stuck"`
}

// A contact is a source or a tracker. One that was never tried is neither up nor has an error.
type contact struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Up   bool   `json:"up"`
	model.Contact
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// A stuck write is unanswered or was refused.
type stuck struct {
	Type    model.ActionType `json:"type"`
	Bug     string           `json:"bug"`
	Title   string           `json:"title"`
	Tracker string           `json:"tracker"`
	Status  model.Status     `json:"status"`
	Sent    time.Time        `json:"sent"`
	Error   string           `json:"error,omitempty"`
}

func newContact(name, kind string, c model.Contact) contact {
	return contact{Name: name, Type: kind, Up: c.Error == "" && !c.LastGood.IsZero(), Contact: c}
}

func (s *snapshot) checkup(c *config.Config) checkup {
	h := checkup{LastCycle: s.Health.LastCycle, LastGood: s.Health.LastGood, Pause: s.Pause, Stuck: []stuck{}}
	for _, source := range c.Sources {
		h.Sources = append(h.Sources, newContact(source.Name, source.Type, s.Health.Sources[source.Name]))
	}
	for _, tracker := range c.Trackers {
		sync := s.Health.Trackers[tracker.Name]
		t := newContact(tracker.Name, tracker.Type, sync.Contact)
		if sync.RetryAt.After(time.Now()) {
			t.RetryAt = sync.RetryAt
		}
		h.Trackers = append(h.Trackers, t)
	}
	for _, a := range s.Stuck() {
		h.Stuck = append(h.Stuck, stuck{a.Type, a.Bug, a.Title, a.Tracker, a.Status, a.Sent, a.Error})
	}
	h.OK = !h.LastGood.IsZero() && !h.LastGood.Before(h.LastCycle) && len(h.Stuck) == 0
	return h
}

// redactedCheckup is for showing: an error may quote whatever a server answered.
func (v *visit) redactedCheckup() (checkup, error) {
	tools, err := v.app.Tools()
	if err != nil {
		return checkup{}, err
	}
	h := v.shown.checkup(v.app.Config)
	for _, contacts := range [][]contact{h.Sources, h.Trackers} {
		for i := range contacts {
			contacts[i].Error = tools.Fingerprinter.Redact(contacts[i].Error)
		}
	}
	for i := range h.Stuck {
		h.Stuck[i].Error = tools.Fingerprinter.Redact(h.Stuck[i].Error)
	}
	return h, nil
}

type healthPage struct {
	Checkup  checkup
	Week     service.Summary
	Schedule string
	Runs     int
}

func (v *visit) health() error {
	h, err := v.redactedCheckup()
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "health", "Health", healthPage{h, v.shown.week(), v.app.Config.Schedule, v.shown.RunsOnRecord()})
}
