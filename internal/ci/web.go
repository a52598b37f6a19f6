package ci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/httpclient"
)

const (
	defaultTimeout     = 20 * time.Second
	backoffsPerTimeout = 40
	// tries bounds the attempts at one request. Cycles repeat, so it can be small.
	tries = 3
	// maxReply bounds a reply that is not streamed.
	maxReply = 64 << 20
	// maxPages ends a listing whose server never says that it is over.
	maxPages = 1000
	pageSize = 100
)

// A web is a patient, polite client of one service.
type web struct {
	// base is the configured address, without a final slash.
	base    *url.URL
	client  *http.Client
	gate    *gate
	backoff time.Duration
}

// newWeb logs in as the config says. A token goes in header, if that is set.
func newWeb(c config.Source, o Options, header string) (*web, error) {
	base, err := httpclient.ParseBase(strings.TrimRight(c.URL, "/"))
	if err != nil {
		return nil, err
	}
	credential := httpclient.Credential{User: c.User, Header: header}
	if credential.Token, err = c.Token().Read(); err != nil {
		return nil, err
	}
	if c.App != nil {
		key, err := c.App.PrivateKey().Read()
		if err != nil {
			return nil, err
		}
		credential.App = &httpclient.App{ID: c.App.ID, InstallationID: c.App.InstallationID, PrivateKey: key}
	}
	timeout := cmp.Or(o.Timeout, defaultTimeout)
	client, err := httpclient.New(httpclient.Config{BaseURL: base.String(), Credential: credential, CAFile: c.CAFile, Proxy: c.Proxy, Timeout: timeout})
	if err != nil {
		return nil, err
	}
	w := &web{base: base, client: client, backoff: timeout / backoffsPerTimeout}
	w.gate = newGate(client.Transport, base, c.RequestsPerSecond, w.backoff)
	client.Transport = w.gate
	return w, nil
}

// address returns the address of an escaped path below the base.
func (w *web) address(path string, query url.Values) string {
	if len(query) == 0 {
		return w.base.String() + path
	}
	return w.base.String() + path + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// get hands the reply to use. After a fault that may pass, it starts again from
// the first address, since a redirect's signature soon runs out.
func (w *web) get(ctx context.Context, address string, use func(*http.Response) error) error {
	return w.retry(ctx, func() error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return permanentError{httpclient.Scrub(err)}
		}
		resp, err := w.client.Do(req)
		if err != nil {
			return httpclient.Scrub(err)
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return newStatusError(resp, reason(resp.Body), w.base)
		}
		return use(resp)
	})
}

func (w *web) retry(ctx context.Context, try func() error) error {
	for n := 1; ; n++ {
		err := try()
		// A second stall is not waited out: that would hold up the whole cycle.
		if err == nil || n == tries || n > 1 && errors.Is(err, context.DeadlineExceeded) || !mayPass(err) {
			return err
		}
		if err := sleep(ctx, w.backoff<<(n-1)+rand.N(w.backoff+1)); err != nil {
			return err
		}
	}
}

// json decodes a reply into v, and returns its header.
func (w *web) json(ctx context.Context, address string, v any) (header http.Header, err error) {
	err = w.get(ctx, address, func(resp *http.Response) error {
		data, err := readAll(resp.Body, maxReply)
		if err != nil {
			return err
		}
		header = resp.Header
		if err := json.Unmarshal(data, v); err != nil {
			return unexpectedReply(resp, err)
		}
		return nil
	})
	return header, err
}

// unexpectedReply is the error for a reply that cannot be decoded, such as a login page.
func unexpectedReply(resp *http.Response, err error) error {
	return permanentError{fmt.Errorf("GET %s: the reply is not the JSON expected; check the source's url: %w", resp.Request.URL.Path, err)}
}

func readAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, permanentError{fmt.Errorf("the reply is larger than %d MiB", limit>>20)}
	}
	return data, err
}

// file returns the file at an address.
func (w *web) file(name, address string) File {
	return File{Name: name, Report: isReport(name), Read: func(ctx context.Context, use func(io.Reader) error) error {
		return w.get(ctx, address, func(resp *http.Response) error { return use(resp.Body) })
	}}
}

// memoryFile returns a file whose content is at hand.
func memoryFile(name string, content []byte) File {
	return File{Name: name, Report: isReport(name), Read: func(_ context.Context, use func(io.Reader) error) error {
		return use(bytes.NewReader(content))
	}}
}

// below returns the rest of a page's escaped path, if the page lies below the base.
func (w *web) below(page *url.URL) (string, bool) {
	rest, ok := strings.CutPrefix(page.EscapedPath(), w.base.EscapedPath()+"/")
	return "/" + strings.TrimRight(rest, "/"), ok && httpclient.SameOrigin(page, w.base)
}

// A permanentError is one that the same request would meet again.
type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// A statusError is a reply other than 200.
type statusError struct {
	code int
	// where leaves out the query, which may be a signature.
	where, reason string
	// elsewhere is set for a reply from the end of a redirect, which got no credential.
	elsewhere bool
}

func newStatusError(resp *http.Response, reason string, base *url.URL) error {
	u := resp.Request.URL
	e := &statusError{code: resp.StatusCode, where: u.Host + u.EscapedPath(), reason: reason}
	if e.elsewhere = !httpclient.SameOrigin(u, base); e.elsewhere {
		e.where, e.reason = u.Host, "" // Storage hosts sign paths too, and quote them in replies.
	}
	return e
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("GET %s: %d %s: %s", e.where, e.code, http.StatusText(e.code), e.reason), ": ")
}

func (e *statusError) Is(target error) bool {
	switch e.code {
	case http.StatusGone:
		return target == ErrGone || target == ErrExpired
	case http.StatusNotFound:
		return target == ErrGone
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == ErrDenied && !e.elsewhere
	}
	return false
}

// reason returns the gist of an error's body: JSON's message, S3's code, or a line of plain text.
func reason(body io.Reader) string {
	data, _ := io.ReadAll(io.LimitReader(body, 4<<10)) // The status says enough if this fails.
	var reply struct {
		Message string
		Error   struct{ Message string }
	}
	_ = json.Unmarshal(data, &reply) // Any shape will do.
	text := strings.TrimSpace(string(data))
	if _, code, ok := strings.Cut(text, "<Code>"); ok {
		text, _, _ = strings.Cut(code, "<")
	}
	text, _, _ = strings.Cut(cmp.Or(reply.Message, reply.Error.Message, text), "\n")
	if len(text) > 300 || strings.HasPrefix(text, "<") { // Cutting it could leave half a secret, which nothing would redact.
		return ""
	}
	return text
}

func isThrottle(err error) bool {
	_, ok := errors.AsType[*ThrottledError](err)
	return ok
}

// mayPass reports whether a request is worth repeating at once.
func mayPass(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code >= 500 && status.code != http.StatusNotImplemented || status.code == http.StatusRequestTimeout ||
			status.elsewhere && status.code == http.StatusForbidden // an expired signature
	}
	_, permanent := errors.AsType[permanentError](err)
	return !permanent && !isThrottle(err) && !errors.Is(err, context.Canceled)
}

// optional sorts out the error of a request that a run can do without. If the
// thing does not exist, it returns neither value. If it cannot be had, it warns.
// It fails only where nothing is wrong with the thing itself, and waiting will get it.
func optional(what string, err error) (warnings []string, fatal error) {
	status, answered := errors.AsType[*statusError](err)
	_, permanent := errors.AsType[permanentError](err)
	switch {
	case err == nil || errors.Is(err, ErrGone) || answered && status.code == http.StatusNotImplemented:
		return nil, nil
	case answered || permanent:
		return []string{fmt.Sprintf("%s: not read: %v", what, err)}, nil
	}
	return nil, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// listAll joins the listings of several parts, such as jobs. One that fails
// spares the others, unless its fault is the whole service's.
func listAll[T any](ctx context.Context, limit int, parts []T, list func(context.Context, T) (Listing, error)) (Listing, error) {
	listings, errs := make([]Listing, len(parts)), make([]error, len(parts))
	err := Each(ctx, limit, len(parts), func(ctx context.Context, i int) error {
		listings[i], errs[i] = list(ctx, parts[i])
		if isThrottle(errs[i]) || errors.Is(errs[i], httpclient.ErrNotSent) {
			return errs[i]
		}
		return nil
	})
	all := Listing{Marks: map[string]string{}}
	failures := 0
	for i, l := range listings {
		all.Entries, all.Warnings = append(all.Entries, l.Entries...), append(all.Warnings, l.Warnings...)
		maps.Copy(all.Marks, l.Marks)
		if errs[i] != nil {
			failures++
		}
	}
	if err == nil && failures > 1 {
		err = fmt.Errorf("%w (and %d more)", cmp.Or(errs...), failures-1)
	}
	return all, cmp.Or(err, cmp.Or(errs...))
}
