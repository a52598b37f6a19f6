package trackers

import (
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/sanitize"
	"github.com/dejabug/dejabug/trackers/internal/backend"
	"github.com/dejabug/dejabug/trackers/internal/markup"
)

// An Outcome says what became of a call that failed.
type Outcome string

// The outcomes. Only after Unknown may a write have been applied.
const (
	// Unknown follows a timeout, a 5xx or a reply that cannot be read. Look for
	// the write's marker before sending it again.
	Unknown = Outcome(backend.Unknown)
	// Throttled means that a rate limit holds until RetryAt.
	Throttled = Outcome(backend.Throttled)
	// Unavailable means that the whole tracker cannot be used for now.
	Unavailable = Outcome(backend.Unavailable)
	// Refused concerns this issue only, and a person can correct it.
	Refused = Outcome(backend.Refused)
	// Exhausted means that the issue will never take another comment.
	Exhausted = Outcome(backend.Exhausted)
)

var (
	// ErrGone matches the error, a refusal, for an issue that was deleted or is
	// out of reach although the login works.
	ErrGone = backend.ErrGone
	// ErrSignature is the error for a webhook that is unsigned or wrongly signed.
	ErrSignature = backend.ErrSignature
)

// An Error is a call that failed. Its text holds none of the config's secrets.
type Error struct {
	Outcome Outcome
	// RetryAt is the earliest time to try again, if the tracker named one. It is
	// always set for Throttled.
	RetryAt time.Time
	// Message says what was tried and why it failed, and Fix what a person can do, if anything.
	Message, Fix string

	// cause is only ever a sentinel, since other errors could print a secret.
	cause error
}

func (e *Error) Error() string { return (&backend.Error{Message: e.Message, Fix: e.Fix}).Error() }

// Unwrap returns ErrGone or a context's error, if that is the cause.
func (e *Error) Unwrap() error { return e.cause }

// failed converts a backend's error, says what was tried, and removes secrets.
func (t *Tracker) failed(what string, err error) *Error {
	e := backend.AsError(err)
	return &Error{
		Outcome: Outcome(e.Outcome), RetryAt: e.RetryAt, cause: e.Cause,
		Message: t.config.safe("tracker " + t.config.Name + ": " + what + ": " + e.Message),
		Fix:     t.config.safe(e.Fix),
	}
}

// result returns a backend's value, or its converted error alone.
func result[T any](t *Tracker, what string, value T, err error) (T, error) {
	if err != nil {
		return *new(T), t.failed(what, err)
	}
	return value, nil
}

// safe makes text that a server may have written safe to print.
func (c Config) safe(text string) string {
	const maxLength = 800
	var secrets []string
	if c.Token != "" {
		secrets = []string{base64.StdEncoding.EncodeToString([]byte(c.User + ":" + c.Token)), c.Token, url.QueryEscape(c.Token)}
	}
	if proxy, err := url.Parse(c.Proxy); err == nil {
		if password, _ := proxy.User.Password(); password != "" {
			secrets = append(secrets, password)
		}
	}
	for _, secret := range secrets {
		// A dummy secret of a letter or two would only garble every word that has them.
		if len(secret) > 3 {
			text = strings.ReplaceAll(text, secret, "[REDACTED]")
		}
	}
	return markup.Cut(sanitize.Line(text), maxLength)
}
