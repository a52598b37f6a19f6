package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/dejabug/dejabug/internal/ci"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/ingest"
)

const (
	poll = 50 * time.Millisecond
	// When no job has ended for this long, those that are left may be with a replica that died.
	patience = 20 * time.Second
	// Replicas wait for each other at the end of a batch, so a shared one holds this many jobs.
	batchJobs = 60
	// fuse is how many runs may fail, over all replicas, before the source counts as down.
	fuse = 50
)

// A share is one scan of a source.
type share struct {
	*Queue
	in      *ingest.Ingester
	source  config.Source
	summary ingest.Summary
	// refused is what a job met that no retry will cure, or that shows the source to be down.
	refused error
}

// Source is [ingest.Ingester.Source], with the reading spread over all replicas.
func (q *Queue) Source(ctx context.Context, in *ingest.Ingester, c config.Source, rescan ingest.Rescan) (ingest.Summary, error) {
	if q.names[c.Name] == "" {
		return in.Source(ctx, c, rescan)
	}
	lister := *in
	lister.Batch = batchJobs * ci.Concurrency(c)
	s := &share{Queue: q, in: in, source: c}
	listed, err := lister.List(ctx, c, rescan, s.work)
	s.add(outcome{Summary: listed})
	slices.Sort(s.summary.Warnings)
	s.summary.Warnings = slices.Compact(s.summary.Warnings)
	if err == nil {
		err = s.refused
	}
	if err == nil && s.summary.Failed >= fuse {
		err = fmt.Errorf("gave up after %d runs failed", s.summary.Failed)
	}
	return s.summary, err
}

func (s *share) add(o outcome) {
	sum, more := &s.summary, o.Summary
	sum.Read, sum.Unchanged, sum.PutOff, sum.Failed = sum.Read+more.Read, sum.Unchanged+more.Unchanged, sum.PutOff+more.PutOff, sum.Failed+more.Failed
	sum.Warnings = append(sum.Warnings, more.Warnings...)
	if more.Throttled.After(sum.Throttled) {
		sum.Throttled = more.Throttled
	}
	if o.Error != "" {
		s.refused = errors.New(o.Error)
	}
}

// halted reports whether more requests would be in vain, or impolite.
func (s *share) halted() bool {
	return !s.summary.Throttled.IsZero() || s.summary.Failed >= fuse
}

// work has one batch read, and returns when it is.
func (s *share) work(ctx context.Context, tasks []ingest.Task) error {
	if size := ci.Concurrency(s.source); len(tasks) > size && !s.halted() {
		tasks = s.spread(ctx, slices.Collect(slices.Chunk(tasks, size)))
	}
	if len(tasks) == 0 || s.halted() {
		s.summary.PutOff += len(tasks)
		return cmp.Or(ctx.Err(), s.throttle())
	}
	summary, err := s.in.Read(ctx, s.source, tasks...)
	s.add(outcome{Summary: summary})
	return cmp.Or(err, s.throttle())
}

// throttle returns the rate limit that any replica met, for the cursor to keep.
func (s *share) throttle() error {
	if s.summary.Throttled.IsZero() {
		return nil
	}
	return &ci.ThrottledError{Until: s.summary.Throttled}
}

// spread queues the jobs, waits for them, and returns the tasks that were not done.
// A fault of the queue is no error, since the caller can read those itself.
func (s *share) spread(ctx context.Context, chunks [][]ingest.Task) []ingest.Task {
	jobs := make([]river.InsertManyParams, len(chunks))
	for i, tasks := range chunks {
		jobs[i] = river.InsertManyParams{Args: job{s.source.Name, tasks}, InsertOpts: &river.InsertOpts{Queue: s.names[s.source.Name]}}
	}
	queued, err := s.client.InsertMany(ctx, jobs)
	if err != nil {
		return slices.Concat(chunks...)
	}
	waiting := map[int64][]ingest.Task{}
	for i, j := range queued {
		waiting[j.Job.ID] = chunks[i]
	}
	var left []ingest.Task
	for moved := time.Now(); len(waiting) > 0 && time.Since(moved) < patience && !s.halted() && ctx.Err() == nil; {
		time.Sleep(poll)
		ended, err := s.client.JobList(ctx, river.NewJobListParams().IDs(slices.Collect(maps.Keys(waiting))...).First(len(waiting)).
			States(rivertype.JobStateCompleted, rivertype.JobStateCancelled, rivertype.JobStateDiscarded))
		if err != nil {
			continue
		}
		for _, j := range ended.Jobs {
			var o outcome
			if json.Unmarshal(j.Output(), &o) != nil {
				left = append(left, waiting[j.ID]...)
			}
			s.add(o)
			delete(waiting, j.ID)
			moved = time.Now()
		}
	}
	for id, tasks := range waiting {
		// One that cannot be cancelled is only done twice.
		_, _ = s.client.JobCancel(ctx, id)
		left = append(left, tasks...)
	}
	return left
}
