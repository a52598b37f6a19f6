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

	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/source"
)

const (
	pollInterval = 50 * time.Millisecond
	// When no job has ended for this long, those that are left may be with a replica that died.
	stallTimeout = 20 * time.Second
	// Replicas wait for each other at the end of a batch, so a shared one holds this many jobs.
	batchJobs = 60
	// maxFailures is how many runs may fail, over all replicas, before the source counts as down.
	maxFailures = 50
)

// A sharedScan is one scan of a source.
type sharedScan struct {
	*Queue
	in      *ingest.Ingester
	source  source.Config
	summary ingest.Summary
	// jobErr is a job's error that no retry will fix, or that shows the source to be down.
	jobErr error
}

// Source is [ingest.Ingester.Source], with the reading spread over all replicas.
func (q *Queue) Source(ctx context.Context, in *ingest.Ingester, c source.Config, rescan ingest.Rescan) (ingest.Summary, error) {
	if q.names[c.Name] == "" {
		return in.Source(ctx, c, rescan)
	}
	lister := *in
	lister.Batch = batchJobs * c.Workers()
	s := &sharedScan{Queue: q, in: in, source: c}
	listed, err := lister.List(ctx, c, rescan, s.work)
	s.summary.Add(listed)
	slices.Sort(s.summary.Warnings)
	s.summary.Warnings = slices.Compact(s.summary.Warnings)
	if err = cmp.Or(err, s.jobErr); err == nil && s.summary.Failed >= maxFailures {
		err = fmt.Errorf("gave up after %d runs failed", s.summary.Failed)
	}
	return s.summary, err
}

// shouldStop reports whether more requests would fail, or break a rate limit.
func (s *sharedScan) shouldStop() bool {
	return !s.summary.Throttled.IsZero() || s.summary.Failed >= maxFailures
}

// work has one batch read, and returns when it is.
func (s *sharedScan) work(ctx context.Context, tasks []ingest.Task) error {
	if size := s.source.Workers(); len(tasks) > size && !s.shouldStop() {
		tasks = s.distribute(ctx, slices.Collect(slices.Chunk(tasks, size)))
	}
	if len(tasks) == 0 || s.shouldStop() {
		s.summary.Deferred += len(tasks)
		return cmp.Or(ctx.Err(), s.throttle())
	}
	summary, err := s.in.Read(ctx, s.source, tasks...)
	s.summary.Add(summary)
	return cmp.Or(err, s.throttle())
}

// throttle returns the rate limit that any replica met, for the cursor to keep.
func (s *sharedScan) throttle() error {
	if s.summary.Throttled.IsZero() {
		return nil
	}
	return &httpclient.ThrottledError{Until: s.summary.Throttled}
}

// distribute queues the jobs, waits for them, and returns the tasks that were not done.
// A failure of the queue is not an error, since the caller can read those itself.
func (s *sharedScan) distribute(ctx context.Context, chunks [][]ingest.Task) []ingest.Task {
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
	for lastEnd := time.Now(); len(waiting) > 0 && time.Since(lastEnd) < stallTimeout && !s.shouldStop() && ctx.Err() == nil; {
		time.Sleep(pollInterval)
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
			if s.summary.Add(o.Summary); o.Error != "" {
				s.jobErr = errors.New(o.Error)
			}
			delete(waiting, j.ID)
			lastEnd = time.Now()
		}
	}
	for id, tasks := range waiting {
		// One that cannot be cancelled is only done twice.
		_, _ = s.client.JobCancel(ctx, id)
		left = append(left, tasks...)
	}
	return left
}
