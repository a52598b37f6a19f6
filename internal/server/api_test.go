package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejabug/dejabug/internal/bugstate"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/service"
)

func TestAPIListsAndFiltersBugs(t *testing.T) {
	s := threeBugs(t, "")
	s.fail(1, "TestSocket", socket, "started", time.Now().Format(time.RFC3339))
	s.fail(1, "TestQuota", quota, "job", "e2e", "started", time.Now().AddDate(0, 0, -20).Format(time.RFC3339))
	s.cycle()
	r := s.serve()
	filed := r.bug("ledger")
	r.get("/api/v1/bugs").has(http.StatusOK, `"issue":""`, `"total":3`,
		fmt.Sprintf(`{"id":%q,"title":%q,"runs":4,"state":"filed","issue":%q`, filed.ID, filed.Title, filed.Issue))
	for query, want := range map[string][]string{
		"state=filed":                    {"Ledger"},
		"state=muted,filed":              {"Ledger"},
		"state=below&sort=latest":        {"Socket", "Quota"},
		"sort=first&offset=2":            {"Quota"},
		"sort=runs&limit=1":              {"Ledger"},
		"job=e2e":                        {"Quota"},
		"kind=crash":                     nil,
		"q=SEATS+evening":                {"Quota"},
		"q=seats+journal":                nil,
		"q=" + filed.Signatures[0] + "+": {"Ledger"},
		"offset=9":                       nil,
	} {
		if got := r.bugs(query); !slices.EqualFunc(got, want, func(v service.Verdict, name string) bool { return strings.Contains(v.Title, name) }) {
			t.Errorf("%s gives %+v, want %q", query, got, want)
		}
	}
	r.get("/api/v1/bugs/"+filed.ID[:6]).has(http.StatusOK, `"excerpt":"`, `"type":"create"`)
	r.get("/api/v1/bugs/"+filed.ID+"/runs?offset=3").has(http.StatusOK, `"total":4`, "runs/1").lacks("runs/2")
	r.get("/api/v1/week").has(http.StatusOK, `"failed_runs":8`)

	r.get("/api/v1/bugs?state=open").has(http.StatusBadRequest, `{"error":"state must be one of waiting, gone`)
	r.get("/api/v1/bugs?limit=-1").has(http.StatusBadRequest, "whole number")
	r.get("/api/v1/bugs/nothing").has(http.StatusNotFound, `{"error":`)
	r.get("/api/v2/bugs").has(http.StatusNotFound, `{"error":`)
	r.do(http.MethodDelete, "/api/v1/decisions", "").has(http.StatusMethodNotAllowed, "GET and POST")
}

func TestAPIDecidesOnceAndUndoes(t *testing.T) {
	r := threeBugs(t, "").serve()
	mute := fmt.Sprintf(`{"type": "mute", "bug": %q, "for": "2d"}`, r.bug("quota").ID)
	var first, again model.Decision
	r.do(http.MethodPost, "/api/v1/decisions", mute, "Idempotency-Key", "k").has(http.StatusCreated).into(&first)
	r.do(http.MethodPost, "/api/v1/decisions", mute, "Idempotency-Key", "k").has(http.StatusCreated).into(&again)
	if first.ID != again.ID || first.Until.Sub(first.At).Round(time.Hour) != 48*time.Hour {
		t.Errorf("one mute of two days, sent twice, gives %+v and %+v", first, again)
	}
	r.wantState("quota", bugstate.Muted)
	undo := fmt.Sprintf("/api/v1/decisions/%d/undo", first.ID)
	r.do(http.MethodPost, undo, "").has(http.StatusOK, `"undone_by":"local user"`)
	r.do(http.MethodPost, undo, "").has(http.StatusUnprocessableEntity, "already")
	r.wantState("quota", bugstate.Below)

	for body, want := range map[string]string{`{"author": "ann"}`: "unknown field", mute + mute: "more than one", "type=mute": "cannot be read"} {
		r.do(http.MethodPost, "/api/v1/decisions", body).has(http.StatusBadRequest, want)
	}
	r.get("/api/v1/decisions").has(http.StatusOK, `"total":1`)
	before := r.wakes.Load()
	if r.do(http.MethodPost, "/api/v1/scan", "").has(http.StatusAccepted); r.wakes.Load() != before+1 {
		t.Error("a scan asked for no cycle")
	}
}
