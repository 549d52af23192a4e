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
	"github.com/werk/werk/model/anthropic"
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

	API      string `json:"api" enum:"responses,chat" jsonschema:"For openai; by default responses at OpenAI, else chat"`
	Fallback string `json:"fallback" jsonschema:"The model that takes over when this one is unavailable or declines"`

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
		known := p.ModelNames()
		if claude := anthropic.Resembling(name); claude != "" && nearest.Closest(name, known) == "" {
			return entry, mark(werk.ErrConfig, "unknown model %q; did you mean %q?", name, claude)
		}
		hint := cmp.Or(
			nearest.Hint(name, known),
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
	return p.namedModel(cmp.Or(werk.ChosenModel(ctx), name))
}

func (p *Project) namedModel(name string) (werk.Model, error) {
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
	if entry.Fallback != "" && !slices.Contains(p.WithFallbacks(entry.Fallback), name) {
		model = withFallback{model, p.lazyNamedModel(entry.Fallback)}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.models[name] = model
	return model, nil
}

// withFallback gives the model of any provider a fallback.
type withFallback struct {
	werk.Model
	fallback werk.Model
}

func (m withFallback) Info() werk.ModelInfo {
	info := m.Model.Info()
	info.Fallback = m.fallback
	return info
}

// WithFallbacks returns a model's name, and those of the models that may take over from it in turn.
func (p *Project) WithFallbacks(name string) []string {
	var names []string
	for ; name != "" && !slices.Contains(names, name); name = p.Settings.Models[name].Fallback {
		names = append(names, name)
	}
	return names
}

// LazyModel is Model for an agent, whose tools can be listed and called without
// one: a model that cannot be made says why when it is asked for a reply.
func (p *Project) LazyModel(ctx context.Context, name string) werk.Model {
	return p.lazyNamedModel(cmp.Or(werk.ChosenModel(ctx), name))
}

func (p *Project) lazyNamedModel(name string) werk.Model {
	model, err := p.namedModel(name)
	if err != nil {
		return unusableModel{name, err}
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

// FallbackProblem returns why a model that may take over from an agent's own cannot be used, or nil.
func FallbackProblem(agent *werk.Agent) error {
	for model := agent.Model.Info().Fallback; model != nil; model = model.Info().Fallback {
		if unusable, ok := model.(unusableModel); ok {
			return fmt.Errorf("its fallback: %w", unusable.err)
		}
	}
	return nil
}

func (l *loader) checkFallback(name, fallback string) error {
	node := l.Node.At("models", name, "fallback")
	if _, err := l.ModelEntry(fallback); err != nil {
		return node.Locate(err)
	}
	if slices.Contains(l.WithFallbacks(fallback), name) {
		return node.Errorf("the fallback %s leads back to %s", fallback, name)
	}
	return nil
}

func (l *loader) checkModels() {
	providers := l.providers()
	for name, entry := range l.Settings.Models {
		if entry.Fallback != "" {
			l.report(l.checkFallback(name, entry.Fallback))
		}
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
