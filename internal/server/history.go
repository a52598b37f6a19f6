package server

import (
	"net/http"
	"slices"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/service"
)

// An event is an entry of a page's history.
type event struct {
	present.Event
	// Title is the bug's, in a history of several bugs. Decided says what a decision's author did.
	Title   string
	Decided model.Line
}

// history returns the newest events, newest first. Of consecutive updates it keeps the last.
// pageBug is the bug whose page it is for, or empty for a history of several bugs.
func (s *snapshot) history(decisions []model.Decision, writes []model.Write, pageBug string) []event {
	// A decision's own entry shows that it was undone.
	all := slices.DeleteFunc(present.History(decisions, writes), func(e present.Event) bool { return e.Undo })
	slices.Reverse(all)
	all = slices.CompactFunc(all, func(a, b present.Event) bool { return a.Bug == b.Bug && a.IsUpdate() && b.IsUpdate() })
	name := func(id string) model.Span {
		if id == pageBug {
			return model.Span{Text: "it"}
		}
		return model.Span{Text: id, URL: "/bugs/" + id, Code: true}
	}
	var events []event
	for _, e := range subslice(all, 0, maxEvents) {
		entry := event{Event: e}
		if pageBug == "" {
			entry.Title = s.title(e.Bug)
		}
		if d := e.Decision; d != nil {
			bug, other := name(d.Bug), name(d.Other)
			switch {
			case pageBug != "":
			case d.Type == model.Merge: // the title is now that of the bug that remains
				other.Text, other.Code = entry.Title, false
			default:
				bug.Text, bug.Code = entry.Title, false
			}
			entry.Decided = present.Decision(*d, bug, other)
		}
		events = append(events, entry)
	}
	return events
}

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
