package telemetry

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

// Metrics returns a sink and the Prometheus endpoint that shows what it counts.
// Counters are this node's; gauges are the whole journal's.
func (o *Observer) Metrics(store *journal.Store) (Sink, http.Handler) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		load{store},
	)
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: "werk_" + name + "_total", Help: help}, labels)
	}
	seconds := func(name, help, label string) *prometheus.HistogramVec {
		return with.NewHistogramVec(
			prometheus.HistogramOpts{
				Name:    "werk_" + name + "_seconds",
				Help:    help,
				Buckets: prometheus.ExponentialBuckets(0.005, 3, 11),
			},
			[]string{label},
		)
	}
	with.NewCounterFunc(
		prometheus.CounterOpts{
			Name: "werk_telemetry_dropped_events_total",
			Help: "Events that metrics and traces have missed.",
		},
		func() float64 { return float64(o.dropped.Load()) },
	)
	var (
		runs     = counter("runs", "Runs that have ended.", "agent", "status")
		calls    = counter("calls", "Calls that have ended.", "tool", "status")
		requests = counter("requests", "Requests put to people.", "kind")
		retries  = counter("model_retries", "Model requests that failed.", "agent")
		resets   = counter("resets", "Times that a cached prefix was given up.", "agent")
		tokens   = counter("tokens", "Tokens billed.", "agent", "kind")
		cost     = counter("cost_usd", "US dollars spent.", "agent")
		stepTime = seconds("step", "Time of a model request.", "model")
		callTime = seconds("call", "Time of a call.", "tool")
	)
	return func(o *Observation) {
		switch took := o.Time.Sub(o.Began).Seconds(); {
		case o.Type == werk.EventRunEnded:
			runs.WithLabelValues(o.Agent, string(o.End.Status)).Inc()
		case o.Type == werk.EventCallEnded:
			calls.WithLabelValues(o.toolName(), string(o.Outcome.Status)).Inc()
			if took > 0 {
				callTime.WithLabelValues(o.toolName()).Observe(took)
			}
		case o.Type == werk.EventRequestOpened:
			requests.WithLabelValues(string(o.Request.Kind)).Inc()
		case o.Type == werk.EventRetry:
			retries.WithLabelValues(o.Agent).Inc()
		case o.Type == werk.EventReset:
			resets.WithLabelValues(o.Agent).Inc()
		case o.Type == werk.EventReply && o.Reply.Model != "":
			stepTime.WithLabelValues(o.Reply.Model).Observe(took)
		}
		if u := o.Usage; u != nil {
			cost.WithLabelValues(o.Agent).Add(max(u.CostUSD, 0))
			counts := map[string]int{
				"input": u.InputTokens, "output": u.OutputTokens,
				"cache_read": u.CacheReadTokens, "cache_write": u.CacheWriteTokens,
			}
			for kind, count := range counts {
				tokens.WithLabelValues(o.Agent, kind).Add(float64(max(count, 0)))
			}
		}
	}, promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// load reads the gauges from the journal at each scrape.
type load struct{ store *journal.Store }

func (l load) Describe(chan<- *prometheus.Desc) {}

func (l load) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	now, err := l.store.Load(ctx)
	gauge := func(name, help string, value int) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("werk_"+name, help, nil, nil),
			prometheus.GaugeValue, float64(value))
	}
	const up = "Whether the journal could be read."
	if err != nil {
		gauge("journal_up", up, 0)
		return
	}
	gauge("journal_up", up, 1)
	gauge("runs_advancing", "Runs that a process is advancing.", now.Advancing)
	gauge("runs_queued", "Runs that could go on and wait for their turn.", now.Queued)
	gauge("requests_open", "Requests that wait for a person.", now.OpenRequests)
}
