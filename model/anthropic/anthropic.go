// Package anthropic is Claude on Anthropic's API, and any other server of the
// Messages API, such as llama-server, Ollama or vLLM.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/internal/messages"
	"github.com/werk/werk/model/internal/wire"
)

const api = "https://api.anthropic.com"

// New returns a model that is set up by ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL and
// ANTHROPIC_WORKSPACE_ID. If they are wrong or missing, each request says so.
func New(name string) werk.Model {
	m, err := Open(name, model.Config{})
	if err != nil {
		return unusable{name, err}
	}
	return m
}

// Open is New with settings. It sends no request; its errors wrap [werk.ErrConfig].
func Open(name string, config model.Config) (werk.Model, error) {
	m, err := open(name, config)
	if err != nil {
		return nil, wire.ConfigError(name, err)
	}
	return m, nil
}

func open(name string, config model.Config) (werk.Model, error) {
	endpoint, err := newEndpoint(config)
	if err != nil {
		return nil, err
	}
	return messages.New(name, config, messages.Platform{
		Endpoint: endpoint,
		Version:  endpoint.Header.Get("Anthropic-Version"),
		Fields:   map[string]any{"model": name, "stream": true},
	})
}

// Resembling returns the Claude model that a name may be a misspelling of. It is empty for a right name.
func Resembling(name string) string { return messages.Resembling(name) }

// Send posts a request of the caller's own making, such as one for a tool that
// Anthropic runs, and decodes the whole answer. It reaches the API as a model with
// that configuration does, makes one attempt, and fails with a [*werk.ModelError].
func Send(ctx context.Context, config model.Config, request, answer any) error {
	endpoint, err := newEndpoint(config)
	if err != nil {
		return &werk.ModelError{Err: err}
	}
	body, err := rawjson.Marshal(request)
	if err != nil {
		return &werk.ModelError{Err: err}
	}
	decode := func(whole string) (bool, error) {
		if err := json.Unmarshal([]byte(whole), answer); err != nil {
			return false, &werk.ModelError{Err: fmt.Errorf("the answer is not the expected JSON: %w", err)}
		}
		return true, nil
	}
	return endpoint.Post(ctx, wire.Body{}.With(body), &wire.LiveText{}, func(_ string, r io.Reader) error {
		return wire.ReadReply("application/json", r, nil, decode)
	})
}

func newEndpoint(config model.Config) (*wire.Endpoint, error) {
	environmentKey := strings.TrimSpace(config.Getenv("ANTHROPIC_API_KEY"))
	fromEnvironment := config.BaseURL == ""
	if fromEnvironment {
		config.BaseURL = cmp.Or(config.Getenv("ANTHROPIC_BASE_URL"), api)
		config.APIKey = cmp.Or(config.APIKey, environmentKey)
	}
	key := strings.TrimSpace(config.APIKey)
	// Servers publish their address with and without the version.
	base := strings.TrimSuffix(strings.TrimRight(config.BaseURL, "/ "), "/v1")
	if base == api && key == "" && config.Client == nil {
		return nil, errors.New("ANTHROPIC_API_KEY is not set")
	}
	endpoint, err := wire.NewEndpoint(base, "v1/messages", config)
	if err != nil {
		return nil, err
	}
	setDefault := func(name, value string) {
		if endpoint.Header.Get(name) == "" && value != "" {
			endpoint.Header.Set(name, value)
		}
	}
	setDefault("Anthropic-Version", messages.Version)
	if base != api {
		setDefault("X-Api-Key", key) // some gateways know only this one
	}
	// The workspace goes with the environment's key. Another key may be bound to another workspace.
	ownsWorkspace := key == environmentKey
	if environmentKey == "" {
		ownsWorkspace = fromEnvironment || base == api
	}
	if ownsWorkspace {
		setDefault("Anthropic-Workspace-Id", strings.TrimSpace(config.Getenv("ANTHROPIC_WORKSPACE_ID")))
	}
	return endpoint, nil
}

type unusable struct {
	name string
	err  error
}

// Info claims a price, so that the user hears of the real fault.
func (u unusable) Info() werk.ModelInfo { return werk.ModelInfo{Name: u.name, Price: &werk.Price{}} }

func (u unusable) Generate(context.Context, *werk.Prompt, func(string)) (*werk.Reply, error) {
	return nil, u.err
}
