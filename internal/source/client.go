package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dejabug/dejabug/internal/httpclient"
)

const (
	defaultTimeout     = 20 * time.Second
	backoffsPerTimeout = 40
	// maxTries bounds the attempts at one request. Cycles repeat, so it can be small.
	maxTries        = 3
	defaultMaxReply = 64 << 20
	// maxPages bounds a listing whose server never reports a last page.
	maxPages = 1000
	pageSize = 100
)

// A client reads from one service, with retries and within its rate limits.
type client struct {
	config Config
	redact func(string) string
	// base is the configured address, without a final slash.
	base    *url.URL
	http    *http.Client
	backoff time.Duration
	// header is added to each request.
	header http.Header
	// maxReply bounds a reply that is not streamed.
	maxReply int64
	// finalStatus, if set, is a server error that this service would give again.
	finalStatus int

	warn func(string)
	// warned holds the names of the fields that were left out of a reply.
	warned sync.Map
}

// newClient connects as the config says. It takes from login how to send the token, or a signer in its place.
func newClient(c Config, env Env, login httpclient.Credential) (*client, error) {
	base, err := httpclient.ParseBase(strings.TrimRight(c.URL, "/"))
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(env.Timeout, defaultTimeout)
	settings := httpclient.Config{BaseURL: base.String(), CAFile: c.CAFile, Proxy: c.Proxy, Timeout: timeout}
	if settings.Credential, err = c.Credential(); err != nil {
		return nil, err
	}
	settings.Credential.Header, settings.Credential.Sign = login.Header, login.Sign
	api := &client{config: c, redact: env.Redact, warn: env.Warn, base: base, backoff: timeout / backoffsPerTimeout, maxReply: defaultMaxReply}
	if api.http, err = httpclient.New(settings); err != nil {
		return nil, err
	}
	httpclient.LimitRate(api.http, base, c.RequestsPerSecond, api.backoff)
	return api, nil
}

// address returns the address of an escaped path below the base.
func (api *client) address(path string, query url.Values) string {
	if len(query) == 0 {
		return api.base.String() + path
	}
	return api.base.String() + path + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// get hands the reply to use. After a transient error it starts again from the
// first address, since a redirect's signature soon expires.
func (api *client) get(ctx context.Context, address string, use func(*http.Response) error) error {
	for n := 1; ; n++ {
		err := api.getOnce(ctx, address, use)
		if status, ok := errors.AsType[*statusError](err); ok && status.code == api.finalStatus {
			return err
		}
		// A second timeout is not retried: that would hold up the whole cycle.
		if err == nil || n == maxTries || n > 1 && errors.Is(err, context.DeadlineExceeded) || !isTransient(err) {
			return err
		}
		if err := httpclient.Sleep(ctx, api.backoff<<(n-1)+rand.N(api.backoff+1)); err != nil {
			return err
		}
	}
}

func (api *client) getOnce(ctx context.Context, address string, use func(*http.Response) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return permanentError{httpclient.Scrub(err)}
	}
	maps.Copy(req.Header, api.header)
	resp, err := api.http.Do(req)
	if err != nil {
		return httpclient.Scrub(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return newStatusError(resp, api.base)
	}
	return use(resp)
}

// download returns a reply of at most limit bytes, and its header.
func (api *client) download(ctx context.Context, address string, limit int64) (data []byte, header http.Header, err error) {
	err = api.get(ctx, address, func(resp *http.Response) (err error) {
		header = resp.Header
		data, err = readAll(resp.Body, limit)
		return err
	})
	return data, header, err
}

func readAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, permanentError{fmt.Errorf("it is larger than %d MiB", limit>>20)}
	}
	return data, err
}

// file returns the file at an address.
func (api *client) file(name, address string) File {
	return File{Name: name, Report: isReport(name), Read: func(ctx context.Context, use func(io.Reader) error) error {
		return api.get(ctx, address, func(resp *http.Response) error { return use(resp.Body) })
	}}
}

// match applies a pattern to a page's escaped path below the base. It returns nil for a page that lies elsewhere.
func (api *client) match(pattern *regexp.Regexp, page *url.URL) []string {
	rest, ok := strings.CutPrefix(page.EscapedPath(), api.base.EscapedPath()+"/")
	if !ok || !httpclient.SameOrigin(page, api.base) {
		return nil
	}
	return pattern.FindStringSubmatch("/" + strings.TrimRight(rest, "/"))
}

// parameters returns the pairs of name and value whose value is set.
func parameters(pairs ...string) url.Values {
	v := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			v.Set(pair[0], pair[1])
		}
	}
	return v
}
