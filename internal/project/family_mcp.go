package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/mcp"
)

// MCPEntry is one server under the key mcp of werk.yaml.
type MCPEntry struct {
	mcp.Config
	Description string  `json:"description"`
	Access      *Access `json:"access"`

	Overrides map[string]MCPOverride `json:"overrides" jsonschema:"What the model is told in place of the server's words, by the server's names"`
}

// MCPServers holds a client for each server in werk.yaml.
type MCPServers struct {
	project *Project
	clients map[string]*mcp.Client
}

func loadMCP(p *Project) (*LoadedFamily, error) {
	set := &MCPServers{p, map[string]*mcp.Client{}}
	p.MCP = set
	loaded := &LoadedFamily{
		Tools:       set.tools,
		Tool:        set.tool,
		Unavailable: set.unavailable,
		Checks:      set.checks,
		Close:       set.close,
	}
	var errs []error
	entries := p.Settings.MCP
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		entry.Dir, entry.TokenFile = p.Dir, p.StateDir("mcp", name+".json")
		entry.Config.Description = entry.Description
		if entry.Personal != "" {
			entry.Vault = p.Vault
		}
		var err error
		if set.unset(name) == nil {
			set.clients[name], err = mcpClients.acquire(p, name, entry.Config)
		}
		if err != nil {
			delete(set.clients, name)
		}
		if toolschema.LegalName(name) != name {
			err = errors.Join(err, errors.New("a server's name may have only letters from a to z, digits, _ and -"))
		}
		err = errors.Join(err, yamldoc.Under(p.checkPools(entry.Approval), "approval"))
		errs = append(errs, p.Node.Locate(yamldoc.Under(errors.Join(err, entry.checkOverrides()), "mcp", name)))
		loaded.Options = append(
			loaded.Options,
			Option{Name: name, Description: entry.Description, Access: entry.Access, Unset: set.unset(name)},
		)
	}
	return loaded, errors.Join(errs...)
}

// unset names the variables that a server lacks. Such a server has no client.
func (s *MCPServers) unset(name string) error {
	return unsetIn[MCPEntry](s.project, "mcp", name)
}

// Client returns the client for a server, or a werk.ErrNotFound.
func (s *MCPServers) Client(name string) (*mcp.Client, error) {
	if err := s.unset(name); err != nil {
		return nil, err
	}
	if s.clients[name] == nil {
		return nil, fmt.Errorf("MCP server %q: %w%s", name, werk.ErrNotFound, nearest.Hint(name, s.names()))
	}
	return s.clients[name], nil
}

// each asks the named servers side by side, so that a slow one holds up no other.
func (s *MCPServers) each(names []string, ask func(*mcp.Client) *mcp.Catalogue) []*mcp.Catalogue {
	catalogues := make([]*mcp.Catalogue, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { catalogues[i] = ask(s.clients[name]) })
	}
	group.Wait()
	return catalogues
}

func (s *MCPServers) names() []string { return slices.Sorted(maps.Keys(s.clients)) }

// tools leaves out a server that cannot be reached, so that the rest still work.
func (s *MCPServers) tools(ctx context.Context, grant Grant) (all []werk.Tool, err error) {
	names := slices.DeleteFunc(slices.Clone(grant.Options), func(name string) bool { return s.clients[name] == nil })
	var mu sync.Mutex // guards grant.While
	ask := func(client *mcp.Client) *mcp.Catalogue {
		if client.Personal() == nil {
			return client.Catalogue(ctx)
		}
		catalogue, holds := client.CatalogueFor(ctx, grant.User.ID)
		mu.Lock()
		defer mu.Unlock()
		if grant.While != nil {
			grant.While(holds)
		}
		return catalogue
	}
	for i, catalogue := range s.each(names, ask) {
		if catalogue.Err != nil && len(catalogue.Tools) == 0 {
			grant.Broken(names[i], explainMCP(names[i], catalogue.Err))
		}
		tools, _ := s.withOverrides(names[i], catalogue) // werk check names an override that does not fit
		all = append(all, tools...)
	}
	return all, ctx.Err()
}

func (s *MCPServers) tool(ctx context.Context, server, name string) (werk.Tool, error) {
	if unset := s.unset(server); unset != nil { // its schema and effect are not known, and it never runs
		definition := werk.Definition{
			Name:        toolschema.LegalName(name),
			InputSchema: json.RawMessage(`{"type":"object"}`),
		}
		return unconnected(werk.Tool{Definition: definition, Source: server, Effect: werk.Read}, unset), nil
	}
	logged := name // No model sees it, so the log can call it what the file does.
	if toolschema.LegalName(name) != name {
		logged = toolschema.DistinctName(name)
	}
	if s.clients[server].Personal() != nil {
		return s.clients[server].NamedTool(logged, name)
	}
	catalogue := s.clients[server].Catalogue(ctx)
	if tool, ok := catalogue.Tool(name); ok {
		tool.Name = logged
		return tool, nil
	}
	if catalogue.Err != nil {
		return werk.Tool{}, fmt.Errorf("MCP server %s cannot be reached: %w", server, explainMCP(server, catalogue.Err))
	}
	for _, disabled := range catalogue.Disabled {
		if disabled.Tool == name {
			return werk.Tool{}, fmt.Errorf("%w: %s.%s is disabled: %s", werk.ErrNotFound, server, name, disabled.Reason)
		}
	}
	return werk.Tool{}, fmt.Errorf(
		"%w: %s has no tool %q%s", werk.ErrNotFound, server, name, nearest.Hint(name, catalogue.Names()),
	)
}

func explainMCP(server string, err error) error {
	if errors.Is(err, mcp.ErrLogin) {
		return fmt.Errorf("%w; run werk login %s, or put a token in its headers", err, server)
	}
	return err
}

func mcpProblems(server string, catalogue *mcp.Catalogue) error {
	problems := []error{explainMCP(server, catalogue.Err)}
	for _, disabled := range catalogue.Disabled {
		problems = append(problems, fmt.Errorf("tool %s is disabled: %s", disabled.Tool, disabled.Reason))
	}
	return errors.Join(problems...)
}

// unavailable reports on the servers that have been asked, and starts no other.
func (s *MCPServers) unavailable(context.Context) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s.project.Settings.MCP)) {
		if err := s.unset(name); err != nil {
			lines = append(lines, fmt.Sprintf("MCP server %s: %v", name, err))
		} else if catalogue := s.clients[name].Last(); catalogue != nil {
			for _, problem := range yamldoc.Split(mcpProblems(name, catalogue)) {
				lines = append(lines, fmt.Sprintf("MCP server %s: %v", name, problem))
			}
		}
	}
	return s.project.Redact(strings.Join(lines, "\n"))
}

func (s *MCPServers) checks(ctx context.Context) (checks []Check) {
	names := s.names()
	for i, catalogue := range s.each(names, func(c *mcp.Client) *mcp.Catalogue { return c.Refresh(ctx) }) {
		if system := s.clients[names[i]].Personal(); system != nil {
			detail, err := system.Check(ctx)
			checks = append(checks, Check{Name: "MCP server " + names[i], Detail: detail, Err: err})
			continue
		}
		detail := fmt.Sprintf("%d tools", len(catalogue.Tools))
		_, unfit := s.withOverrides(names[i], catalogue)
		err := errors.Join(mcpProblems(names[i], catalogue), unfit)
		checks = append(checks, Check{Name: "MCP server " + names[i], Detail: detail, Err: err})
	}
	return checks
}

func (s *MCPServers) close() error {
	var group sync.WaitGroup
	for _, client := range mcpClients.release(s.project) {
		group.Go(func() { client.Close() })
	}
	group.Wait()
	return nil
}
