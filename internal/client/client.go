// Package client calls a dejabug server from a pipeline.
//
// Every call must be safe to repeat, since one that gets no answer is sent again.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/sanitize"
)

// GatePath is the route that judges a run.
const GatePath = "/api/v1/gate"

// The variables that set a client up.
const (
	TokenVariable = "DEJABUG_TOKEN"
	caVariable    = "DEJABUG_CA_FILE"
)

const (
	// A call that fails is made maxTries times, and one that the server asks to wait maxThrottledTries times.
	maxTries, maxThrottledTries = 4, 10
	firstBackoff                = 250 * time.Millisecond
	maxBackoff                  = 10 * time.Second
	// maxSilence is how long the server may neither take more of a request nor answer it.
	maxSilence = time.Minute
	maxReply   = 16 << 20
)

// A Client calls one server.
type Client struct {
	base     *url.URL
	http     *http.Client
	hasToken bool
}

// New returns a client that sends the token in DEJABUG_TOKEN, if there is one, to this server alone. It makes no request.
// An error is a mistake in the address or the variables.
func New(server string) (*Client, error) {
	base, err := httpclient.ParseBase(server)
	if err != nil {
		return nil, errors.New("--server must be an address like https://dejabug.example.com, with no login or query")
	}
	token := strings.TrimSpace(os.Getenv(TokenVariable))
	web, err := httpclient.New(httpclient.Config{
		BaseURL: server, Credential: httpclient.Credential{Token: token}, CAFile: os.Getenv(caVariable), Timeout: 2 * model.MaxUploadTime,
	})
	if err != nil {
		return nil, fmt.Errorf("%s or %s: %w", TokenVariable, caVariable, err)
	}
	web.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, http: web, hasToken: token != ""}, nil
}

// A refusedError is a server's answer with an error status.
type refusedError struct {
	status int
	text   string
	wait   time.Duration
}

func (e *refusedError) Error() string { return e.text }

// A permanentError is one that another try would only repeat.
type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Post sends a value as JSON to a path such as "/api/v1/gate", and decodes the answer into reply.
func (c *Client) Post(ctx context.Context, path string, request, reply any) error {
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return retry(ctx, func() error {
		return c.post(ctx, path, http.Header{"Content-Type": {"application/json"}}, bytes.NewReader(data), reply)
	})
}

func retry(ctx context.Context, call func() error) error {
	for try := 1; ; try++ {
		err := call()
		tries, wait := maxTries, min(firstBackoff<<(try-1), maxBackoff)
		if refused, ok := errors.AsType[*refusedError](err); ok {
			if wait = max(wait, refused.wait); refused.status == http.StatusTooManyRequests {
				tries = maxThrottledTries
			} else if refused.status < http.StatusInternalServerError {
				return err
			}
		}
		if _, permanent := errors.AsType[permanentError](err); err == nil || permanent || wait > maxBackoff {
			return err
		}
		if try >= tries && ctx.Err() == nil {
			return fmt.Errorf("%w (tried %d times)", err, try)
		}
		// The jitter spreads out the shards of a job, which end together.
		if err := httpclient.Sleep(ctx, wait+rand.N(wait/2+1)); err != nil {
			return err
		}
	}
}

func (c *Client) post(ctx context.Context, path string, header http.Header, body io.Reader, reply any) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silent := permanentError{fmt.Errorf("%s has not answered for %s; see its log", c.base.Host, maxSilence)}
	timer := time.AfterFunc(maxSilence, func() { cancel(silent) })
	defer timer.Stop()
	body = progressReader{body, func() { timer.Reset(maxSilence) }}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), body)
	if err != nil {
		return permanentError{err}
	}
	req.Header = header
	resp, err := c.http.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), c.unreachable(err))
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	switch {
	case resp.StatusCode/100 != 2:
		return c.refused(resp, data)
	case err != nil:
		return cmp.Or(context.Cause(ctx), c.unreachable(err))
	case !strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") || json.Unmarshal(data, reply) != nil:
		return permanentError{fmt.Errorf("the answer of %s is not dejabug's; check --server, and that no login page stands before it", c.base.Host)}
	}
	return nil
}

type progressReader struct {
	r     io.Reader
	moved func()
}

func (r progressReader) Read(p []byte) (int, error) {
	defer r.moved()
	return r.r.Read(p)
}

func (c *Client) unreachable(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return permanentError{fmt.Errorf("%s: %w; for a private authority, name its certificate in %s", c.base.Host, err, caVariable)}
	}
	return fmt.Errorf("cannot reach %s: %w; check --server, and that `dejabug serve` runs there", c.base.Host, err)
}

func (c *Client) refused(resp *http.Response, body []byte) error {
	var answer struct {
		Error string `json:"error"`
	}
	_ = json.Unmarshal(body, &answer) // A proxy's page has only its status to tell.
	why := cmp.Or(humanize.Truncate(sanitize.Line(answer.Error), 500), http.StatusText(resp.StatusCode))
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized && !c.hasToken:
		why = "it needs a token; set " + TokenVariable + " to one from its server.api_tokens (a fork's pull request gets no secrets)"
	case status == http.StatusUnauthorized:
		why = "it does not know the token in " + TokenVariable + "; use one from its server.api_tokens"
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		why += "; check --server, and that the server is as new as this dejabug"
	case status == http.StatusRequestEntityTooLarge && answer.Error == "":
		why += "; raise the limit on a request's body in the proxy before it"
	case status/100 == 3:
		why = "it redirects, and a run is sent nowhere else; give --server the final address"
	}
	refused := &refusedError{status: resp.StatusCode, text: fmt.Sprintf("%s answered %d: %s", c.base.Host, resp.StatusCode, why)}
	if until, ok := httpclient.RetryAfter(resp.Header, time.Now()); ok {
		refused.wait = time.Until(until)
	}
	return refused
}
