// Package service answers people's questions about bugs and stores their decisions.
// The command line, the slash commands and the triage page see the plan only through it.
//
// It takes no lease and writes to no tracker: a decision is stored, and the next cycle acts on it.
package service

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/memo"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/triage"
	"github.com/dejabug/dejabug/internal/triage/history"
	"github.com/dejabug/dejabug/internal/triage/lifecycle"
)

const (
	textTimeout = time.Second
	// A write that has had no answer for less than this may still get one.
	maxWriteTime = 2 * time.Minute
)

// A View is where every bug stands at one moment. It never changes, and is safe for concurrent use.
type View struct {
	Bugs
	// Now is the policy's clock.
	Now     time.Time
	Records *model.Records
	Health  model.Health
	Pause   model.Pause

	app   *app.App
	tools app.Tools
	// input is what the plan was made from.
	input triage.Input
}

// Look reads the database. With the zero clock it takes the one that the last cycle used.
func Look(ctx context.Context, a *app.App, asOf app.AsOf) (*View, error) {
	return LookSince(ctx, a, asOf, nil)
}

// LookSince is [Look], but keeps the plan and the clock of the last view, which
// may be nil, if nothing else that it was made from has changed.
func LookSince(ctx context.Context, a *app.App, asOf app.AsOf, last *View) (*View, error) {
	tools, err := a.Tools()
	if err != nil {
		return nil, err
	}
	health, err := a.Store.Health(ctx)
	if err != nil {
		return nil, err
	}
	if !asOf.Pinned() {
		asOf.Time = health.AsOf
	}
	runs, now, err := a.History(ctx, tools, asOf)
	if err != nil {
		return nil, err
	}
	if last != nil && asOf.Pinned() && !now.Equal(last.Now) {
		last = nil
	}
	return newView(ctx, a, tools, triage.Input{History: runs, Now: now}, last)
}

// SharesPlan reports whether two views have the very same bugs.
func (v *View) SharesPlan(other *View) bool { return v.plan == other.plan }

// LookAt is [Look] for runs that have been read already.
func LookAt(ctx context.Context, a *app.App, tools app.Tools, runs *history.History, now time.Time) (*View, error) {
	return newView(ctx, a, tools, triage.Input{History: runs, Now: now}, nil)
}

func newView(ctx context.Context, a *app.App, tools app.Tools, in triage.Input, last *View) (_ *View, err error) {
	v := &View{Now: in.Now, app: a, tools: tools}
	if v.Records, err = a.Store.Records(ctx); err != nil {
		return nil, err
	}
	if v.Health, err = a.Store.Health(ctx); err != nil {
		return nil, err
	}
	if v.Pause, err = a.Store.Pause(ctx); err != nil {
		return nil, err
	}
	in.Records = v.Records
	in.Down, in.Blocked, in.BackingOff = map[string]bool{}, map[string]string{}, map[string]bool{}
	for name, source := range v.Health.Sources {
		in.Down[name] = source.Error != ""
	}
	for _, name := range tools.Policy.Trackers {
		in.Blocked[name] = v.Health.Trackers[name].Error
		if !v.Pause.At.IsZero() {
			in.Blocked[name] = present.Paused(v.Pause)
		}
	}
	for _, attempt := range v.Records.Attempts {
		in.BackingOff[attempt.Slot()] = attempt.Status == model.Refused
	}
	if last != nil && in.History == last.input.History && !last.input.OnlyAlike &&
		reflect.DeepEqual(in.Conditions, last.input.Conditions) && reflect.DeepEqual(in.Records, last.Records) {
		v.Bugs, v.Now, v.input = last.Bugs, last.Now, last.input
		return v, nil
	}
	v.input = in
	bugs := Bugs{plan: tools.Planner.Plan(in), clock: time.Now, verdicts: new(memo.Cache[*lifecycle.Bug, Verdict])}
	v.Bugs = bugs.WithTexts(func(key int64) fingerprint.Failure {
		// The view outlives the call that made it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), textTimeout)
		defer cancel()
		failure, _ := a.Store.Failure(ctx, key) // Without its text, the gate excuses less.
		return failure
	})
	return v, nil
}

// Again returns a view of the same runs with the records as they are now, as after a decision.
func (v *View) Again(ctx context.Context) (*View, error) {
	return newView(ctx, v.app, v.tools, triage.Input{History: v.input.History, Now: v.Now, OnlyAlike: true}, nil)
}

// Stuck returns the writes that are unanswered, and those that were refused and are still wanted.
func (v *View) Stuck() []model.Attempt {
	return slices.DeleteFunc(slices.Clone(v.Records.Attempts), func(a model.Attempt) bool {
		underWay := a.Status == model.Unanswered && a.Error == "" && time.Since(a.Sent) < maxWriteTime
		unwanted := a.Status == model.Refused && a.Bug != "" && !slices.Contains(v.plan.Refused, a.Slot())
		return a.Status == model.Done || underWay || unwanted || !slices.Contains(v.tools.Policy.Trackers, a.Tracker)
	})
}

// NextTry returns when a stuck write is sent again at the earliest, or zero if it never is.
func (v *View) NextTry(a model.Attempt) time.Time {
	switch {
	case a.Final:
		return time.Time{}
	case a.Status == model.Refused:
		return a.Sent.Add(a.Backoff(v.tools.Policy.Settle))
	}
	return a.Sent.Add(v.tools.Policy.Settle)
}

// Detail is all that is known of one bug.
type Detail struct {
	Verdict
	Report *model.Report `json:"report"`
	// Decisions and Writes are its history, oldest first.
	Decisions []model.Decision `json:"decisions"`
	Writes    []model.Write    `json:"writes"`
}

// Detail returns the bug that a person means by name: see [Bugs.Find].
func (v *View) Detail(ctx context.Context, name string) (*Detail, error) {
	id, err := v.Find(name)
	if err != nil {
		return nil, err
	}
	d := &Detail{Verdict: v.Verdict(id), Report: v.Report(id), Decisions: []model.Decision{}, Writes: []model.Write{}}
	text, err := v.app.Store.Failure(ctx, d.Report.Sample.Text)
	if err != nil {
		return nil, err
	}
	d.Report.Sample.Fill(text)
	ids := v.IDs(id)
	for _, decision := range v.Records.Decisions {
		if slices.Contains(ids, decision.Bug) || slices.Contains(ids, decision.Other) {
			d.Decisions = append(d.Decisions, decision)
		}
	}
	for _, id := range ids {
		writes, err := v.app.Store.Journal(ctx, id, time.Time{})
		if err != nil {
			return nil, err
		}
		d.Writes = append(d.Writes, writes...)
	}
	slices.SortStableFunc(d.Writes, func(a, b model.Write) int { return a.At.Compare(b.At) })
	// The first release's markers do not say why.
	for _, w := range d.Writes {
		if d.Report.Why == "" && w.Type == model.Create && w.Issue == d.Issue {
			d.Report.Why = humanize.Sentence(w.Reason)
		}
	}
	return d, nil
}
