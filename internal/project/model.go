package project

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// ModelEntry is one model of werk.yaml. A provider reads the fields that apply to it.
type ModelEntry struct {
	Provider  string      `json:"provider" werk:"required" jsonschema:"anthropic, openai, bedrock or vertex"`
	Model     string      `json:"model" jsonschema:"The provider's name for the model; by default that of this entry"`
	BaseURL   string      `json:"base_url" werk:"connection"`
	APIKey    string      `json:"api_key" werk:"secret"`
	Region    string      `json:"region" werk:"connection" jsonschema:"For bedrock and vertex"`
	Project   string      `json:"project" werk:"connection" jsonschema:"The Google Cloud project, for vertex"`
	Context   int         `json:"context" jsonschema:"The window in tokens"`
	MaxOutput int         `json:"max_output" jsonschema:"The longest reply in tokens"`
	Vision    bool        `json:"vision" jsonschema:"Whether the model accepts images"`
	Price     *werk.Price `json:"price" jsonschema:"US dollars for a million tokens"`

	Headers     map[string]string          `json:"headers" werk:"connection"`
	Effort      string                     `json:"effort" jsonschema:"How hard the model thinks"`
	Cache       string                     `json:"cache" enum:"5m,1h,off" jsonschema:"How long the provider keeps the prompt"`
	Params      map[string]json.RawMessage `json:"params" jsonschema:"Further fields of each request"`
	IdleTimeout time.Duration              `json:"idle_timeout" jsonschema:"How long a reply may stay silent"`
}

// A Provider makes a model from its entry, in which Model is set, and Price if
// the project has one. It connects to nothing. Its error, such as for a missing
// key, keeps only runs on that model from working.
type Provider func(p *Project, entry ModelEntry) (werk.Model, error)

// ModelNames returns the models of werk.yaml, sorted.
func (p *Project) ModelNames() []string { return slices.Sorted(maps.Keys(p.Settings.Models)) }

// ModelEntry returns the entry for a name. One that starts with claude- needs none in werk.yaml.
func (p *Project) ModelEntry(name string) (ModelEntry, error) {
	entry, ok := p.Settings.Models[name]
	if !ok && !strings.HasPrefix(name, "claude-") {
		hint := cmp.Or(
			nearest.Hint(name, p.ModelNames()),
			"; add it under models in "+SettingsFile+", or use a name that starts with claude-",
		)
		return entry, mark(werk.ErrConfig, "unknown model %q%s", name, hint)
	}
	entry.Provider, entry.Model = cmp.Or(entry.Provider, "anthropic"), cmp.Or(entry.Model, name)
	for _, key := range []string{name, entry.Model} {
		if price, ok := p.Settings.Prices[key]; ok && entry.Price == nil {
			entry.Price = &price
		}
	}
	return entry, nil
}

// ProviderOf returns the provider of a model, given the provider's own name for it.
func (p *Project) ProviderOf(model string) string {
	for name, entry := range p.Settings.Models {
		if cmp.Or(entry.Model, name) == model {
			return entry.Provider
		}
	}
	return "anthropic"
}

// Model returns the model of a name, or the one that werk.WithModel chose. Its error
// is a werk.ErrConfig.
func (p *Project) Model(ctx context.Context, name string) (werk.Model, error) {
	name = cmp.Or(werk.ChosenModel(ctx), name)
	p.mu.Lock()
	model := p.models[name]
	p.mu.Unlock()
	if model != nil {
		return model, nil
	}
	entry, err := p.ModelEntry(name)
	if err != nil {
		return nil, err
	}
	if err := unsetIn[ModelEntry](p, "models", name); err != nil {
		return nil, err
	}
	provider := p.providers()[entry.Provider]
	if provider == nil {
		return nil, mark(werk.ErrConfig, "model %s: unknown provider %q", name, entry.Provider)
	}
	model, err = provider(p, entry)
	if err != nil {
		return nil, mark(werk.ErrConfig, "model %s: %w", name, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.models[name] = model
	return model, nil
}

// LazyModel is Model for an agent, whose tools can be listed and called without
// one: a model that cannot be made says why when it is asked for a reply.
func (p *Project) LazyModel(ctx context.Context, name string) werk.Model {
	model, err := p.Model(ctx, name)
	if err != nil {
		return unusableModel{cmp.Or(werk.ChosenModel(ctx), name), err}
	}
	return model
}

type unusableModel struct {
	name string
	err  error
}

func (m unusableModel) Info() werk.ModelInfo { return werk.ModelInfo{Name: m.name, Local: true} }

func (m unusableModel) Generate(context.Context, *werk.Prompt, func(string)) (*werk.Reply, error) {
	return nil, m.err
}

// ModelProblem returns why a resolved agent's model cannot be used, or nil.
func ModelProblem(agent *werk.Agent) error {
	model, _ := agent.Model.(unusableModel)
	return model.err
}

func (l *loader) checkModels() {
	providers := l.providers()
	for name, entry := range l.Settings.Models {
		if entry.Provider != "" && providers[entry.Provider] == nil {
			l.report(l.Node.At("models", name, "provider").Errorf("unknown provider %q%s",
				entry.Provider, nearest.Hint(entry.Provider, slices.Collect(maps.Keys(providers)))))
		}
	}
}

// markedError is one of werk's kinds of error, without that kind's words.
type markedError struct {
	error
	kind error
}

func (e markedError) Is(target error) bool { return target == e.kind }
func (e markedError) Unwrap() error        { return e.error }

func mark(kind error, format string, args ...any) error {
	return markedError{fmt.Errorf(format, args...), kind}
}
