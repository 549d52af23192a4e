package app

import (
	"cmp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
)

func init() {
	project.RegisterProvider("anthropic", func(p *project.Project, entry project.ModelEntry) (werk.Model, error) {
		if entry.BaseURL == "" {
			entry.BaseURL, entry.APIKey = p.Env("ANTHROPIC_BASE_URL"), cmp.Or(entry.APIKey, p.Env("ANTHROPIC_API_KEY"))
		}
		return anthropic.Open(entry.Model, model.Config{BaseURL: entry.BaseURL, APIKey: entry.APIKey, Context: entry.Context, Price: entry.Price})
	})
}
