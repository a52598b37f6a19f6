package server

import (
	"slices"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// An event is a decision or a write, as a line of history.
type event struct {
	At        time.Time
	Who, Verb string
	// Bug is the bug that it is about; Title is filled in where a list has several.
	Bug, Title string
	// Decision or Write is set.
	Decision *model.Decision
	Write    *model.Write
}

var (
	decided = map[model.DecisionType]string{
		model.Mute: "muted", model.Unmute: "unmuted", model.Merge: "merged", model.Split: "split", model.Link: "linked", model.File: "approved",
	}
	wrote = map[model.ActionType]string{
		model.Create: "filed", model.AddComment: "commented on", model.Update: "updated", model.Reopen: "reopened", model.Close: "closed",
	}
)

// history returns the newest events, newest first. Of a row of updates it keeps the last, as each new hit brings one.
func history(decisions []model.Decision, writes []model.Write) []event {
	var events []event
	for i, d := range slices.Backward(decisions) {
		events = append(events, event{At: d.At, Who: d.Author, Verb: decided[d.Type], Bug: d.Bug, Decision: &decisions[i]})
	}
	for i, w := range slices.Backward(writes) {
		events = append(events, event{At: w.At, Who: model.BotAuthor, Verb: wrote[w.Type], Bug: w.Bug, Write: &writes[i]})
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.At.Compare(a.At) })
	update := func(e event) bool { return e.Write != nil && e.Write.Type == model.Update }
	events = slices.CompactFunc(events, func(a, b event) bool { return a.Bug == b.Bug && update(a) && update(b) })
	return window(events, 0, shownEvents)
}
