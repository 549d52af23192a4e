package project

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/tools/integrations"
)

// grantOf returns the OAuth client in an integration's settings, or nil.
func grantOf(config any) *integrations.OAuth2 {
	if settings, ok := config.(interface{ Grant() *integrations.OAuth2 }); ok {
		return settings.Grant()
	}
	return nil
}

// LogIn has a person authorize an integration or MCP server, on the page that it
// gives to show. It reports whether a login was needed.
func (p *Project) LogIn(ctx context.Context, name string, show func(address string)) (needed bool, err error) {
	if _, err := p.PersonalSystem(name, Operator); err == nil {
		return false, mark(werk.ErrInvalid, "%s has personal accounts; use werk connections add %[1]s", name)
	}
	if _, isServer := p.Settings.MCP[name]; isServer {
		client, err := p.MCP.Client(name)
		if err != nil {
			return false, err
		}
		return client.LogIn(ctx, show)
	}
	c := p.Integrations.byName[name]
	if c == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(p.Settings.MCP)), maps.Keys(p.Integrations.byName))
		hint := nearest.Hint(name, names)
		return false, fmt.Errorf("integration or MCP server %q: %w%s", name, werk.ErrNotFound, hint)
	}
	grant := grantOf(c.config)
	if c.unset != nil || !grant.NeedsPerson() {
		return false, c.unset
	}
	return true, grant.LogIn(ctx, show)
}
