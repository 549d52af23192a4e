package messages

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/internal/wire"
)

// New returns the model with a provider's ID. It refuses the settings that the API would.
func New(id string, config model.Config, platform Platform) (*Model, error) {
	m := &Model{platform: platform, release: releaseOf(id)}
	m.claude = platform.Claude || m.release.name != ""
	m.info = m.describe(id, config)
	params, err := rawjson.Marshal(config.Params)
	if err != nil {
		return nil, fmt.Errorf("params: %w", err)
	}
	if err := m.checkSettings(config, gjson.ParseBytes(params)); err != nil {
		return nil, err
	}
	if err := m.setCache(config.Cache); err != nil {
		return nil, err
	}
	if err := m.setFields(config, gjson.ParseBytes(params)); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) describe(id string, config model.Config) werk.ModelInfo {
	var info werk.ModelInfo
	if m.claude {
		info = m.release.listed()
	}
	info.Name, info.Fallback, info.Resembles = id, config.Fallback, Resembling(id)
	info.Context = cmp.Or(config.Context, info.Context)
	info.MaxOutput = cmp.Or(config.MaxOutput, info.MaxOutput)
	info.Vision = info.Vision || config.Vision
	// A proxy on this machine does not make Claude free.
	info.Local = !m.claude && httpclient.IsPrivate(m.platform.Endpoint.URL)
	if config.Price != nil {
		info.Price = new(*config.Price)
	} else if info.Price != nil && m.platform.Regional {
		info.Price.Input *= regionalFactor
		info.Price.Output *= regionalFactor
		info.Price.CacheRead *= regionalFactor
	}
	if price := info.Price; price != nil && m.claude {
		price.CacheRead = cmp.Or(price.CacheRead, price.Input/10)
		price.CacheWrite = cmp.Or(price.CacheWrite, price.Input*shortWriteFactor)
	}
	return info
}

func (m *Model) checkSettings(config model.Config, params gjson.Result) error {
	if config.API != "" {
		return errors.New("api applies to the provider openai only")
	}
	if !m.claude {
		return nil
	}
	for _, name := range []string{"temperature", "top_p", "top_k"} {
		if params.Get(name).Exists() && m.platform.Version == Version {
			return fmt.Errorf("params has %s, which Claude's API refuses at any value; take it out", name)
		}
	}
	thinking := params.Get("thinking.type").Str
	switch {
	case config.Effort != "" && !m.release.takesEffort():
		return fmt.Errorf("%s takes no effort; leave it out", m.release.name)
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, config.Effort):
		return fmt.Errorf("effort is %q; choose low, medium, high, xhigh or max", config.Effort)
	case thinking == "enabled" && m.release.isCurrent():
		return fmt.Errorf("%s takes no thinking budget; set effort in place of params.thinking", m.release.name)
	case thinking == "adaptive" && m.release.before(46):
		return fmt.Errorf("%s has no adaptive thinking; give params.thinking a budget", m.release.name)
	case thinking == "disabled" && m.release.writesNotesAsThinking():
		return fmt.Errorf("%s always thinks; set effort to low in place of params.thinking", m.release.name)
	}
	return nil
}

func (m *Model) setCache(cache model.Cache) error {
	short, long := &marker{Type: "ephemeral"}, &marker{Type: "ephemeral", TTL: "1h"}
	switch cache {
	case model.CacheAuto:
		m.prefixMarker, m.tailMarker = long, short
	case model.CacheShort:
		m.prefixMarker, m.tailMarker = short, short
	case model.CacheLong:
		m.prefixMarker, m.tailMarker = long, long
	case model.CacheOff:
		if price := m.info.Price; price != nil {
			price.CacheRead, price.CacheWrite = 0, 0 // so that the loop expects no hits
		}
	default:
		return fmt.Errorf("cache is %q; leave it out, or choose 5m, 1h or off", cache)
	}
	encoded, _ := rawjson.Marshal(m.tailMarker)
	m.tailEnd = fmt.Appendf(nil, `,"cache_control":%s%s`, encoded, messageEnd)
	return nil
}

// setFields encodes what all requests share. It keeps apart the two params that a request may add to.
func (m *Model) setFields(config model.Config, params gjson.Result) (err error) {
	m.outputConfig = map[string]any{}
	for name, value := range params.Get("output_config").Map() {
		m.outputConfig[name] = json.RawMessage(value.Raw)
	}
	if config.Effort != "" {
		m.outputConfig["effort"] = config.Effort
	}
	for _, beta := range params.Get("anthropic_beta").Array() {
		m.betas = append(m.betas, beta.Str)
	}

	thinking := params.Get("thinking")
	m.asksForNotes = m.release.writesNotesAsThinking() && !thinking.Exists()
	m.paramsShowNotes = thinking.Get("display").Str == "updates" || thinking.Get("type").Str == "between_tools"
	if thinking.Get("display").Str == "updates" && !slices.Contains(m.betas, notesBeta) {
		m.betas = append(m.betas, notesBeta)
	}

	others := maps.Clone(config.Params)
	delete(others, "output_config")
	delete(others, "anthropic_beta")
	reserved := []string{"model", "stream", "max_tokens", "system", "tools", "messages", "cache_control"}
	m.fields, err = wire.OpenObject(m.platform.Fields, others, reserved...)
	return err
}
