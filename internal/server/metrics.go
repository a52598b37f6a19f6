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
	"github.com/dejabug/dejabug/internal/gate"
)

type metrics struct {
	cache    *cache
	cycles   *prometheus.CounterVec
	duration prometheus.Histogram
	// gateRuns and gateFailures count what the gate has judged.
	gateRuns, gateFailures *prometheus.CounterVec
}

func newMetrics(c *cache) *metrics {
	m := &metrics{
		cache: c,
		cycles: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "dejabug_cycles_total", Help: "Cycles that this process ran.",
		}, []string{"result"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "dejabug_cycle_duration_seconds", Help: "How long this process's cycles took.",
			Buckets: prometheus.ExponentialBuckets(0.25, 4, 8),
		}),
		gateRuns: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "dejabug_gate_runs_total", Help: "Runs that this process judged for the gate.",
		}, []string{"result"}),
		gateFailures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "dejabug_gate_failures_total", Help: "The failures in those runs.",
		}, []string{"verdict"}),
	}
	// A counter that first appears at 1 shows no increase.
	m.cycles.WithLabelValues("ok")
	m.cycles.WithLabelValues("error")
	m.gateRuns.WithLabelValues(string(gate.Excused))
	m.gateRuns.WithLabelValues(string(gate.Failed))
	for _, verdict := range []gate.Verdict{gate.Known, gate.New, gate.Unexplained, gate.Noise, gate.Ignored} {
		m.gateFailures.WithLabelValues(string(verdict))
	}
	return m
}

func (m *metrics) countJudgement(j gate.Judgement) {
	m.gateRuns.WithLabelValues(string(j.Result)).Inc()
	for _, failure := range j.Failures {
		m.gateFailures.WithLabelValues(string(failure.Verdict)).Inc()
	}
}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.cycles, m.duration, m.gateRuns, m.gateFailures)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Describe names no gauge, which makes this an unchecked [prometheus.Collector].
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// Collect reports the gauges. They come from the database, so every replica reports the same.
func (m *metrics) Collect(to chan<- prometheus.Metric) {
	gauge := func(name, help string, value int64, labels prometheus.Labels) {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc("dejabug_"+name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	// Prometheus gives up after ten seconds.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	s, err := m.cache.current(ctx)
	gauge("database_up", "Whether the database answered this scrape. If not, the other gauges are the last known.", bit(err == nil), nil)
	if err != nil {
		if s = m.cache.latest.Load(); s == nil {
			return
		}
	}
	h := s.healthStatus(m.cache.app.Config)
	gauge("last_success_timestamp_seconds", "When a cycle last ended with every source and tracker in reach; 0 if none has.",
		max(0, h.LastGood.Unix()), nil)
	gauge("last_cycle_timestamp_seconds", "When a cycle last ended; 0 if none has.", max(0, h.LastCycle.Unix()), nil)
	gauge("actions_stuck", "Writes that are unanswered or were refused.", int64(len(h.Stuck)), nil)
	gauge("paused", "Whether writes to trackers are paused.", bit(!h.Pause.At.IsZero()), nil)
	gauge("runs", "Passed and failed runs on record.", int64(s.RunsOnRecord()), nil)
	untried := func(c connection) bool { return !c.Up && c.Error == "" }
	for _, c := range slices.DeleteFunc(h.Sources, untried) {
		gauge("source_up", "Whether the source could be read when it was last tried.", bit(c.Up), prometheus.Labels{"source": c.Name})
	}
	for _, c := range slices.DeleteFunc(h.Trackers, untried) {
		gauge("tracker_up", "Whether the tracker could be used when it was last tried.", bit(c.Up), prometheus.Labels{"tracker": c.Name})
	}
	for name, n := range s.Health.Notifiers {
		labels := prometheus.Labels{"notifier": name}
		gauge("notifier_up", "Whether the notifier's last attempt, if any, succeeded.", bit(!n.Down), labels)
		gauge("notifications_waiting", "Events that are still to be sent.", int64(n.Waiting), labels)
		total := prometheus.NewDesc("dejabug_notifications_total", "Events that were sent, or given up.", []string{"result"}, labels)
		to <- prometheus.MustNewConstMetric(total, prometheus.CounterValue, float64(n.Sent), "sent")
		to <- prometheus.MustNewConstMetric(total, prometheus.CounterValue, float64(n.Dropped), "dropped")
	}
	for _, state := range bugstate.All {
		gauge("bugs", "Bugs on record.", int64(len(inStates(s.rows, []bugstate.State{state}))), prometheus.Labels{"state": string(state)})
	}
	quarantined := map[string]int64{"manual": 0, "auto": 0}
	for _, r := range s.rows {
		switch q := r.Quarantine; {
		case q != nil && q.Auto:
			quarantined["auto"]++
		case q != nil:
			quarantined["manual"]++
		}
	}
	for mode, n := range quarantined {
		gauge("bugs_quarantined", "Bugs whose failures the gate excuses.", n, prometheus.Labels{"mode": mode})
	}
}

// bit is how a gauge states a boolean.
func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
