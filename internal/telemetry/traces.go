package telemetry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

// maxContentBytes bounds one attribute with a message, arguments or a result.
const maxContentBytes = 16 << 10

// TraceConfig says where spans go. The exporter also reads the OTEL_ variables.
type TraceConfig struct {
	URL     string // of the collector, or of its traces endpoint; empty leaves it to the variables
	Headers map[string]string
	Content bool    // include messages, arguments and results
	Sample  float64 // the share of runs to trace; zero means all
	// Provider returns who serves a model, such as "anthropic".
	Provider func(model string) string
	Log      *slog.Logger
}

// Traces returns a sink that exports spans in OpenTelemetry's GenAI conventions,
// and what flushes and stops it. IDs derive from the run's, so a run that waits
// for days or moves between nodes is still one trace.
func Traces(ctx context.Context, config TraceConfig) (Sink, func() error, error) {
	var options []otlptracehttp.Option
	if collector, err := url.Parse(config.URL); err == nil && config.URL != "" {
		collector.Path = cmp.Or(collector.Path, "/v1/traces")
		options = append(options, otlptracehttp.WithEndpointURL(collector.String()))
	}
	if len(config.Headers) > 0 {
		options = append(options, otlptracehttp.WithHeaders(config.Headers))
	}
	exporter, err := otlptracehttp.New(ctx, options...)
	if err != nil {
		return nil, nil, err
	}
	service, _ := resource.New(
		ctx,
		resource.WithAttributes(attribute.String("service.name", "werk")),
		resource.WithFromEnv(),
		resource.WithHost(),
	)
	provider := sdk.NewTracerProvider(
		sdk.WithBatcher(exporter),
		sdk.WithIDGenerator(derivedIDs{}),
		sdk.WithSampler(sdk.TraceIDRatioBased(cmp.Or(config.Sample, 1))),
		sdk.WithResource(service),
	)
	t := tracer{config, provider.Tracer("github.com/werk/werk")}
	return t.observe, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			config.Log.Warn("the last spans could not be sent", "error", err)
		}
		return nil
	}, nil
}

type tracer struct {
	TraceConfig
	tracer trace.Tracer
}

type span struct {
	id, parent         string
	operation, subject string
	kind               trace.SpanKind
	failure            string
	attributes         []attribute.KeyValue
}

func (s *span) set(key, value string) {
	s.attributes = append(s.attributes, attribute.String(key, value))
}

func (t tracer) observe(o *Observation) {
	s := span{parent: o.Run}
	content := func(key, value string) {
		if t.Content && value != "" {
			s.set(key, value)
		}
	}
	switch {
	case o.Type == werk.EventRunEnded:
		s = span{id: o.Run, parent: o.Parent, operation: "invoke_agent", subject: o.Agent}
		if o.ParentCall != "" {
			s.parent += "/" + o.ParentCall
		}
		if o.End.Status != werk.Completed {
			s.failure = string(o.End.Status)
		}
		content("gen_ai.input.messages", messages("user", o.Message, ""))
		content("gen_ai.output.messages", messages("assistant", o.Text, cmp.Or(s.failure, "stop")))
	case o.Type == werk.EventReply && o.Reply.Model != "":
		s.id, s.operation, s.subject, s.kind = fmt.Sprint(
			o.Run,
			"#",
			o.Seq,
		), "chat", o.Reply.Model, trace.SpanKindClient
		u := cmp.Or(o.Usage, &werk.Usage{})
		s.set("gen_ai.request.model", o.Reply.Model)
		s.set("gen_ai.provider.name", t.Provider(o.Reply.Model))
		s.attributes = append(
			s.attributes,
			attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(o.Reply.Stop)}),
			attribute.Int(
				"gen_ai.usage.input_tokens",
				u.TotalInput(),
			),
			attribute.Int("gen_ai.usage.output_tokens", u.OutputTokens),
			attribute.Int(
				"gen_ai.usage.cache_read.input_tokens",
				u.CacheReadTokens,
			),
			attribute.Int("gen_ai.usage.cache_creation.input_tokens", u.CacheWriteTokens),
			attribute.Float64("werk.cost_usd", u.CostUSD),
		)
		content("gen_ai.output.messages", messages("assistant", o.Reply.Text(), string(o.Reply.Stop)))
	case o.Type == werk.EventCallEnded:
		s.id, s.operation, s.subject = o.Run+"/"+o.Call, "execute_tool", o.toolName()
		s.set("gen_ai.tool.name", o.toolName())
		s.set("gen_ai.tool.call.id", o.Call)
		s.set("gen_ai.tool.type", "function")
		if o.Outcome.IsError() {
			s.failure = string(o.Outcome.Status)
		}
		content("gen_ai.tool.call.arguments", clip.To(string(o.Input), maxContentBytes))
		content("gen_ai.tool.call.result", clip.To(o.Outcome.Content(), maxContentBytes))
	default:
		return
	}
	t.export(o, &s)
}

func (t tracer) export(o *Observation, s *span) {
	s.set("gen_ai.operation.name", s.operation)
	s.set("gen_ai.agent.name", o.Agent)
	s.set("gen_ai.conversation.id", o.Thread)
	s.set("werk.run", o.Run)
	root := sha256.Sum256([]byte(o.Root))
	ids := derivedIDs{trace.TraceID(root[16:]), spanID(s.id)}
	ctx := context.WithValue(context.Background(), derivedIDs{}, ids)
	if s.parent != "" {
		ctx = trace.ContextWithSpanContext(
			ctx,
			trace.NewSpanContext(
				trace.SpanContextConfig{TraceID: ids.trace, SpanID: spanID(s.parent), TraceFlags: trace.FlagsSampled},
			),
		)
	}
	_, started := t.tracer.Start(
		ctx,
		s.operation+" "+s.subject,
		trace.WithTimestamp(o.Began),
		trace.WithSpanKind(s.kind),
		trace.WithAttributes(s.attributes...),
	)
	if s.failure != "" {
		started.SetAttributes(attribute.String("error.type", s.failure))
		started.SetStatus(codes.Error, s.failure)
	}
	started.End(trace.WithTimestamp(o.Time))
}

// messages encodes one message. The conventions require the finish reason of an output.
func messages(role, text, finish string) string {
	if text == "" {
		return ""
	}
	message := map[string]any{
		"role":  role,
		"parts": []any{map[string]string{"type": "text", "content": clip.To(text, maxContentBytes)}},
	}
	if finish != "" {
		message["finish_reason"] = finish
	}
	encoded, _ := json.Marshal([]any{message})
	return string(encoded)
}

func spanID(name string) trace.SpanID {
	sum := sha256.Sum256([]byte(name))
	return trace.SpanID(sum[:8])
}

// derivedIDs gives a span the IDs that its context holds under the zero derivedIDs.
type derivedIDs struct {
	trace trace.TraceID
	span  trace.SpanID
}

func (derivedIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	ids, _ := ctx.Value(derivedIDs{}).(derivedIDs)
	return ids.trace, ids.span
}

func (d derivedIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := d.NewIDs(ctx)
	return id
}
