package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dejabug/dejabug/internal/httpclient"
)

// Each calls do for 0 to n-1, in order and on at most limit goroutines, until
// one call fails. A panic becomes an error, since no caller could recover it.
func Each(ctx context.Context, limit, n int, do func(ctx context.Context, i int) error) error {
	g, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(limit, n) {
		g.Go(func() (err error) {
			defer func() {
				if p := recover(); p != nil {
					err = fmt.Errorf("a bug in dejabug: %v", p)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				err = do(ctx, i)
			}
			return err
		})
	}
	return g.Wait()
}

// listAll joins the listings of several parts, such as jobs. One that fails
// does not stop the others, unless the whole service is unavailable.
func listAll[T any](ctx context.Context, limit int, parts []T, list func(context.Context, T) (Listing, error)) (Listing, error) {
	listings, errs := make([]Listing, len(parts)), make([]error, len(parts))
	err := Each(ctx, limit, len(parts), func(ctx context.Context, i int) error {
		listings[i], errs[i] = list(ctx, parts[i])
		if httpclient.IsThrottled(errs[i]) || errors.Is(errs[i], httpclient.ErrNotSent) {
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
