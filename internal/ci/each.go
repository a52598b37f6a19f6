package ci

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
					err = fmt.Errorf("a fault in dejabug: %v", p)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
				if err = context.Cause(ctx); err == nil {
					err = do(ctx, i)
				}
			}
			return err
		})
	}
	return g.Wait()
}
