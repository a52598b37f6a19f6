package server

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxAtOnce is how many of one kind of request are worked on at one time. One more waits for maxSlotWait.
	maxAtOnce   = 8
	maxSlotWait = time.Second
	// loginBurst is how many each login may make at once, before one of the rates applies.
	loginBurst                       = 600
	uploadsPerSecond, gatesPerSecond = 10, 20
)

// limits bound the work that one kind of request from pipelines causes.
type limits struct {
	perSecond  rate.Limit
	retryAfter int // in seconds
	slots      chan struct{}
	rates      sync.Map // a login's name → its *rate.Limiter
}

func newLimits(perSecond rate.Limit, retryAfter int) *limits {
	return &limits{perSecond: perSecond, retryAfter: retryAfter, slots: make(chan struct{}, maxAtOnce)}
}

// allow reports whether a login is within its rate.
func (l *limits) allow(login string) bool {
	limiter, _ := l.rates.LoadOrStore(login, rate.NewLimiter(l.perSecond, loginBurst))
	return limiter.(*rate.Limiter).Allow()
}

// acquire reports whether it got a slot, which the caller must release.
func (l *limits) acquire() bool {
	select {
	case l.slots <- struct{}{}:
		return true
	case <-time.After(maxSlotWait):
		return false
	}
}

func (l *limits) release() { <-l.slots }

func (l *limits) refuse(w http.ResponseWriter, why string) error {
	w.Header().Set("Retry-After", strconv.Itoa(l.retryAfter))
	return httpErrorf(http.StatusTooManyRequests, "%s; try again in a moment", why)
}
