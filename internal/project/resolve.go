package project

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
)

const (
	// maxResolved bounds the agents that are kept, one for each name, user and model.
	maxResolved = 4096
	// retryBroken is how long a connection that did not work is left alone.
	retryBroken = 15 * time.Second
)

type agentKey struct {
	name, model, user, email, teams string
	operator                        bool
}

// A resolvedAgent is an agent as one user gets it.
type resolvedAgent struct {
	*werk.Agent
	missing []Missing
	expires time.Time // zero if no connection is broken
	// conditions must all be true for the kept tools to be used. One such condition is that the
	// user still has the same account, which another node may change.
	conditions []func(context.Context) bool
}

func (r *resolvedAgent) isCurrent() bool {
	return r != nil && (r.expires.IsZero() || time.Now().Before(r.expires))
}

func (r *resolvedAgent) holds(ctx context.Context) bool {
	for _, holds := range r.conditions {
		if !holds(ctx) {
			return false
		}
	}
	return true
}

// Missing says why an agent lacks tools that a switch of its file asks for.
type Missing struct {
	Family, Option string
	Cause          error
}

// Agent is the project's werk.Resolver: it returns an agent or a family's own,
// such as a workflow, with the tools that this user may have. Asked again, it
// returns the same pointer.
func (p *Project) Agent(ctx context.Context, name string, user werk.User) (*werk.Agent, error) {
	resolved, err := p.resolveOnce(ctx, name, user)
	if err != nil {
		return nil, err
	}
	return resolved.Agent, nil
}

// Missing returns what Agent has had to leave out.
func (p *Project) Missing(ctx context.Context, name string, user werk.User) []Missing {
	resolved, err := p.resolveOnce(ctx, name, user)
	if err != nil {
		return nil
	}
	return resolved.missing
}

func (p *Project) resolveOnce(ctx context.Context, name string, user werk.User) (*resolvedAgent, error) {
	key := agentKey{name, werk.ChosenModel(ctx), user.ID, user.Email, strings.Join(user.Teams, "\x00"), user.Operator}
	p.mu.Lock()
	kept := p.resolved
	earlier := kept[key]
	p.mu.Unlock()
	if earlier.isCurrent() && earlier.holds(ctx) {
		return earlier, nil
	}
	agent, err := p.resolve(ctx, name, user)
	if err != nil {
		return nil, err
	}
	agent.Location, agent.Secrets = p.Locale.Zone, append(p.Secrets(), agent.Secrets...)
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range agent.Tools {
		p.longestCall = max(p.longestCall, agent.Tools[i].Timeout)
	}
	if len(kept) >= maxResolved {
		clear(kept)
	}
	// If Invalidate came in between, kept is no longer the project's, and the agent is resolved anew next time.
	if kept[key] == earlier || !kept[key].isCurrent() || len(agent.conditions) > 0 {
		kept[key] = agent
	}
	return kept[key], nil
}

// Invalidate makes Agent ask the families again, as after a server's tools have changed.
func (p *Project) Invalidate() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resolved = map[agentKey]*resolvedAgent{}
}

// LongestCall returns how long a call of any tool handed out so far may take.
func (p *Project) LongestCall() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.longestCall, time.Minute)
}

func (p *Project) resolve(ctx context.Context, name string, user werk.User) (*resolvedAgent, error) {
	file, unknown := p.AgentFile(name)
	if unknown == nil {
		return p.resolveFile(ctx, file, user)
	}
	for _, family := range Families() {
		own := p.families[family.Key].Agent
		if own == nil {
			continue
		}
		agent, err := own(ctx, name, user)
		if err != nil {
			return nil, err
		}
		if agent != nil {
			return &resolvedAgent{Agent: new(*agent)}, nil
		}
	}
	return nil, unknown
}

func (p *Project) resolveFile(ctx context.Context, file *AgentFile, user werk.User) (*resolvedAgent, error) {
	if !file.Access.Allows(user) {
		return nil, mark(werk.ErrForbidden, "%s may not use the agent %s", user.ID, file.Name)
	}
	agent := &resolvedAgent{Agent: &werk.Agent{
		Name:          file.Name,
		Model:         p.LazyModel(ctx, file.Model),
		Instructions:  file.Instructions,
		OutputSchema:  file.OutputSchema,
		Limits:        p.Limits(file.Limits),
		Likeness:      p.Knowledge.toolLikeness(),
		NoAttachments: !p.TakesFiles(file, user),
	}}
	for _, family := range Families() {
		options, on := file.Switches[family.Key]
		if !on {
			continue
		}
		broken := func(option string, cause error) { agent.noteBroken(family, option, cause) }
		grant := Grant{Agent: file.Name, Options: options, User: user, Broken: broken}
		grant.While = func(holds func(context.Context) bool) { agent.conditions = append(agent.conditions, holds) }
		tools, err := p.grant(ctx, family, grant)
		if err != nil {
			return nil, err
		}
		agent.Tools = append(agent.Tools, tools...)
	}
	agent.settleNames()
	hide := p.Redactor()
	for i := range agent.Tools {
		hideSecretsIn(&agent.Tools[i].Definition, hide)
	}
	return agent, nil
}

// hideSecretsIn is for a system that repeats its credentials in what it says of a tool.
// A definition reaches the model, the agent's page and, once it is edited, the files.
func hideSecretsIn(definition *werk.Definition, hide func(string) string) {
	definition.Description = hide(definition.Description)
	schema := hide(string(definition.InputSchema))
	// A secret that is all digits may also be part of a number, which has to stay one.
	if schema != string(definition.InputSchema) && json.Valid([]byte(schema)) {
		definition.InputSchema = json.RawMessage(schema)
	}
}

// noteBroken tells the model only what is missing. The cause may name hosts, and
// its changing words would cost the prompt's cache.
func (r *resolvedAgent) noteBroken(family Family, option string, cause error) {
	r.missing = append(r.missing, Missing{family.Key, option, cause})
	sentence := fmt.Sprintf("Tools of the %s %s are missing, since it cannot be reached.", family.Noun, option)
	r.Unavailable = append(r.Unavailable, sentence)
	r.expires = time.Now().Add(retryBroken)
}

// settleNames gives each tool that the model sees a name of its own. An integration's
// tool keeps its name, to which its once keys belong, and a built-in one gives way to it.
// An MCP server's tool, whose name nobody here chose, gets another.
func (r *resolvedAgent) settleNames() {
	taken := map[string]bool{"read_result": true, "find_tools": true} // the loop adds these itself
	declared := map[string]string{}
	for _, tool := range r.Tools {
		if tool.Internal || tool.Family == "mcp" {
			continue
		}
		taken[tool.Name] = true
		if tool.Family == "integrations" {
			declared[tool.Name] = tool.Source
		}
	}
	var tools []werk.Tool
	for _, tool := range r.Tools {
		switch {
		case tool.Internal || tool.Family == "integrations":
		case tool.Family == "mcp":
			if taken[tool.Name] {
				tool.Name = nameWithSource(tool.Source, tool.Name)
			}
			taken[tool.Name] = true
		case declared[tool.Name] != "":
			cause := fmt.Errorf("%s is left out, since %s has a tool of that name", tool.Name, declared[tool.Name])
			r.missing = append(r.missing, Missing{Family: tool.Family, Cause: cause})
			continue
		}
		tools = append(tools, tool)
	}
	r.Tools = tools
}

// nameWithSource is the name of a tool that shares its own with another.
func nameWithSource(source, name string) string {
	return toolschema.DistinctName(source + "." + strings.TrimPrefix(name, source+"_"))
}
