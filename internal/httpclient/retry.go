package httpclient

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxWait keeps one absurd header from stopping all work for good.
const maxWait = 24 * time.Hour

// RetryAfter returns the time that a Retry-After header names, in seconds or
// as a date, and whether it names one. The time is within a day from now.
func RetryAfter(h http.Header, now time.Time) (time.Time, bool) {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return now.Add(time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second))), true
	}
	if at, err := http.ParseTime(value); err == nil {
		return Bound(at, now), true
	}
	return time.Time{}, false
}

// Bound moves a time that a server asks us to wait for to within a day from now.
func Bound(at, now time.Time) time.Time {
	return now.Add(min(max(at.Sub(now), 0), maxWait))
}
