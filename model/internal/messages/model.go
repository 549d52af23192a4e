// Package messages speaks the Messages API, wherever it is served.
package messages

import (
	"context"
	"io"

	"github.com/werk/werk"
	"github.com/werk/werk/model/internal/wire"
)

// Version is the version of the API that is spoken here.
const Version = "2026-10-21"

// A Platform is where and how the API is served.
type Platform struct {
	Endpoint *wire.Endpoint
	// Version is the version of the API that Endpoint or Fields ask for.
	Version string
	// Fields are what this platform wants in each body, such as the model's name.
	Fields map[string]any
	// Claude says that the platform serves no other models, whatever their IDs look like.
	Claude bool
	// Regional says that a cloud keeps the requests in a region, which costs more than the list price.
	Regional bool
	// Bedrock takes betas in the body, wants one for deferred tools, and refuses input examples.
	Bedrock bool
	// ReadEvents, if set, reads a stream that is not made of server-sent events.
	ReadEvents func(io.Reader, wire.Handler) error
}

// Model is a model behind the Messages API.
type Model struct {
	platform Platform
	info     werk.ModelInfo
	release  release
	claude   bool

	fields          []byte // the start of each body
	outputConfig    map[string]any
	betas           []string // of each request
	asksForNotes    bool
	paramsShowNotes bool // the user's own setting makes the text of thinking blocks notes

	// The markers for tools and system prompt, and for the conversation; nil for none.
	prefixMarker, tailMarker *marker
	tailEnd                  []byte // ends a message whose last block is marked

	tools    wire.ToolCache
	refusals wire.Refusals
}

// Info implements [werk.Model].
func (m *Model) Info() werk.ModelInfo {
	info := m.info
	info.ToolReferences = info.ToolReferences && !m.refusals.Refused().Has(wire.Deferred)
	return info
}

// Generate implements [werk.Model].
func (m *Model) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	options := m.options(p)
	body, err := m.encode(p, options)
	if err != nil {
		return nil, err
	}
	endpoint := m.platform.Endpoint
	if len(options.betas) > 0 {
		endpoint = endpoint.WithHeader("Anthropic-Beta", options.betas...)
	}
	d := &decoder{live: wire.LiveText{OnText: onText}, notes: m.paramsShowNotes || options.used.Has(wire.Notes)}
	err = endpoint.Post(ctx, body, &d.live, func(contentType string, r io.Reader) error {
		if m.platform.ReadEvents != nil {
			return m.platform.ReadEvents(r, d.event)
		}
		return wire.ReadReply(contentType, r, d.event, d.whole)
	})
	if err == nil && endpoint.OnOllamasPort() {
		err = endpoint.CheckOllamaWindow(ctx, m.info, body)
	}
	usage := m.priced(d.usage, d.longWrites)
	if err != nil {
		m.refusals.Note(err, options.used)
		return nil, wire.WithUsage(err, usage)
	}
	reply, err := d.reply(usage)
	if err != nil {
		return nil, err
	}
	if !m.claude {
		reply.Stop = wire.TrueStop(reply.Stop, usage, p.MaxTokens)
	}
	return reply, nil
}

// priced adds the surcharge on the tokens that were cached for an hour, which
// the loop cannot tell from other writes.
func (m *Model) priced(usage werk.Usage, longWrites int) werk.Usage {
	if m.info.Price == nil || longWrites == 0 || usage.CacheWriteTokens == 0 {
		return usage
	}
	price := *m.info.Price
	long := float64(min(longWrites, usage.CacheWriteTokens)) / float64(usage.CacheWriteTokens)
	price.CacheWrite = (1-long)*price.CacheWrite + long*price.Input*longWriteFactor
	usage.CostUSD = price.Cost(usage)
	return usage
}
