package server

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/internal/server/login"
	"github.com/dejabug/dejabug/internal/service"
)

const loginPath = "/auth/login"

// An access is who may use a route.
type access int

const (
	anyone access = iota
	reader
	// An uploader changes nothing, but sets the server to work, which the public may not.
	uploader
	changer
)

type route struct {
	access access
	handle func(*visit) error
}

// A visit is one request to the page or the API.
type visit struct {
	*Server
	w   http.ResponseWriter
	r   *http.Request
	who login.Visitor
	// shown is nil on the routes that are open to anyone.
	shown *snapshot
}

// A refusal is an answer other than success. Its text is meant for the visitor.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func (s *Server) guarded(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Server: s, w: w, r: r, who: s.guard.Visitor(r)}
		err := v.admit(route.access)
		if err == nil {
			err = route.handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) admit(need access) (err error) {
	limit := int64(maxBody)
	if need == uploader {
		limit = maxLog
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	switch {
	case v.origins.Check(v.r) != nil:
		return refuse(http.StatusForbidden, "this request came from another site, so nothing was changed")
	case need == anyone:
		return nil
	case !v.who.MayRead, need != reader && v.who.Name == "":
		return v.askForLogin()
	case need == changer && !v.who.MayChange:
		return refuse(http.StatusForbidden, "this token may only read")
	case v.r.ContentLength > limit:
		return &http.MaxBytesError{Limit: limit}
	}
	v.shown, err = v.board.current(v.r.Context())
	return err
}

func (v *visit) askForLogin() error {
	v.w.Header().Set("WWW-Authenticate", `Bearer realm="dejabug"`)
	switch {
	case v.api():
		return refuse(http.StatusUnauthorized, `send a token from server.api_tokens as "Authorization: Bearer TOKEN"`)
	case v.guard.OIDC != nil:
		return refuse(http.StatusUnauthorized, "this dejabug is for its team only")
	case v.app.Config.Server.TrustedProxy != nil:
		return refuse(http.StatusUnauthorized, "open this page through the proxy that logs you in")
	}
	return refuse(http.StatusUnauthorized, "no login is set up for this address. Whoever runs this dejabug can set server.oidc "+
		"or server.trusted_proxy in its config, or open the page for reading with server.public_read")
}

func (v *visit) api() bool { return strings.HasPrefix(v.r.URL.Path, "/api/") }

// explain turns an error into what the visitor may know of it, and logs the rest.
func (v *visit) explain(err error) refusal {
	if r, ok := errors.AsType[refusal](err); ok {
		return r
	}
	if mistake, ok := errors.AsType[service.MistakeError](err); ok {
		return refusal{http.StatusUnprocessableEntity, string(mistake)}
	}
	if r, ok := errors.AsType[login.RefusedError](err); ok {
		return refusal{http.StatusForbidden, string(r)}
	}
	if big, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal{http.StatusRequestEntityTooLarge, "the request is over the limit of " + size(big.Limit)}
	}
	if v.r.Context().Err() == nil {
		v.log.Error("a request failed", "route", v.r.Pattern, "error", err)
	}
	return refusal{http.StatusServiceUnavailable, "dejabug could not do that just now; its log says why"}
}

func (v *visit) fail(err error) {
	r := v.explain(err)
	if v.api() {
		err = v.json(r.status, struct {
			Error string `json:"error"`
		}{r.text})
	} else {
		title := http.StatusText(r.status)
		if r.status == http.StatusUnauthorized {
			title = "Login needed"
		}
		err = v.render(r.status, "message", sentenceCase(strings.ToLower(title)), sentence(r.text))
	}
	if err != nil {
		http.Error(v.w, r.text, r.status)
	}
}

// unreadable words an error in reading a request's body.
func unreadable(err error) error {
	if _, big := errors.AsType[*http.MaxBytesError](err); big {
		return err
	}
	return refuse(http.StatusBadRequest, "the request's body cannot be read: %v", err)
}

// number reads a query parameter that counts something.
func (v *visit) number(name string, otherwise int) (int, error) {
	text := v.r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from 0 to %d", name, 1<<24-1)
	}
	return int(n), nil
}

// ownPath returns an address on this server as it is, and the inbox's for any other.
func ownPath(address string) string {
	const longest = 2000
	// Browsers take a backslash for a slash, and drop tabs and line breaks. A fragment would hide dot segments.
	path, _, _ := strings.Cut(address, "?")
	if len(address) > longest || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/auth/") ||
		strings.ContainsAny(path, `\#`) || strings.ContainsFunc(address, unicode.IsControl) {
		return "/"
	}
	return address
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

func (v *visit) beginLogin() error {
	provider, err := v.guard.OIDC.Begin(v.w, v.r, ownPath(v.r.URL.Query().Get("next")))
	if err != nil {
		return err
	}
	return v.redirect(provider)
}

func (v *visit) finishLogin() error {
	name, next, err := v.guard.OIDC.Finish(v.w, v.r)
	if err != nil {
		return err
	}
	v.log.Info("logged in", "user", name)
	return v.redirect(next)
}

func (v *visit) logout() error {
	v.guard.OIDC.Logout(v.w)
	return v.redirect("/")
}
