package telemetry

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"sync"

	"github.com/werk/werk/journal"
)

// Serve turns the observer's events into metrics, log lines and, where an endpoint
// is set, traces. It goes on until stop is called, which flushes the traces.
func (o *Observer) Serve(
	ctx context.Context, store *journal.Store, config TraceConfig,
) (metrics http.Handler, stop func() error) {
	count, metrics := o.Metrics(store)
	sinks := []Sink{count, Log(config.Log)}
	flush := func() error { return nil }
	if config.hasEndpoint() {
		export, shutDown, err := Traces(ctx, config)
		if err == nil {
			sinks, flush = append(sinks, export), shutDown
		} else {
			config.Log.Error("traces are off", "error", err)
		}
	}
	follow, stopped := o.Start(store, sinks...), make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() { follow(stopped) })
	return metrics, func() error {
		close(stopped)
		following.Wait()
		return flush()
	}
}

func (c TraceConfig) hasEndpoint() bool {
	return cmp.Or(
		c.URL, os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"),
	) != ""
}

// ProviderName returns OpenTelemetry's name for a provider of werk.yaml.
func ProviderName(provider string) string {
	return cmp.Or(map[string]string{"bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai"}[provider], provider)
}
