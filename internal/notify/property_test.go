package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/model"
)

// A fault is a kind of mishap that a history may have.
type fault int

const (
	refusals fault = 1 << iota // requests that surely do not arrive, and pauses
	lostReplies
	kills
	lostDatabases
	operators // who rename notifiers and use --as-of
	allFaults = 1<<iota - 1
)

// retryAfter is how long a server that refuses a request asks to be left alone.
const retryAfter = time.Hour

var errKilled = errors.New("killed")

// A world is a database, two servers, and what really happened.
type world struct {
	faults fault
	now    time.Time

	mu     sync.Mutex
	random *rand.Rand
	stored []byte
	dead   bool
	paused bool
	// got counts, for each server, the messages about each thing that happened.
	got map[string]int

	journal     []Write
	outages     []Outage
	quarantines []Quarantine
	// happened names what each server should be told.
	happened []string
}

func (w *world) has(f fault, percent int) bool {
	return w.random.IntN(100) < percent && w.faults&f != 0
}

// killed reports whether the process is dead, as it may be from any step on.
func (w *world) killed() bool {
	w.dead = w.dead || w.has(kills, 5)
	return w.dead
}

func (w *world) SetOutbox(_ context.Context, o model.Outbox) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.killed() {
		return errKilled
	}
	w.stored, err = json.Marshal(o)
	return err
}

func (w *world) Pause(context.Context) (p model.Pause, _ error) {
	if w.paused {
		p.At = w.now
	}
	return p, nil
}

type server struct {
	*world
	name string
}

func (s server) send(_ context.Context, events []model.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paused {
		panic("a request during a pause")
	}
	if s.killed() || s.has(refusals, 15) {
		return &sendError{text: "refused", again: true, retryAt: s.now.Add(retryAfter)}
	}
	for _, e := range events {
		// Events are told apart by what they are about, so that a repeat under a new id shows.
		what := e.Data.Reason
		if e.Type == model.OutageBegan {
			what = e.Data.Bug.Title
		} else if what == "" {
			what = fmt.Sprint(e.Type, e.Timestamp.Unix())
		}
		s.got[s.name+" "+what]++
	}
	if s.has(lostReplies, 20) {
		return &sendError{text: "no reply"}
	}
	return nil
}

// advance moves the clock, and lets things happen.
func (w *world) advance() {
	before := w.now
	w.now = w.now.Add(time.Duration(1+w.random.IntN(90)) * time.Minute)
	for monday := hour(21); !monday.After(w.now); monday = monday.Add(7 * day) {
		if monday.After(before) {
			w.happened = append(w.happened, fmt.Sprint(model.WeeklyDigest, monday.Unix()))
		}
	}
	for _, q := range w.quarantines {
		if due := q.Until.Add(-day); due.After(before) && !due.After(w.now) {
			w.happened = append(w.happened, fmt.Sprint(model.QuarantineExpiring, due.Unix()))
		}
	}
	name, last := fmt.Sprint("thing ", w.now.Unix()), len(w.outages)-1
	switch n := w.random.IntN(20); {
	case n < 6:
		entry := model.Write{Type: []model.ActionType{model.Create, model.Reopen}[n%2], At: w.now, Reason: name}
		w.journal = append(w.journal, Write{model.JournalEntry{Seq: int64(len(w.journal) + 1), Write: entry}, bug(name)})
		w.happened = append(w.happened, name)
	case n == 6:
		w.quarantines = append(w.quarantines, Quarantine{w.now, w.now.Add(2 * day), bug(name)})
	case last >= 0 && w.now.Sub(w.outages[last].From) < outageGap:
		// It grows at both ends, and another bug comes to stand for it.
		w.outages[last].From, w.outages[last].To = w.outages[last].From.Add(-time.Second), w.now
		w.outages[last].Subject.ID = name
	case n == 7 && (last < 0 || w.now.Sub(w.outages[last].To) > day):
		w.outages = append(w.outages, Outage{model.EventOutage{From: w.now, To: w.now}, Bug{EventBug: model.EventBug{ID: name, Title: name}}})
		w.happened = append(w.happened, name)
	}
}

func (w *world) cycle(t *testing.T, notifiers []config.Notifier) {
	t.Helper()
	c := Cycle{
		Store: w, Notifiers: notifiers, Clock: func() time.Time { return w.now }, Warn: func(string) {}, Health: map[string]model.NotifierHealth{},
		open: func(n config.Notifier) (sender, error) { return server{w, n.Type}, nil },
	}
	if err := json.Unmarshal(w.stored, &c.Outbox); err != nil {
		t.Fatal(err)
	}
	w.dead, w.paused = false, w.has(refusals, 10)
	facts := Facts{
		Now: w.now, Pinned: w.has(operators, 10), Writes: w.journal[c.Outbox.Journal:], Journal: int64(len(w.journal)),
		Outages: w.outages, Quarantines: w.quarantines, Digest: busyWeek,
	}
	if err := c.Run(t.Context(), facts); err != nil && !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
}

func TestNeverTwiceAndAlwaysWithoutLosses(t *testing.T) {
	configured := mustLoad(t, "notifiers: [{type: slack, url_env: A}, {type: webhook, url_env: B, secret_env: C}]").Notifiers
	kinds := []fault{0, refusals, lostReplies, kills, lostDatabases, operators, allFaults, allFaults}
	for seed := range 160 {
		faults, notifiers := kinds[seed%len(kinds)], slices.Clone(configured)
		w := &world{now: sunday, random: rand.New(rand.NewPCG(uint64(seed), 0)), stored: []byte("{}"), got: map[string]int{}}
		w.cycle(t, notifiers)
		for w.faults = faults; w.now.Before(hour(10 * 24)); {
			if w.has(lostDatabases, 3) {
				w.stored, w.journal = []byte("{}"), nil
			}
			if w.has(operators, 5) {
				notifiers[w.random.IntN(2)].Name += "x"
			}
			w.advance()
			w.cycle(t, notifiers)
		}
		w.faults = 0
		for retried := w.now.Add(retryAfter); !w.now.After(retried); {
			w.advance()
			w.cycle(t, notifiers)
		}
		for what, n := range w.got {
			if n > 1 {
				t.Errorf("seed %d: %s arrived %d times", seed, what, n)
			}
		}
		// A lost reply loses no message here, as the request arrived.
		if want := 2 * len(w.happened); len(w.got) > want || len(w.got) < want/2 || faults <= lostReplies && len(w.got) != want {
			t.Errorf("seed %d with faults %b: %d of %d messages arrived", seed, faults, len(w.got), want)
		}
	}
}

func TestLimits(t *testing.T) {
	notifiers := mustLoad(t, "notifiers: [{type: webhook, url_env: B, secret_env: C, events: issue.filed}]").Notifiers
	w := &world{now: sunday, random: rand.New(rand.NewPCG(0, 0)), got: map[string]int{}}
	var warnings []string
	var perRequest time.Duration
	c := Cycle{
		Store: w, Notifiers: notifiers, Health: map[string]model.NotifierHealth{},
		Clock: func() time.Time { return w.now.Add(time.Duration(len(w.got)) * perRequest) },
		Warn:  func(text string) { warnings = append(warnings, text) },
		open:  func(config.Notifier) (sender, error) { return server{w, ""}, nil },
	}
	run := func(what string, facts Facts, want model.NotifierHealth) {
		t.Helper()
		facts.Now = w.now
		if err := c.Run(t.Context(), facts); err != nil || c.Health["webhook"] != want {
			t.Fatalf("%s gave %+v (%v), want %+v", what, c.Health["webhook"], err, want)
		}
	}
	var burst Facts
	for i := range 30 {
		burst.Writes = append(burst.Writes, write(model.Create, bug(fmt.Sprint(i)))...)
		burst.Writes[i].Reason = fmt.Sprint(i)
	}
	run("a burst", burst, model.NotifierHealth{Sent: 20, Waiting: 10})
	perRequest = 2 * time.Second
	run("a slow server", Facts{}, model.NotifierHealth{Sent: 22, Waiting: 8})
	w.now = hour(25)
	run("the next day", Facts{}, model.NotifierHealth{Sent: 22, Dropped: 8})
	if want := "notifier webhook: gave up issue.filed for bug 22 and 7 more: it could not be sent within 1 day"; !slices.Equal(warnings, []string{want}) {
		t.Errorf("got the warnings %q, want %q", warnings, want)
	}
}
