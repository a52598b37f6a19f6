package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/server/login"
	"github.com/dejabug/dejabug/internal/service"
)

// An httpError is a response with an error status. Its text is meant for the visitor.
type httpError struct {
	status int
	text   string
}

func (e httpError) Error() string { return e.text }

func httpErrorf(status int, format string, args ...any) error {
	return httpError{status, fmt.Sprintf(format, args...)}
}

// publicError turns an error into what the visitor may know of it, and logs the rest.
func (v *request) publicError(err error) httpError {
	if r, ok := errors.AsType[httpError](err); ok {
		return r
	}
	if mistake, ok := errors.AsType[service.MistakeError](err); ok {
		return httpError{http.StatusUnprocessableEntity, string(mistake)}
	}
	if r, ok := errors.AsType[login.RefusedError](err); ok {
		return httpError{http.StatusForbidden, string(r)}
	}
	if big, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return httpError{http.StatusRequestEntityTooLarge, "the request is over the limit of " + humanize.Size(big.Limit)}
	}
	if v.r.Context().Err() == nil {
		v.log.Error("a request failed", "route", v.r.Pattern, "error", err)
	}
	return httpError{http.StatusServiceUnavailable, "dejabug could not do that just now; its log says why"}
}

// nextSteps says, for each status, what the visitor of an error page can do.
var nextSteps = map[int]string{
	http.StatusBadRequest:            "Go back, and correct it.",
	http.StatusNotFound:              "Search the inbox for a bug's id, its test or its message.",
	http.StatusMethodNotAllowed:      "Go back to the page that has the form, and send it from there.",
	http.StatusRequestEntityTooLarge: "Go back, and send less at a time.",
	http.StatusServiceUnavailable:    "Try again in a moment. Health shows what is known.",
}

func (v *request) fail(err error) {
	r := v.publicError(err)
	if v.isAPI() {
		err = v.json(r.status, struct {
			Error string `json:"error"`
		}{r.text})
	} else {
		title := http.StatusText(r.status)
		if r.status == http.StatusUnauthorized {
			title = "Login needed"
		}
		err = v.render(r.status, "message", humanize.Capitalize(strings.ToLower(title)),
			[]string{humanize.Sentence(r.text), nextSteps[r.status]})
	}
	if err != nil {
		http.Error(v.w, r.text, r.status)
	}
}

// bodyError returns the response to an error in reading a request's body.
func bodyError(err error) error {
	if _, big := errors.AsType[*http.MaxBytesError](err); big {
		return err
	}
	return httpErrorf(http.StatusBadRequest, "the request's body cannot be read: %v", err)
}
