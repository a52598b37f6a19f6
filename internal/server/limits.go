package server

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxAtOnce is how many requests of one kind are handled at one time. A further one waits up to maxSlotWait.
	maxAtOnce   = 8
	maxSlotWait = time.Second
	// Each login may make loginBurst requests of one kind at once, and then so many a second.
	loginBurst                       = 600
	uploadsPerSecond, gatesPerSecond = 10, 20
	// A request that is refused is told to retry after so many seconds.
	uploadRetryAfter, gateRetryAfter = 2, 1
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
