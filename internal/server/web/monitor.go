package web

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/prompt"
)

const healthPath = "/healthz"

// health needs no token, so it gives no cause. It asks no model server: a restart would not mend one.
func (s *server) health(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.Models(r.Context(), ""); err != nil && !errors.Is(err, catalog.ErrNoCatalog) {
		return sendJSON(w, r, http.StatusServiceUnavailable, map[string]string{"status": "the catalog cannot be read"})
	}
	return sendJSON(w, r, http.StatusOK, map[string]string{"status": "ok"})
}

// metrics count the API's answers. Every label's value comes from the catalog, so no caller can add a series.
type metrics struct {
	http.Handler
	registry          *prometheus.Registry
	answers, failures *prometheus.CounterVec
	seconds           *prometheus.HistogramVec
	logFailures       prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	byVersion := func(more ...string) []string { return append([]string{"name", "model", "version"}, more...) }
	return &metrics{
		Handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		registry: registry,
		answers: add.NewCounterVec(prometheus.CounterOpts{
			Name: "prompttune_answers_total", Help: "Inputs answered.",
		}, byVersion("label", "stage", "unsure")),
		failures: add.NewCounterVec(prometheus.CounterOpts{
			Name: "prompttune_failures_total", Help: "Inputs that got no answer, by HTTP status.",
		}, byVersion("status")),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "prompttune_answer_seconds", Help: "Time to answer an input, its wait included.", Buckets: prometheus.ExponentialBuckets(0.001, 3, 12),
		}, byVersion("stage")),
		logFailures: add.NewCounter(prometheus.CounterOpts{
			Name: "prompttune_log_failures_total", Help: "Answers that could not be written to --log.",
		}),
	}
}

func (m *metrics) count(id catalog.ID, answer prompt.Answer, status int, took time.Duration) {
	byVersion := func(more ...string) []string {
		return append([]string{id.Name, id.Model, strconv.Itoa(id.Number)}, more...)
	}
	if status != http.StatusOK {
		m.failures.WithLabelValues(byVersion(strconv.Itoa(status))...).Inc()
		return
	}
	m.answers.WithLabelValues(byVersion(answer.Label, answer.Stage, strconv.FormatBool(answer.Unsure))...).Inc()
	m.seconds.WithLabelValues(byVersion(answer.Stage)...).Observe(took.Seconds())
}

func (s *server) metricsPage(w http.ResponseWriter, r *http.Request) error {
	s.metrics.ServeHTTP(w, r)
	return nil
}
