// Package anthropic is Claude on Anthropic's API, and any other server of the
// Messages API, such as llama-server, Ollama or vLLM.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/internal/messages"
	"github.com/werk/werk/model/internal/wire"
)

const api = "https://api.anthropic.com"

// New returns a model that is set up by ANTHROPIC_API_KEY and
// ANTHROPIC_BASE_URL. If they are wrong or missing, each request says so.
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
	if config.BaseURL == "" {
		config.BaseURL = cmp.Or(config.Getenv("ANTHROPIC_BASE_URL"), api)
		config.APIKey = cmp.Or(config.APIKey, config.Getenv("ANTHROPIC_API_KEY"))
	}
	// Servers publish their address with and without the version.
	base := strings.TrimSuffix(strings.TrimRight(config.BaseURL, "/ "), "/v1")
	if base == api && config.APIKey == "" && config.Client == nil {
		return nil, errors.New("ANTHROPIC_API_KEY is not set")
	}
	endpoint, err := wire.NewEndpoint(base, "v1/messages", config)
	if err != nil {
		return nil, err
	}
	if endpoint.Header.Get("Anthropic-Version") == "" {
		endpoint.Header.Set("Anthropic-Version", messages.Version)
	}
	if base != api && config.APIKey != "" {
		endpoint.Header.Set("X-Api-Key", strings.TrimSpace(config.APIKey)) // some gateways know only this one
	}
	return messages.New(name, config, messages.Platform{Endpoint: endpoint, Fields: map[string]any{"model": name, "stream": true}})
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
