package server

import (
	"net/http"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

type weekPage struct {
	service.Summary
	// Created counts the issues filed this week.
	Created int
	History []event
}

func showWeek(v *request) error {
	p := weekPage{Summary: v.snapshot.week()}
	writes, err := v.app.Store.Journal(v.r.Context(), "", p.From)
	if err != nil {
		return err
	}
	writes = slices.DeleteFunc(writes, func(w model.Write) bool { return w.Type == model.Update || w.Type == model.AddComment })
	for _, w := range writes {
		if w.Type == model.Create {
			p.Created++
		}
	}
	decisions := slices.DeleteFunc(slices.Clone(v.snapshot.Records.Decisions), func(d model.Decision) bool { return d.At.Before(p.From) })
	p.History = v.snapshot.history(decisions, writes, "")
	return v.render(http.StatusOK, "week", "This week", p)
}
