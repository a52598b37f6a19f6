package ci

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/dejabug/dejabug/internal/httpclient"
)

const (
	// maxPause is the longest that a scan waits for a rate limit. After a longer one, a later cycle goes on.
	maxPause = 30 * time.Second
	// maxThrottles is how often one request is sent again after a rate limit.
	maxThrottles = 4
	// A scan leaves one in so many of an hourly quota's requests unspent, since a tracker may share the login.
	reserve = 20
)

// A gate keeps all of a source's requests within the service's limits.
type gate struct {
	next    http.RoundTripper
	base    *url.URL
	limiter *rate.Limiter
	backoff time.Duration
	// sign, if set, adds a credential that package httpclient does not know.
	sign func(*http.Request) error

	mu     sync.Mutex
	closed time.Time // until when
}

func newGate(next http.RoundTripper, base *url.URL, perSecond float64, backoff time.Duration) *gate {
	limit := rate.Inf
	if perSecond > 0 {
		limit = rate.Limit(perSecond)
	}
	return &gate{next: next, base: base, limiter: rate.NewLimiter(limit, 1), backoff: backoff}
}

func (g *gate) RoundTrip(req *http.Request) (*http.Response, error) {
	if !httpclient.SameOrigin(req.URL, g.base) {
		return g.next.RoundTrip(req) // A storage host has neither our quota nor our credential.
	}
	for n := 0; ; n++ {
		if err := g.wait(req.Context()); err != nil {
			return nil, err
		}
		signed := req.Clone(req.Context())
		if g.sign != nil {
			if err := g.sign(signed); err != nil {
				return nil, err
			}
		}
		resp, err := g.next.RoundTrip(signed)
		if err != nil {
			return nil, err
		}
		until, refused := g.limitOf(resp, n)
		g.close(until)
		if !refused {
			// With these, go-github would keep a second, cruder account of the limit.
			resp.Header.Del("X-RateLimit-Remaining")
			resp.Header.Del("X-RateLimit-Reset")
			return resp, nil
		}
		_ = resp.Body.Close()
		if n == maxThrottles {
			return nil, &ThrottledError{until}
		}
	}
}

func (g *gate) wait(ctx context.Context) error {
	g.mu.Lock()
	until := g.closed
	g.mu.Unlock()
	if pause := time.Until(until); pause > maxPause {
		return &ThrottledError{until}
	} else if pause > 0 {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
	return g.limiter.Wait(ctx)
}

func (g *gate) close(until time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until.After(g.closed) {
		g.closed = until
	}
}

// limitOf returns when the next request may go, and whether this one, the nth
// try, was refused for its rate.
func (g *gate) limitOf(resp *http.Response, n int) (until time.Time, refused bool) {
	now := time.Now()
	number := func(name string) int64 {
		value, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-"+name), 10, 64)
		if err != nil {
			return -1
		}
		return value
	}
	remaining, reset := number("Remaining"), httpclient.Bound(time.Unix(number("Reset"), 0), now)
	soonest := now.Add(g.backoff << n)
	after, told := httpclient.RetryAfter(resp.Header, now)
	tooMany, forbidden := resp.StatusCode == http.StatusTooManyRequests, resp.StatusCode == http.StatusForbidden
	switch {
	case told && (tooMany || forbidden):
		return latest(after, soonest), true
	case told && resp.StatusCode == http.StatusServiceUnavailable: // an outage, not a quota, but as worth waiting for
		return after, time.Until(after) > maxPause
	case remaining == 0 && (tooMany || forbidden):
		return latest(reset, soonest), true
	case (tooMany || forbidden) && bytes.Contains(bytes.ToLower(peek(resp)), []byte("secondary rate limit")):
		return now.Add(time.Minute), true // as GitHub asks
	case tooMany:
		return soonest, true
	case remaining >= 0 && remaining <= max(number("Limit"), 0)/reserve:
		return reset, false
	}
	return time.Time{}, false
}

// peek returns the start of a reply's body, and leaves it to be read again.
func peek(resp *http.Response) []byte {
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10)) // The next reader meets the same fault.
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), resp.Body), resp.Body}
	return start
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
