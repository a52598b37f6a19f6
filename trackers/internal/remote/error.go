package remote

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/trackers/internal/backend"
)

// Interrupted gives the outcome of a call that has no reply, or none that can be read.
func Interrupted(write bool, err error) *backend.Error {
	e := *backend.AsError(httpclient.Scrub(err))
	switch {
	case errors.Is(err, httpclient.ErrNotSent):
		e.Fix = "check url and the login, and proxy or ca_file if the network needs them"
	case write:
		e.Outcome = backend.Unknown
		e.Message += " (the write may have been applied)"
	}
	return &e
}

// Malformed is the error for a 2xx reply that lacks what it must hold.
func Malformed(write bool) *backend.Error {
	return Interrupted(write, errors.New("the reply is not what the API describes, so url may not be the API's root"))
}

// Rejected gives the outcome that a reply's status implies in any tracker.
func Rejected(write bool, resp *http.Response, message string) *backend.Error {
	status := resp.StatusCode
	e := &backend.Error{Outcome: backend.Unavailable, Status: status, Explained: message != ""}
	e.Message = strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	if message != "" && message != http.StatusText(status) {
		e.Message += ": " + message
	}
	now := time.Now()
	retryAt, asked := httpclient.RetryAfter(resp.Header, now)
	e.RetryAt = retryAt
	switch {
	case write && (status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusSeeOther):
		e.Outcome = backend.Unknown
		e.Message += " (the write may have been applied)"
	case asked && status >= http.StatusBadRequest && status != http.StatusUnauthorized:
		e.Outcome = backend.Throttled
	case status == http.StatusTooManyRequests:
		e.Outcome, e.RetryAt = backend.Throttled, now.Add(DefaultWait)
	case status == http.StatusUnauthorized || status == http.StatusProxyAuthRequired:
	case write && status < http.StatusBadRequest:
		e.Outcome, e.Fix = backend.Refused, "the issue or its project has moved: if it is the project, correct the config"
	case write:
		e.Outcome = backend.Refused
	}
	return e
}

// HasStatus reports whether err is a plain answer, and no rate limit, with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	if err == nil {
		return false
	}
	e := backend.AsError(err)
	return slices.Contains(statuses, e.Status) && e.Outcome != backend.Throttled
}

// Absent reports whether err is the tracker's own refusal to show
// something. A bare status may come from a gateway that has lost its route.
func Absent(err error, statuses ...int) bool {
	return HasStatus(err, statuses...) && backend.AsError(err).Explained
}

// RejectsField reports whether err is a refusal, so surely not applied, that names a field.
func RejectsField(err error, field string) bool {
	return HasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) && backend.HasFold(backend.AsError(err).Fields, field)
}

// IgnoreUnlessThrottled drops the error of an optional call. A rate limit still
// stops the work: to go on would prolong it.
func IgnoreUnlessThrottled(err error) error {
	if err != nil && backend.AsError(err).Outcome == backend.Throttled {
		return err
	}
	return nil
}

// UnknownRef is the error for a reference that names no issue in this tracker.
func UnknownRef() *backend.Error {
	return backend.Refuse("that names no issue in this tracker", "give the issue's number, key or address")
}
