package app

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/telemetry"
)

// traceSettings is the key traces of werk.yaml.
type traceSettings struct {
	URL     string            `json:"url" werk:"connection" jsonschema:"An OTLP/HTTP endpoint, such as http://localhost:4318/v1/traces"`
	Headers map[string]string `json:"headers" werk:"connection"`
	Content bool              `json:"content" jsonschema:"Whether spans hold messages, arguments and results"`
	Sample  float64           `json:"sample" jsonschema:"The share of runs to trace, above 0 and up to 1; 1 by default"`
}

var traceSection = project.NewSection[traceSettings]("traces")

func init() {
	project.RegisterCheck(func(p *project.Project) error {
		settings, node := traceSection.Of(p), traceSection.Node(p)
		if collector, err := url.Parse(settings.URL); settings.URL != "" && (err != nil || collector.Host == "") {
			return node.At("url").Errorf("url must be like http://localhost:4318/v1/traces")
		}
		if node.At("sample").Exists() && (settings.Sample <= 0 || settings.Sample > 1) {
			return node.At("sample").Errorf("sample must be above 0 and at most 1")
		}
		return nil
	})
	runnerSetup = append(runnerSetup, func(_ context.Context, a *App, config *werk.Config) error {
		onEvent(config, a.serving.observer.OnEvent)
		return nil
	})
	siteSetup = append(siteSetup, observe)
}

func observe(s *site) {
	observer := &s.app.serving.observer
	count, metrics := observer.Metrics(s.Store)
	s.Metrics(metrics)
	sinks, flush := []telemetry.Sink{count, telemetry.Log(s.Log)}, func() error { return nil }

	settings := traceSection.Of(s.app.Project())
	if cmp.Or(settings.URL, os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) != "" {
		export, shutDown, err := telemetry.Traces(s.ctx, telemetry.TraceConfig{
			URL: settings.URL, Headers: settings.Headers, Content: settings.Content, Sample: settings.Sample, Provider: s.app.providerOf, Log: s.Log,
		})
		if err == nil {
			sinks, flush = append(sinks, export), shutDown
		} else {
			s.Log.Error("traces are off", "error", err)
		}
	}

	follow, stop := observer.Start(s.Store, sinks...), make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() { follow(stop) })
	s.app.onClose(func() error {
		err := s.stop() // the runs that drain are observed too
		close(stop)
		following.Wait()
		return cmp.Or(err, flush())
	})
}

// providerOf returns OpenTelemetry's name for who serves a model.
func (a *App) providerOf(model string) string {
	provider, p := "anthropic", a.Project()
	for _, name := range p.ModelNames() {
		if entry, err := p.ModelEntry(name); err == nil && entry.Model == model {
			provider = entry.Provider
		}
	}
	return cmp.Or(map[string]string{"bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai"}[provider], provider)
}
