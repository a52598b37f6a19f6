package server

import (
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/server/login"
)

// An access says who may use a route.
type access int

const (
	anyone access = iota
	reader
	// A matcher changes nothing, but costs the server work, so it needs a login.
	matcher
	writer
	// An asker is any visitor with a login, also a token that is upload_only. It may ask the gate.
	asker
	// An uploader is an asker who may also store a run. Its requests get no snapshot.
	uploader
)

type handler func(*request) error

// A request is one call of the page or the API.
type request struct {
	*Server
	w       http.ResponseWriter
	r       *http.Request
	visitor login.Visitor
	// snapshot and tools are unset on the routes that are open to anyone.
	snapshot *snapshot
	tools    app.Tools
	// changed is set once a decision is stored or undone. A cycle is then asked for, once for the whole request.
	changed bool
}

// handle adds a route for the visitors who have the needed access.
func (s *Server) handle(pattern string, need access, h handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		v := &request{Server: s, w: w, r: r, visitor: s.guard.Visitor(r)}
		err := v.authorize(need)
		if err == nil {
			err = h(v)
		}
		if v.changed {
			s.wake()
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *request) isAPI() bool { return strings.HasPrefix(v.r.URL.Path, "/api/") }

// queryInt reads a query parameter that counts something.
func (v *request) queryInt(name string, fallback int) (int, error) {
	text := v.r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 24)
	if err != nil {
		return 0, httpErrorf(http.StatusBadRequest, "%s must be a whole number from 0 to %d", name, 1<<24-1)
	}
	return int(n), nil
}

// localPath returns an address on this server as it is, and the inbox's for any other.
func localPath(address string) string {
	const maxLength = 2000
	// Browsers take a backslash for a slash, and drop tabs and line breaks. A fragment would hide dot segments.
	path, _, _ := strings.Cut(address, "?")
	if len(address) > maxLength || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/auth/") ||
		strings.ContainsAny(path, `\#`) || strings.ContainsFunc(address, unicode.IsControl) {
		return "/"
	}
	return address
}

func (v *request) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}
