// Package openai is OpenAI's models, and any other server of its Responses API
// or of chat completions, such as Ollama, vLLM or llama-server.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/internal/wire"
)

const ownAddress = "https://api.openai.com/v1"

// An api is what differs between chat completions and Responses.
type api interface {
	path() string
	// fields returns what each request has, beside the model's name.
	fields(effort string) map[string]any
	tool(function) any
	// message, assistant and result return elements of the conversation. A content is a string, or parts.
	message(role string, content any) any
	assistant([]werk.Block) []any
	result(callID, text string) any
	textPart(text string) any
	imagePart(url string) any
	outputFormat(schemaFormat) (field string, value any)
	// openList returns a request's last fields up to the bracket that opens the
	// conversation, and the optional features among them.
	openList(maxTokens int, without wire.Features) ([]byte, wire.Features)
	decoder(*wire.LiveText) decoder
}

// A decoder gathers one reply.
type decoder interface {
	read(contentType string, r io.Reader) error
	// used returns the usage as far as the server has reported it.
	used() werk.Usage
	isOllama() bool
	reply() *werk.Reply
}

type client struct {
	api      api
	endpoint *wire.Endpoint
	info     werk.ModelInfo
	hosted   bool   // by OpenAI or Azure
	fields   []byte // the start of each body
	params   map[string]any
	tools    wire.ToolCache
	refusals wire.Refusals
}

// Open returns the model of that name. A base URL without a path gets "/v1";
// with none at all, OPENAI_BASE_URL and OPENAI_API_KEY apply. Open sends no
// request, and its errors wrap [werk.ErrConfig].
func Open(name string, config model.Config) (werk.Model, error) {
	m, err := open(name, config)
	if err != nil {
		return nil, wire.ConfigError(name, err)
	}
	return m, nil
}

func open(name string, config model.Config) (*client, error) {
	if config.BaseURL == "" {
		config.BaseURL = cmp.Or(config.Getenv("OPENAI_BASE_URL"), ownAddress)
		config.APIKey = cmp.Or(config.APIKey, config.Getenv("OPENAI_API_KEY"))
	}
	if config.BaseURL == ownAddress && config.APIKey == "" && config.Client == nil {
		return nil, errors.New("OPENAI_API_KEY is not set; for another server, give its base URL")
	}
	if config.Cache != model.CacheAuto {
		return nil, errors.New("cache applies to Claude only; these servers cache by themselves")
	}
	m := &client{params: config.Params}
	if err := m.connect(config); err != nil {
		return nil, err
	}
	m.info = werk.ModelInfo{
		Name: name, Context: config.Context, MaxOutput: config.MaxOutput, Price: config.Price, Vision: config.Vision,
		Local: httpclient.IsPrivate(m.endpoint.URL), Fallback: config.Fallback,
	}
	fields := m.api.fields(config.Effort)
	fields["model"], fields["stream"] = name, true
	var err error
	m.fields, err = wire.OpenObject(fields, config.Params,
		"max_tokens", "max_completion_tokens", "max_output_tokens", "tools", "messages", "input", "include", "n")
	return m, err
}

// connect chooses the API and its endpoint.
func (m *client) connect(config model.Config) error {
	base, err := url.Parse(strings.TrimSpace(config.BaseURL))
	if err != nil {
		base = &url.URL{} // NewEndpoint says what is wrong with it
	}
	atOpenAI := strings.HasSuffix(base.Hostname(), ".openai.com")
	m.hosted = atOpenAI || strings.HasSuffix(base.Hostname(), ".azure.com")
	switch {
	case config.API == model.Responses, config.API == "" && atOpenAI:
		m.api = responses{}
	case config.API != model.Chat && config.API != "":
		return fmt.Errorf("api is %q; leave it out, or choose responses or chat", config.API)
	case m.hosted: // OpenAI refuses the older name of the limit, and some other servers ignore the newer
		m.api = chat{limitField: "max_completion_tokens"}
	default:
		m.api = chat{limitField: "max_tokens"}
	}
	path := m.api.path()
	if strings.Trim(base.Path, "/") == "" {
		path = "v1/" + path
	}
	m.endpoint, err = wire.NewEndpoint(config.BaseURL, path, config)
	return err
}

func (m *client) Info() werk.ModelInfo { return m.info }

func (m *client) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	body, features, err := m.encode(p)
	if err != nil {
		return nil, err
	}
	live := &wire.LiveText{OnText: onText}
	d := m.api.decoder(live)
	err = m.endpoint.Post(ctx, body, live, d.read)
	if err == nil && (d.isOllama() || m.endpoint.OnOllamasPort()) {
		err = m.endpoint.CheckOllamaWindow(ctx, m.info, body)
	}
	if err != nil {
		m.refusals.Note(err, features)
		return nil, wire.WithUsage(err, d.used())
	}

	reply := d.reply()
	reply.Stop = wire.TrueStop(reply.Stop, d.used(), p.MaxTokens)
	reply.Usage = cmp.Or(d.used(), estimateUsage(body, reply))
	restoreNames(reply.Blocks, p.Tools)
	if err := wire.CheckReply(reply); err != nil {
		return nil, err
	}
	return reply, nil
}

// readUsage reads the counts, which the two APIs give under different names.
func readUsage(usage gjson.Result, input, output string) werk.Usage {
	read := wire.Tokens(usage.Get(input + "_details.cached_tokens"))
	written := wire.Tokens(usage.Get(input + "_details.cache_write_tokens"))
	return werk.Usage{
		InputTokens:      max(wire.Tokens(usage.Get(input))-read-written, 0),
		CacheReadTokens:  read,
		CacheWriteTokens: written,
		OutputTokens:     wire.Tokens(usage.Get(output)),
	}
}

// estimateUsage is for a server that reports none, so that the limit on cost still binds.
func estimateUsage(request wire.Body, reply *werk.Reply) werk.Usage {
	const bytesPerToken = 4
	size := 0
	for _, block := range reply.Blocks {
		size += len(block.Text) + len(block.Input) + len(block.Raw)
	}
	return werk.Usage{InputTokens: int(request.Len() / bytesPerToken), OutputTokens: size/bytesPerToken + 1}
}
