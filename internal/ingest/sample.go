package ingest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

// The newest such part of the window gets its share of the sample even when the window is
// full. Else a new harmless error would show in failing runs alone until the old sample had aged out.
const sampleParts = 7

// A sampler chooses the passing runs whose logs are read. It takes the first
// that it is shown, so a scan that resumes chooses as an unbroken one would.
type sampler []quota

type quota struct {
	since time.Time
	want  int
	have  map[string]int
}

func newSampler(ctx context.Context, s *scan) (sampler, error) {
	size := s.config.SampleSize()
	quotas := sampler{
		{since: s.now.Add(-s.window), want: size},
		{since: s.now.Add(-s.window / sampleParts), want: (size + sampleParts - 1) / sampleParts},
	}
	for i, q := range quotas {
		have, err := s.Store.Sampled(ctx, s.config.Name, q.since)
		if err != nil {
			return nil, fmt.Errorf("count the sampled runs: %w", err)
		}
		quotas[i].have = map[string]int{}
		maps.Copy(quotas[i].have, have)
	}
	return quotas, nil
}

// take reports whether to read the run's logs, and counts it if so.
func (s sampler) take(run model.Run) bool {
	if run.Result != model.Passed {
		return false
	}
	at := cmp.Or(run.Started, run.Finished)
	wanted := false
	for _, q := range s {
		wanted = wanted || !at.Before(q.since) && q.have[run.Job] < q.want
	}
	for _, q := range s {
		if wanted && !at.Before(q.since) {
			q.have[run.Job]++
		}
	}
	return wanted
}
