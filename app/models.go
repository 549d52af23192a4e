package app

import (
	"errors"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/bedrock"
	"github.com/werk/werk/model/openai"
	"github.com/werk/werk/model/vertex"
)

func init() {
	registerProvider("anthropic", func(e project.ModelEntry, config model.Config) (werk.Model, error) {
		return anthropic.Open(e.Model, config)
	})
	registerProvider("openai", func(e project.ModelEntry, config model.Config) (werk.Model, error) {
		return openai.Open(e.Model, config)
	})
	registerProvider("bedrock", func(e project.ModelEntry, config model.Config) (werk.Model, error) {
		return bedrock.Open(e.Model, e.Region, config)
	})
	registerProvider("vertex", func(e project.ModelEntry, config model.Config) (werk.Model, error) {
		return vertex.Open(e.Model, e.Project, e.Region, config)
	})
}

func registerProvider(name string, open func(project.ModelEntry, model.Config) (werk.Model, error)) {
	project.RegisterProvider(name, func(p *project.Project, e project.ModelEntry) (werk.Model, error) {
		config := model.Config{
			BaseURL: e.BaseURL, APIKey: e.APIKey, Headers: e.Headers, Env: p.Env,
			Context: e.Context, MaxOutput: e.MaxOutput, Price: e.Price, Vision: e.Vision,
			Effort: e.Effort, Cache: model.Cache(e.Cache), IdleTimeout: e.IdleTimeout, Params: map[string]any{},
		}
		for field, value := range e.Params {
			config.Params[field] = value
		}
		m, err := open(e, config)
		return m, errors.Unwrap(err) // the project names the model as its files do
	})
}
