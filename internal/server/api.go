package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

// someItems is how many runs or decisions a list holds unless a limit is given.
const someItems = 100

func (v *visit) json(status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	v.send(status, "application/json", append(data, '\n'))
	return nil
}

// part reads which part of a list is wanted.
func (v *visit) part(usual int) (offset, limit int, err error) {
	if offset, err = v.number("offset", 0); err != nil {
		return 0, 0, err
	}
	limit, err = v.number("limit", usual)
	return offset, limit, err
}

func (v *visit) apiBugs() error {
	f, err := parseFilter(v.r.URL.Query())
	if err != nil {
		return err
	}
	offset, limit, err := v.part(everyOne)
	if err != nil {
		return err
	}
	rows := inStates(f.matching(v.shown.rows), f.States)
	bugs := []*service.Verdict{}
	for _, r := range window(rows, offset, limit) {
		bugs = append(bugs, &r.Verdict)
	}
	return v.json(http.StatusOK, struct {
		Bugs  []*service.Verdict `json:"bugs"`
		Total int                `json:"total"`
	}{bugs, len(rows)})
}

func (v *visit) apiBug() error {
	id, err := v.findBug()
	if err != nil {
		return err
	}
	detail, err := v.shown.Detail(v.r.Context(), id)
	if err != nil {
		return err
	}
	return v.json(http.StatusOK, detail)
}

func (v *visit) apiRuns() error {
	id, err := v.findBug()
	if err != nil {
		return err
	}
	offset, limit, err := v.part(someItems)
	if err != nil {
		return err
	}
	type hit struct {
		model.Run
		File      string `json:"file"`
		Line      int    `json:"line"`
		Subject   string `json:"subject"`
		Signature string `json:"signature"`
	}
	sightings, total := v.shown.SomeSightings(id, offset, limit)
	hits := make([]hit, len(sightings))
	for i, s := range sightings {
		hits[i] = hit{s.Run, s.File, s.Failure.Line, s.Failure.Subject, s.Failure.Signature}
	}
	return v.json(http.StatusOK, struct {
		Runs  []hit `json:"runs"`
		Total int   `json:"total"`
	}{hits, total})
}

func (v *visit) apiDecisions() error {
	offset, limit, err := v.part(someItems)
	if err != nil {
		return err
	}
	all := append([]model.Decision{}, v.shown.Records.Decisions...)
	slices.Reverse(all)
	return v.json(http.StatusOK, struct {
		Decisions []model.Decision `json:"decisions"`
		Total     int              `json:"total"`
	}{window(all, offset, limit), len(all)})
}

func (v *visit) apiDecide() error {
	var body struct {
		Type    model.DecisionType `json:"type"`
		Bug     string             `json:"bug"`
		Target  string             `json:"target"`
		Tracker string             `json:"tracker"`
		For     string             `json:"for"`
	}
	decoder := json.NewDecoder(v.r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if err == nil && decoder.More() {
		err = errors.New("it holds more than one JSON value")
	}
	if err != nil {
		return unreadable(err)
	}
	r := service.Request{Type: body.Type, Bug: body.Bug, Target: body.Target, Tracker: body.Tracker}
	if r.Until, err = muteEnd(body.Type, body.For); err != nil {
		return err
	}
	if key := v.r.Header.Get("Idempotency-Key"); key != "" {
		r.Origin = "api " + digest([]byte(v.who.Name+"\n"+key))
	}
	d, err := v.decide(r)
	if err != nil {
		return err
	}
	v.wake()
	return v.json(http.StatusCreated, d)
}

func (v *visit) apiUndo() error {
	d, err := v.undo(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	v.wake()
	return v.json(http.StatusOK, d)
}

func (v *visit) apiScan() error {
	v.wake()
	return v.json(http.StatusAccepted, struct{}{})
}

func (v *visit) apiMatch() error {
	m, err := v.match(func() ([]byte, error) { return io.ReadAll(v.r.Body) })
	if err != nil {
		return err
	}
	return v.json(http.StatusOK, m)
}

func (v *visit) apiWeek() error { return v.json(http.StatusOK, v.shown.week()) }

func (v *visit) apiHealth() error {
	h, err := v.redactedCheckup()
	if err != nil {
		return err
	}
	return v.json(http.StatusOK, h)
}
