package httpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// ErrNotSent matches the error of a request that surely never left: there was
// no connection, or no login to send it with.
var ErrNotSent = errors.New("the request was not sent")

type notSentError struct{ error }

func (e notSentError) Unwrap() []error { return []error{e.error, ErrNotSent} }

// An idleTimeout ends a request whose server has stopped sending.
type idleTimeout struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (w *idleTimeout) RoundTrip(req *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	ctx, cancel := context.WithCancelCause(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	timer := time.AfterFunc(w.timeout, func() {
		cancel(fmt.Errorf("the server sent nothing for %s: %w", w.timeout, context.DeadlineExceeded))
	})
	resp, err := w.next.RoundTrip(req.WithContext(ctx))
	timer.Stop()
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		cancel(nil)
		if !connected.Load() {
			err = notSentError{err}
		}
		return nil, err
	}
	resp.Body = &timedBody{resp.Body, ctx, cancel, timer, w.timeout}
	return resp, nil
}

// A timedBody runs the timer only while a read waits, so that a slow reader
// is not taken for a stalled server.
type timedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	n, err := b.body.Read(p)
	b.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

func (b *timedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
