package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/tools/web"
)

// WebSettings is the key web of werk.yaml.
type WebSettings struct {
	AllowHosts []string `json:"allow_hosts" werk:"connection" jsonschema:"Hosts, private ones too, that may be fetched unasked"`
	Search     struct {
		Provider string `json:"provider" enum:"claude,searxng,brave,tavily,none" jsonschema:"By default claude, if ANTHROPIC_API_KEY is set"`
		BaseURL  string `json:"base_url" werk:"connection"`
		APIKey   string `json:"api_key" werk:"secret"`
		Model    string `json:"model" jsonschema:"For claude; claude-haiku-5-5 by default"`
	} `json:"search"`
}

func loadWeb(p *Project) (*LoadedFamily, error) {
	config, node := p.Settings.Web, p.Node.At("web")
	var errs []error
	for i, host := range config.AllowHosts {
		_, err := web.Tools(web.Config{AllowHosts: []string{host}})
		errs = append(errs, node.At("allow_hosts", i).Locate(err))
	}
	backend, missing, err := searchBackend(p)
	return &LoadedFamily{
		Unset: unsetIn[WebSettings](p, "web"),
		Tools: func(context.Context, Grant) ([]werk.Tool, error) {
			return web.Tools(web.Config{AllowHosts: config.AllowHosts, Search: backend})
		},
		Unavailable: func(context.Context) string { return missing },
	}, errors.Join(append(errs, node.At("search").Locate(err))...)
}

// searchBackend returns the backend of web_search, or why there is none.
func searchBackend(p *Project) (_ web.Backend, missing string, _ error) {
	search := p.Settings.Web.Search
	switch {
	case search.Provider == "none":
		return nil, "web_search is switched off by web.search in werk.yaml.", nil
	case search.Provider == "" && (search.BaseURL != "" || search.APIKey != ""):
		return nil, "", errors.New("name the provider: claude, searxng, brave or tavily")
	case search.Provider == "searxng" && search.BaseURL == "":
		return nil, "", errors.New("searxng needs a base_url")
	case search.Provider == "searxng":
		return web.SearXNG{BaseURL: search.BaseURL}, "", nil
	case (search.Provider == "brave" || search.Provider == "tavily") && search.APIKey == "":
		return nil, "", errors.New(search.Provider + " needs an api_key")
	case search.Provider == "brave":
		return web.Brave{APIKey: search.APIKey, BaseURL: search.BaseURL}, "", nil
	case search.Provider == "tavily":
		return web.Tavily{APIKey: search.APIKey, BaseURL: search.BaseURL}, "", nil
	}

	claude := web.Claude{
		APIKey:  search.APIKey,
		BaseURL: search.BaseURL,
		Model:   cmp.Or(search.Model, "claude-haiku-5-5"),
		Env:     p.Env,
	}
	if claude.BaseURL == "" { // the key goes only to the address that it was set with
		claude.BaseURL, claude.APIKey = p.Env("ANTHROPIC_BASE_URL"), cmp.Or(claude.APIKey, p.Env("ANTHROPIC_API_KEY"))
	}
	if claude.APIKey == "" {
		return nil, "web_search is missing: " +
			"set ANTHROPIC_API_KEY, or name SearXNG, Brave or Tavily under web.search in werk.yaml.", nil
	}
	entry, err := p.ModelEntry(claude.Model)
	if err != nil {
		return nil, "", err
	}
	priced, err := anthropic.Open(entry.Model, model.Config{APIKey: claude.APIKey, Price: entry.Price})
	if err != nil {
		return nil, "web_search is missing: " + err.Error() + ".", nil
	}
	claude.Model, claude.Price = entry.Model, priced.Info().Price
	if claude.Price == nil {
		return nil, "", fmt.Errorf(
			"%s has no price, so the limit on cost could not hold; add it under prices",
			claude.Model,
		)
	}
	return claude, "", nil
}
