package trackers

import (
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/dejabug/dejabug/trackers/internal/markup"
)

// An Outcome says what became of a call that failed.
type Outcome string

// The outcomes. Only after Unknown may a write have been applied.
const (
	// Unknown follows a timeout, a 5xx or a reply that cannot be read. Look for
	// the write's marker before sending it again.
	Unknown Outcome = "unknown"
	// Throttled means that a rate limit holds until RetryAt.
	Throttled Outcome = "throttled"
	// Unavailable means that the whole tracker cannot be used for now.
	Unavailable Outcome = "unavailable"
	// Refused concerns this issue only, and a person can put it right.
	Refused Outcome = "refused"
	// Exhausted means that the issue will never take another comment.
	Exhausted Outcome = "exhausted"
)

var (
	// ErrGone matches the error, a refusal, for an issue that was deleted or is
	// out of reach although the login works.
	ErrGone = errors.New("the issue was deleted or is out of reach")
	// ErrSignature is the error for a webhook that is unsigned or wrongly signed.
	ErrSignature = errors.New("the webhook's signature is missing or wrong")
)

// An Error is a call that failed. Its text holds none of the config's secrets.
type Error struct {
	Outcome Outcome
	// RetryAt is the earliest time to try again, if the tracker named one. It is
	// always set for Throttled.
	RetryAt time.Time
	// Message says what was tried and why it failed, and Fix what a person can do, if anything.
	Message, Fix string

	// status is the reply's HTTP status, or 0.
	status int
	// fields names the fields that the reply finds fault with.
	fields []string
	// explained is set if the reply gives a reason in the API's own form, as no gateway's does.
	explained bool
	// cause is only ever a sentinel, since other errors could print a secret.
	cause error
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Message
	}
	return e.Message + "; " + e.Fix
}

// Unwrap returns ErrGone or a context's error, if that is the cause.
func (e *Error) Unwrap() error { return e.cause }

func refuse(message, fix string) *Error {
	return &Error{Outcome: Refused, Message: message, Fix: fix}
}

func gone() *Error {
	return &Error{Outcome: Refused, Message: ErrGone.Error(), cause: ErrGone}
}

func notOurs() *Error {
	return refuse("the issue does not carry the bot's marker, so the bot leaves its text alone", "")
}

// tooNew is the error for a marker that a later release wrote. It stops the whole
// tracker, because to pass over the marker would repeat what it stands for.
func tooNew(key string, err error) *Error {
	return &Error{
		Outcome: Unavailable,
		Message: key + " cannot be read: " + err.Error(),
		Fix:     `upgrade dejabug; or, if an edit changed the marker, make it start with "dejabug v1" again`,
	}
}

// asError takes an error without an outcome for one that came before any write.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Outcome: Unavailable, Message: err.Error()}
	for _, sentinel := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, sentinel) {
			e.cause = sentinel
		}
	}
	return e
}

func (t *Tracker) failed(what string, err error) *Error {
	e := *asError(err)
	e.Message = t.config.safe("tracker " + t.config.Name + ": " + what + ": " + e.Message)
	e.Fix = t.config.safe(e.Fix)
	return &e
}

// safe makes text that a server may have written fit to print.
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
		// A stand-in of a letter or two would only garble every word that has them.
		if len(secret) > 3 {
			text = strings.ReplaceAll(text, secret, "[REDACTED]")
		}
	}
	return markup.Cut(markup.OneLine(text), maxLength)
}

func passed(what, detail string) Finding { return Finding{What: what, OK: true, Detail: detail} }

func warning(what, detail, fix string) Finding {
	return Finding{What: what, OK: true, Warning: true, Detail: detail, Fix: fix}
}

// failure reports err, with fix unless err knows better.
func failure(what string, err error, fix string) Finding {
	e := asError(err)
	if e.Fix != "" {
		fix = e.Fix
	}
	return Finding{What: what, Detail: e.Message, Fix: fix}
}
