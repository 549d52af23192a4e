package project

import (
	"errors"
	"maps"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/bedrock"
	"github.com/werk/werk/model/openai"
	"github.com/werk/werk/model/vertex"
)

// providers lists the values for the provider of a model.
func (p *Project) providers() map[string]Provider {
	all := map[string]Provider{
		"anthropic": provider(func(e ModelEntry, config model.Config) (werk.Model, error) {
			return anthropic.Open(e.Model, config)
		}),
		"openai": provider(func(e ModelEntry, config model.Config) (werk.Model, error) {
			return openai.Open(e.Model, config)
		}),
		"bedrock": provider(func(e ModelEntry, config model.Config) (werk.Model, error) {
			return bedrock.Open(e.Model, e.Region, config)
		}),
		"vertex": provider(func(e ModelEntry, config model.Config) (werk.Model, error) {
			return vertex.Open(e.Model, e.Project, e.Region, config)
		}),
	}
	maps.Copy(all, p.Providers)
	return all
}

func provider(open func(ModelEntry, model.Config) (werk.Model, error)) Provider {
	return func(p *Project, e ModelEntry) (werk.Model, error) {
		config := model.Config{
			BaseURL: e.BaseURL, APIKey: e.APIKey, Headers: e.Headers, Env: p.Env,
			Context: e.Context, MaxOutput: e.MaxOutput, Price: e.Price, Vision: e.Vision,
			API: model.API(e.API), Effort: e.Effort, Cache: model.Cache(e.Cache), IdleTimeout: e.IdleTimeout,
			Params: map[string]any{},
		}
		for field, value := range e.Params {
			config.Params[field] = value
		}
		m, err := open(e, config)
		return m, errors.Unwrap(err) // the project names the model as its files do
	}
}
