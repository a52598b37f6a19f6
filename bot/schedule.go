package bot

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/robfig/cron/v3"
)

// loop runs a cycle at once, and then at each tick and whenever it is woken,
// until ctx ends. Cycles never overlap: ticks that pass during one are dropped,
// and a wake-up during one is kept for when it ends.
func loop(ctx context.Context, schedule cron.Schedule, wake <-chan struct{}, cycle func()) {
	for ctx.Err() == nil {
		cycle()
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(time.Until(schedule.Next(time.Now()))):
		}
	}
}

// recovered, when deferred, turns a panic into an error.
func recovered(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("a fault in dejabug itself: %v\n%s", p, debug.Stack())
	}
}
