package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dejabug/dejabug/internal/bugstate"
)

// These gauges come from the database, so every replica reports them alike.
var (
	lastSuccess = gauge("last_success_timestamp_seconds", "When a cycle last ended with every source and tracker in reach; 0 if none has.")
	lastCycle   = gauge("last_cycle_timestamp_seconds", "When a cycle last ended; 0 if none has.")
	sourceUp    = gauge("source_up", "Whether the source could be read when it was last tried.", "source")
	trackerUp   = gauge("tracker_up", "Whether the tracker could be used when it was last tried.", "tracker")
	stuckWrites = gauge("actions_stuck", "Writes that are unanswered or were refused.")
	paused      = gauge("paused", "Whether writes to trackers are paused.")
	bugsByState = gauge("bugs", "Bugs on record.", "state")
	runsKept    = gauge("runs", "Passed and failed runs on record.")
	databaseUp  = gauge("database_up", "Whether the database answered this scrape. If not, the other gauges are the last known.")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("dejabug_"+name, help, labels, nil)
}

type metrics struct {
	board    *board
	cycles   *prometheus.CounterVec
	duration prometheus.Histogram
}

func newMetrics(b *board) *metrics {
	m := &metrics{
		board:  b,
		cycles: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "dejabug_cycles_total", Help: "Cycles that this process ran."}, []string{"result"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "dejabug_cycle_duration_seconds", Help: "How long this process's cycles took.", Buckets: prometheus.ExponentialBuckets(0.25, 4, 8),
		}),
	}
	// A counter that first appears at 1 shows no increase.
	m.cycles.WithLabelValues("ok")
	m.cycles.WithLabelValues("error")
	return m
}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.cycles, m.duration, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

func (m *metrics) cycleEnded(took time.Duration, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.cycles.WithLabelValues(result).Inc()
	m.duration.Observe(took.Seconds())
}

// Describe is part of [prometheus.Collector].
func (m *metrics) Describe(to chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{lastSuccess, lastCycle, sourceUp, trackerUp, stuckWrites, paused, bugsByState, runsKept, databaseUp} {
		to <- d
	}
}

// Collect is part of [prometheus.Collector].
func (m *metrics) Collect(to chan<- prometheus.Metric) {
	set := func(d *prometheus.Desc, value int64, labels ...string) {
		to <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(value), labels...)
	}
	// Prometheus gives up after ten seconds.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	s, err := m.board.current(ctx)
	set(databaseUp, bit(err == nil))
	if err != nil {
		if s = m.board.latest.Load(); s == nil {
			return
		}
	}
	h := s.checkup(m.board.app.Config)
	set(lastSuccess, max(0, h.LastGood.Unix()))
	set(lastCycle, max(0, h.LastCycle.Unix()))
	set(stuckWrites, int64(len(h.Stuck)))
	set(paused, bit(!h.Pause.At.IsZero()))
	set(runsKept, int64(s.RunsOnRecord()))
	for d, contacts := range map[*prometheus.Desc][]contact{sourceUp: h.Sources, trackerUp: h.Trackers} {
		for _, c := range slices.DeleteFunc(contacts, func(c contact) bool { return !c.Up && c.Error == "" }) {
			set(d, bit(c.Up), c.Name)
		}
	}
	bugs := map[bugstate.State]int64{}
	for _, r := range s.rows {
		bugs[r.State]++
	}
	for _, state := range bugstate.All {
		set(bugsByState, bugs[state], string(state))
	}
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
