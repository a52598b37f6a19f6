package trackers

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/trackers/internal/content"
)

const (
	pageSize = 100
	// maxPages ends a list that a server lets go round in circles.
	maxPages = 2000
	// maxReply is above the largest honest reply, a page of the longest bodies.
	maxReply = 64 << 20
	// defaultWait is how long a rate limit is taken to hold if the server does not say.
	defaultWait = time.Minute
)

// remote is what GitHub and Jira have in common.
type remote struct {
	Config

	format content.Format
	// base is URL with a final slash.
	base  *url.URL
	http  *http.Client
	pacer *rate.Limiter
}

func newRemote(c Config, f content.Format) (remote, error) {
	base, err := httpclient.ParseBase(strings.TrimRight(c.URL, "/") + "/")
	if err != nil {
		return remote{}, err
	}
	client, err := httpclient.New(httpclient.Config{
		BaseURL:    c.URL,
		Credential: httpclient.Credential{Token: c.Token, User: c.User, App: c.App},
		CAFile:     c.CAFile, Proxy: c.Proxy, Timeout: c.Timeout,
	})
	if err != nil {
		return remote{}, err
	}
	client.Transport = boundedReplies{client.Transport}
	pace := time.Second
	if c.Pace != nil {
		pace = *c.Pace
	} else if httpclient.IsLoopback(base) {
		pace = 0
	}
	f.Commands = true
	return remote{Config: c, format: f, base: base, http: client, pacer: rate.NewLimiter(rate.Every(pace), 1)}, nil
}

type boundedReplies struct{ http.RoundTripper }

func (b boundedReplies) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.RoundTripper.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReply)
	}
	return resp, err
}

// interrupted gives the outcome of a call that has no reply, or none that can be read.
func interrupted(write bool, err error) *Error {
	e := *asError(httpclient.Scrub(err))
	switch {
	case errors.Is(err, httpclient.ErrNotSent):
		e.Fix = "check url and the login, and proxy or ca_file if the network needs them"
	case write:
		e.Outcome = Unknown
		e.Message += " (the write may have been applied)"
	}
	return &e
}

// garbled is the error for a 2xx reply that lacks what it must hold.
func garbled(write bool) *Error {
	return interrupted(write, errors.New("the reply is not what the API describes, so url may not be the API's root"))
}

// rejected gives the outcome that a reply's status implies in any tracker.
func rejected(write bool, resp *http.Response, message string) *Error {
	status := resp.StatusCode
	e := &Error{Outcome: Unavailable, status: status, Message: strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))}
	e.explained = message != ""
	if message != "" && message != http.StatusText(status) {
		e.Message += ": " + message
	}
	now := time.Now()
	retryAt, asked := httpclient.RetryAfter(resp.Header, now)
	e.RetryAt = retryAt
	switch {
	case write && (status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusSeeOther):
		e.Outcome = Unknown
		e.Message += " (the write may have been applied)"
	case asked && status >= http.StatusBadRequest && status != http.StatusUnauthorized:
		e.Outcome = Throttled
	case status == http.StatusTooManyRequests:
		e.Outcome, e.RetryAt = Throttled, now.Add(defaultWait)
	case status == http.StatusUnauthorized || status == http.StatusProxyAuthRequired:
	case write && status < http.StatusBadRequest:
		e.Outcome, e.Fix = Refused, "the issue or its project has moved: if it is the project, correct the config"
	case write:
		e.Outcome = Refused
	}
	return e
}

// hasStatus reports whether err is a plain answer, and no rate limit, with one of the statuses.
func hasStatus(err error, statuses ...int) bool {
	if err == nil {
		return false
	}
	e := asError(err)
	for _, status := range statuses {
		if e.status == status && e.Outcome != Throttled {
			return true
		}
	}
	return false
}

// absent reports whether err is the tracker's own word that it will not show
// something. A bare status may come from a gateway that has lost its route.
func absent(err error, statuses ...int) bool {
	return hasStatus(err, statuses...) && asError(err).explained
}

// blames reports whether err is a refusal, so surely not applied, that finds fault with a field.
func blames(err error, field string) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) && hasFold(asError(err).fields, field)
}

// optional forgives a call that the work can do without. A rate limit still
// stops the work: to go on would prolong it.
func optional(err error) error {
	if err != nil && asError(err).Outcome == Throttled {
		return err
	}
	return nil
}

// A memo keeps the first good answer to a question for the life of a Tracker.
type memo[T any] struct {
	mu    sync.Mutex
	known bool
	value T
}

func (m *memo[T]) get(ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	if !m.known {
		m.value, err = ask(ctx)
		m.known = err == nil
	}
	return m.value, err
}

// verify checks a signature of the form sha256=HEX. The libraries' own checks
// accept SHA-1, and anything at all under an empty secret.
func verify(signature string, body []byte, secret string) error {
	digits, ok := strings.CutPrefix(signature, "sha256=")
	given, err := hex.DecodeString(digits)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	if secret == "" || !ok || err != nil || !hmac.Equal(given, mac.Sum(nil)) {
		return ErrSignature
	}
	return nil
}

func foreign() *Error {
	return refuse("that names no issue in this tracker", "give the issue's number, key or address")
}
