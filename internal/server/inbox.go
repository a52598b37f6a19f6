package server

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/service"
)

const pageSize = 50

// A tab is one of the inbox's lists.
type tab struct {
	Label string
	// About describes the list, and Empty is shown in place of an empty one.
	About, Empty string
	states       []bugstate.State
	// overviewRows is how many of its bugs the overview shows.
	overviewRows int
}

const unlimited = math.MaxInt

var tabs = []tab{
	{"Needs you", "These wait for approval, or their issue was deleted.",
		"Nothing waits for you. With policy.approval set, each new issue does.",
		[]bugstate.State{bugstate.Waiting, bugstate.Gone}, pageSize},
	{"Filed", "Each has an open issue, which dejabug keeps up to date.",
		"No bug has an open issue. One is filed when it crosses the threshold.", []bugstate.State{bugstate.Filed}, unlimited},
	{"Held back", "Worth filing, but waiting for a cap, the tracker or the next cycle.",
		"Nothing is held back: every bug that is worth filing has been filed.", []bugstate.State{bugstate.Held, bugstate.Due}, 10},
	{"Below threshold", "Not seen often enough to be filed yet.",
		"No bug is on its way to the threshold.", []bugstate.State{bugstate.Below}, 10},
	{"Folded", "These fail together with another bug, and share its issue.",
		"No bug shares another's issue.", []bugstate.State{bugstate.Folded}, 0},
	{"Muted", "Still counted, but never filed or commented on.",
		"Nothing is muted. Mute a bug to keep it out of the tracker, for a while or for good.", []bugstate.State{bugstate.Muted}, 0},
	{"Noise", "Passing runs print these too.",
		"Nothing has been judged noise. That takes passing runs to compare with.", []bugstate.State{bugstate.Noise}, 0},
	{"Closed", "Their issues are closed. One that was fixed is reopened if it comes back.",
		"No issue has been closed yet.", []bugstate.State{bugstate.Closed}, 0},
	{"Quiet", "These stopped without ever being filed.",
		"No bug has gone quiet.", []bugstate.State{bugstate.Quiet}, 0},
	{"All", "Every bug on record.", "No bug is on record.", bugstate.All, 0},
}

func (t tab) param() string {
	if len(t.states) == len(bugstate.All) {
		return "all"
	}
	return join(t.states, ",")
}

// A list is a tab with the bugs that pass the filter.
type list struct {
	tab
	URL     string
	Total   int
	Current bool
	Rows    []*row
}

type inboxPage struct {
	Filter filter
	// State is the query's parameter. OverviewURL is this address without it, and PlainURL with nothing else.
	State, OverviewURL, PlainURL string
	// Overview is set where several lists are shown, and not a page of one.
	Overview    bool
	Tabs, Lists []list
	Pager       pager

	Jobs       []string
	Kinds      []fingerprint.Kind
	SortOrders []service.SortOrder
	// Runs and Bugs count all on record.
	Runs, Bugs int
	// AllOld is set if no run is in the window.
	AllOld bool
}

func showInbox(v *request) error {
	query := v.r.URL.Query()
	f, err := parseFilter(query)
	if err != nil {
		return err
	}
	p := inboxPage{
		Filter: f, State: strings.Join(query["state"], ","), Overview: len(f.States) == 0,
		OverviewURL: v.addressWith("state", ""), PlainURL: "/",
		Jobs: v.snapshot.jobs, Kinds: kinds, SortOrders: service.SortOrders, Runs: v.snapshot.RunsOnRecord(), Bugs: len(v.snapshot.rows),
		AllOld: v.snapshot.RunsInWindow() == 0,
	}
	if f.Job != "" && !slices.Contains(p.Jobs, f.Job) {
		p.Jobs = append(slices.Clip(p.Jobs), f.Job)
	}
	rows := f.matching(v.snapshot.rows)
	chosen := list{tab: tab{Label: "Bugs", Empty: "No bug is in this state."}, Rows: inStates(rows, f.States)}
	for _, s := range tabs {
		l := list{tab: s, URL: v.addressWith("state", s.param()), Current: slices.Equal(s.states, f.States), Rows: inStates(rows, s.states)}
		l.Total = len(l.Rows)
		p.Tabs = append(p.Tabs, l)
		if l.Current {
			chosen = l
		}
		// A search also shows the bugs that are muted or closed.
		if f.Narrows() && s.param() != "all" {
			s.overviewRows = cmp.Or(s.overviewRows, 10)
		}
		if l.Rows = subslice(l.Rows, 0, s.overviewRows); p.Overview && len(l.Rows) > 0 {
			p.Lists = append(p.Lists, l)
		}
	}
	if p.Overview {
		return v.render(http.StatusOK, "inbox", "Inbox", p)
	}
	chosen.Total, p.PlainURL = len(chosen.Rows), "/?"+url.Values{"state": {p.State}}.Encode()
	if p.Pager, err = v.paginate(chosen.Total, pageSize); err != nil {
		return err
	}
	chosen.Rows = subslice(chosen.Rows, p.Pager.offset, pageSize)
	p.Lists = []list{chosen}
	return v.render(http.StatusOK, "inbox", chosen.Label, p)
}
