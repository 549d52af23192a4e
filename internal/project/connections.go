package project

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/personal"
)

// ConnectionsKey returns the key to the personal accounts: the variable's, or else one that is made under .werk.
func (p *Project) ConnectionsKey() (string, error) {
	if key := p.Env(personal.KeyVariable); key != "" {
		return key, nil
	}
	return personal.KeyFile(p.StateDir("connections.key"))
}

// KeyIsOnlyHere reports whether nodes may share personal accounts whose key is in this one's folder.
func (p *Project) KeyIsOnlyHere() bool {
	return p.Database != "" && p.Env(personal.KeyVariable) == "" && len(p.personalSystems()) > 0
}

// personalSystems returns the integrations and servers with personal accounts whose settings are complete.
func (p *Project) personalSystems() map[switchName]*personal.System {
	systems := map[switchName]*personal.System{}
	for name, c := range p.Integrations.byName {
		if c.Personal() != nil && c.unset == nil {
			systems[switchName{"integrations", name}] = c.Personal()
		}
	}
	for name, client := range p.MCP.clients {
		if client.Personal() != nil {
			systems[switchName{"mcp", name}] = client.Personal()
		}
	}
	return systems
}

// checkPersonalNames refuses two systems with the same name, since a user connects an account by that name alone.
func (l *loader) checkPersonalNames() {
	systems := l.personalSystems()
	for name := range systems {
		if name.family == "mcp" && systems[switchName{"integrations", name.option}] != nil {
			node := l.Node.At("mcp", name.option)
			l.report(node.Errorf("an integration with personal accounts is also called %s; rename one", name.option))
		}
	}
}

// mayConnect reports whether a user's calls may need a system: by its own tools, or by another's lookups.
func (p *Project) mayConnect(name switchName, user werk.User) bool {
	if p.Forbidden(name.family, name.option) {
		return false
	}
	own, _ := p.families[name.family].option(name.option)
	looksUp := func(other Option) bool { return slices.Contains(other.uses, name) && other.Access.Allows(user) }
	return own.Access.Allows(user) || slices.ContainsFunc(p.families["integrations"].Options, looksUp)
}

// PersonalSystem returns a system to which the user may connect an account, or a werk.ErrNotFound.
func (p *Project) PersonalSystem(name string, user werk.User) (*personal.System, error) {
	allowed := map[string]*personal.System{}
	for key, system := range p.personalSystems() {
		if p.mayConnect(key, user) {
			allowed[key.option] = system
		}
	}
	if allowed[name] == nil {
		hint := nearest.Hint(name, slices.Collect(maps.Keys(allowed)))
		return nil, fmt.Errorf("connection with personal accounts %q: %w%s", name, werk.ErrNotFound, hint)
	}
	return allowed[name], nil
}

// Connections returns, by name, the systems to which a user may connect an account or has done so.
func (p *Project) Connections(ctx context.Context, user werk.User) ([]personal.Connection, error) {
	byName := map[string]personal.Connection{}
	for key, system := range p.personalSystems() {
		connection, err := system.Connection(ctx, user.ID)
		if err != nil {
			return nil, err
		}
		if connection.Status != personal.None || p.mayConnect(key, user) {
			byName[key.option] = connection
		}
	}
	connections := []personal.Connection{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		connections = append(connections, byName[name])
	}
	return connections, nil
}

// Unconnected names the systems at which tools, or their lookups, need an account that the user lacks.
func (p *Project) Unconnected(ctx context.Context, tools []werk.Tool, user werk.User) ([]string, error) {
	needed := map[string]bool{}
	for _, tool := range tools {
		notePersonalSources(tool, needed)
	}
	var names []string
	for key, system := range p.personalSystems() {
		if !needed[key.option] {
			continue
		}
		account, err := system.Account(ctx, user.ID)
		if err != nil {
			return nil, err
		}
		if account == nil {
			names = append(names, key.option)
		}
	}
	slices.Sort(names)
	return names, nil
}

func notePersonalSources(tool werk.Tool, sources map[string]bool) {
	if tool.Account != nil {
		sources[tool.Source] = true
	}
	for _, lookup := range tool.Lookups {
		notePersonalSources(lookup.Tool, sources)
	}
}
