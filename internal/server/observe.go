package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry          *prometheus.Registry
	requests, reloads *prometheus.CounterVec
	seconds           *prometheus.HistogramVec
	stale             prometheus.Gauge
}

func newMetrics(admitted gate) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "hoptrail_requests_in_flight", Help: "API requests that are running or waiting."},
		func() float64 { return float64(len(admitted)) })
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "hoptrail_requests_total", Help: "Requests by route and status."}, []string{"route", "status"}),
		reloads:  add.NewCounterVec(prometheus.CounterOpts{Name: "hoptrail_reloads_total", Help: "Attempts to switch to a new graph or model."}, []string{"result"}),
		stale:    add.NewGauge(prometheus.GaugeOpts{Name: "hoptrail_stale", Help: "1 while the folder has files that could not be loaded."}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hoptrail_request_duration_seconds", Help: "Time to answer, by route.", Buckets: prometheus.ExponentialBuckets(0.0001, 3, 12),
		}, []string{"route"}),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

func (m *metrics) reloaded(err error) {
	result, stale := "ok", 0.0
	if err != nil {
		result, stale = "failed", 1
	}
	m.reloads.WithLabelValues(result).Inc()
	m.stale.Set(stale)
}

// observe counts and logs each request by its route. It keeps no question, name or token.
func (s *Server) observe(mux *http.ServeMux, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, written := time.Now(), &statusWriter{ResponseWriter: w, status: http.StatusOK}
		_, route := mux.Handler(r)
		route = cmp.Or(route, "other")
		next.ServeHTTP(written, r)
		took, level := time.Since(began), slog.LevelInfo
		s.metrics.requests.WithLabelValues(route, strconv.Itoa(written.status)).Inc()
		s.metrics.seconds.WithLabelValues(route).Observe(took.Seconds())
		switch {
		case written.status >= http.StatusInternalServerError:
			level = slog.LevelWarn
		case written.status < http.StatusBadRequest && !isAPI(r):
			level = slog.LevelDebug
		}
		s.Log.LogAttrs(r.Context(), level, "request", slog.String("route", route), slog.Int("status", written.status),
			slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("client", r.RemoteAddr))
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
