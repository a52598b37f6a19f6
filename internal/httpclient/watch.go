package httpclient

import (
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

// A watcher ends a request whose server has gone quiet.
type watcher struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (w *watcher) RoundTrip(req *http.Request) (*http.Response, error) {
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
		err = causeOf(ctx, err)
		cancel(nil)
		if !connected.Load() {
			err = notSentError{err}
		}
		return nil, err
	}
	resp.Body = &watchedBody{
		body: resp.Body, timer: timer, timeout: w.timeout,
		explain: func(err error) error { return causeOf(ctx, err) },
		release: func() { cancel(nil) },
	}
	return resp, nil
}

func causeOf(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// A watchedBody runs the timer only while a read waits, so that a slow reader
// is not taken for a stalled server.
type watchedBody struct {
	body    io.ReadCloser
	timer   *time.Timer
	timeout time.Duration
	explain func(error) error
	release func()
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	n, err := b.body.Read(p)
	b.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.release()
	return b.body.Close()
}
