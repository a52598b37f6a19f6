package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

// maxBulk bounds the decisions of one request. Their ids must fit in the notice's cookie.
const maxBulk = 200

// decide stores one decision in the visitor's name. Its caller asks for the cycle, once for all.
func (v *visit) decide(r service.Request) (model.Decision, error) {
	r.Author, r.Target = v.who.Name, strings.TrimSpace(r.Target)
	switch {
	case r.Target == "" && r.Type == model.Link:
		return model.Decision{}, service.MistakeError("name the issue to link to")
	case r.Target == "" && r.Type == model.Merge:
		return model.Decision{}, service.MistakeError("select two or more bugs, or name the one to merge into")
	}
	d, err := v.shown.Decide(v.r.Context(), r)
	if err == nil {
		v.log.Info("decided", "decision", d.ID, "type", d.Type, "bug", d.Bug, "by", d.Author)
	}
	return d, err
}

func (v *visit) undo(id string) (model.Decision, error) {
	n, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return model.Decision{}, service.MistakeError("a decision's id is a number")
	}
	d, err := v.shown.Undo(v.r.Context(), n, v.who.Name)
	if err == nil {
		v.log.Info("undid a decision", "decision", d.ID, "type", d.Type, "bug", d.Bug, "by", d.UndoneBy)
	}
	return d, err
}

// muteEnd returns when a mute of the given length ends. With none given it never does.
func muteEnd(kind model.DecisionType, length string) (time.Time, error) {
	if kind != model.Mute || length == "" {
		return time.Time{}, nil
	}
	d, err := config.ParseDuration(length)
	if err != nil || d == 0 {
		return time.Time{}, service.MistakeError("the length of a mute must be such as 12h or 14d")
	}
	return time.Now().UTC().Add(d).Truncate(time.Second), nil
}

// form reads the posted form.
func (v *visit) form() (url.Values, error) {
	if err := v.r.ParseForm(); err != nil {
		return nil, unreadable(err)
	}
	return v.r.PostForm, nil
}

// requests reads a form as one request for each bug, or for each signature of a split.
func (s *snapshot) requests(form url.Values) (requests []service.Request, err error) {
	r := service.Request{Type: model.DecisionType(form.Get("type")), Target: form.Get("target"), Tracker: form.Get("tracker")}
	if r.Until, err = muteEnd(r.Type, form.Get("for")); err != nil {
		return nil, err
	}
	picked, noun := form["bug"], "bug"
	if r.Type == model.Split {
		picked, noun, r.Bug = form["signature"], "signature", form.Get("bug")
	}
	picked = distinct(picked)
	switch {
	case len(picked) == 0:
		return nil, service.MistakeError("select a " + noun + " first")
	case len(picked) > maxBulk:
		return nil, service.MistakeError(fmt.Sprintf("select at most %s at a time", count(maxBulk, noun)))
	case r.Type == model.Merge && len(picked) > 1:
		r.Target = s.survivor(picked)
		picked = slices.DeleteFunc(picked, func(id string) bool { return id == r.Target })
	}
	for _, name := range picked {
		if r.Type == model.Split {
			r.Target = name
		} else {
			r.Bug = name
		}
		requests = append(requests, r)
	}
	return requests, nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// survivor picks the bug that others are merged into: one with an open issue, if any has, of the highest impact.
func (s *snapshot) survivor(ids []string) (best string) {
	for _, r := range s.rows {
		if slices.Contains(ids, r.ID) {
			if r.State == bugstate.Filed {
				return r.ID
			}
			best = cmp.Or(best, r.ID)
		}
	}
	return best
}

func (v *visit) decideForm() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	requests, err := v.shown.requests(form)
	if err != nil {
		return v.back(notice{Problem: sentence(v.explain(err).text)})
	}
	done, n := each(v, requests, v.decide)
	if len(done) > 0 {
		n.Text = v.shown.describe(done)
	}
	for _, d := range done {
		n.Undo = append(n.Undo, d.ID)
	}
	return v.back(n)
}

func (v *visit) undoForm() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	ids := distinct(form["decision"])
	if len(ids) == 0 || len(ids) > maxBulk {
		return refuse(http.StatusBadRequest, "name from 1 to %d decisions to undo", maxBulk)
	}
	done, n := each(v, ids, v.undo)
	if len(done) > 0 {
		n.Text = "Undid " + count(len(done), "decision") + "."
	}
	if slices.ContainsFunc(done, func(d model.Decision) bool { return d.Type == model.File }) {
		n.Text += " An issue that was already filed stays open."
	}
	return v.back(n)
}

// each goes on after an item that fails, and tells of the first such in the notice.
func each[T any](v *visit, items []T, do func(T) (model.Decision, error)) (done []model.Decision, n notice) {
	var first string
	for _, item := range items {
		d, err := do(item)
		if err == nil {
			done = append(done, d)
			continue
		}
		why := v.explain(err)
		first = cmp.Or(first, sentence(why.text))
		if why.status >= http.StatusInternalServerError {
			// The database or the tracker is down, and each further try would wait for it too.
			break
		}
	}
	if n.Problem = first; first != "" && len(items) > 1 {
		n.Problem = fmt.Sprintf("%d of %d left unchanged. %s", len(items)-len(done), len(items), first)
	}
	if len(done) > 0 {
		v.wake()
	}
	return done, n
}

// describe sums up the decisions of one request.
func (s *snapshot) describe(done []model.Decision) string {
	d, bugs := done[0], count(len(done), "bug")
	switch d.Type {
	case model.Mute:
		if d.Until.IsZero() {
			return "Muted " + bugs + " for good."
		}
		return "Muted " + bugs + " until " + date(d.Until) + "."
	case model.Merge:
		return "Merged " + bugs + " into “" + s.title(d.Other) + "”."
	case model.Split:
		return "Split off " + count(len(done), "signature") + "."
	case model.File:
		return "Approved " + bugs + " for filing."
	}
	return sentence(decided[d.Type] + " " + bugs)
}

func (v *visit) scanForm() error {
	if _, err := v.form(); err != nil {
		return err
	}
	v.wake()
	return v.back(notice{Text: "A scan is starting. Reload in a moment to see what it found."})
}

func (v *visit) pauseForm() error {
	form, err := v.form()
	if err != nil {
		return err
	}
	pause, n := model.Pause{Author: v.who.Name, At: time.Now().UTC()}, notice{Text: "Writes are paused. Runs are still read and counted."}
	if form.Has("resume") {
		pause, n = model.Pause{}, notice{Text: "Writes go on again."}
	}
	if err := v.app.Store.SetPause(v.r.Context(), pause); err != nil {
		return err
	}
	v.log.Info("switched writes", "paused", !pause.At.IsZero(), "by", v.who.Name)
	v.wake()
	return v.back(n)
}
