package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/toolschema"
)

// A Catalogue is what a server offers at one time. It must not be changed.
type Catalogue struct {
	Tools    []werk.Tool
	Disabled []Disabled
	// Listed holds the definitions as the server wrote them.
	Listed []json.RawMessage
	// Err says why the server cannot be reached. Tools then holds what it offered last.
	Err error

	byRemoteName map[string]int
}

// Disabled is a tool that cannot be offered to a model, or a name in the
// configuration that the server does not know.
type Disabled struct {
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
}

// Tool returns a tool by the server's own name for it.
func (c *Catalogue) Tool(remoteName string) (werk.Tool, bool) {
	i, ok := c.byRemoteName[remoteName]
	if !ok {
		return werk.Tool{}, false
	}
	return c.Tools[i], true
}

// Names returns the server's own names for the tools, sorted.
func (c *Catalogue) Names() []string { return slices.Sorted(maps.Keys(c.byRemoteName)) }

// remoteTool is a tool as its server lists it.
type remoteTool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  struct {
		ReadOnly bool `json:"readOnlyHint"`
	} `json:"annotations"`
}

func (r remoteTool) validate(name string, call *werk.Call) error {
	if err := werk.Validate(r.InputSchema, call.Input); err != nil {
		return fmt.Errorf("the arguments for %s are invalid, so nothing ran: %w", name, err)
	}
	return nil
}

func (c *Client) importTools(listed []json.RawMessage, unreachable error) *Catalogue {
	catalogue := &Catalogue{Listed: listed, Err: unreachable, byRemoteName: map[string]int{}}
	disable := func(name string, reason error) {
		catalogue.Disabled = append(catalogue.Disabled, Disabled{name, reason.Error()})
	}
	remotes, offered, spellings := map[string]remoteTool{}, []string{}, map[string]int{}
	for i, raw := range listed {
		var remote remoteTool
		err := json.Unmarshal(raw, &remote)
		offered = append(offered, remote.Name)
		_, repeated := remotes[remote.Name]
		switch {
		case len(c.config.Tools) > 0 && !slices.Contains(c.config.Tools, remote.Name):
		case remote.Name == "":
			disable(fmt.Sprintf("number %d", i+1), errors.New("it has no name"))
		case err != nil:
			disable(remote.Name, fmt.Errorf("its definition cannot be read: %w", err))
		case repeated:
			disable(remote.Name, errors.New("the server lists it twice; the first is used"))
		default:
			remotes[remote.Name] = remote
			spellings[toolschema.LegalName(c.name+"_"+remote.Name)]++
		}
	}
	for _, remoteName := range slices.Sorted(maps.Keys(remotes)) {
		full := c.name + "_" + remoteName
		name := toolschema.LegalName(full)
		if name != full && spellings[name] > 1 {
			name = toolschema.DistinctName(full)
		}
		tool, err := c.importTool(name, remotes[remoteName])
		if err != nil {
			disable(remoteName, err)
			continue
		}
		catalogue.byRemoteName[remoteName] = len(catalogue.Tools)
		catalogue.Tools = append(catalogue.Tools, tool)
	}
	for _, name := range slices.Concat(c.config.Tools, c.config.Reads) {
		if unreachable == nil && !slices.Contains(offered, name) {
			disable(name, fmt.Errorf("the server has no such tool%s", nearest.Hint(name, offered)))
		}
	}
	return catalogue
}

func (c *Client) importTool(name string, remote remoteTool) (werk.Tool, error) {
	schema, loosened, err := toolschema.Adapt(remote.InputSchema)
	if err != nil {
		return werk.Tool{}, err
	}
	// An approval is for this server and this definition.
	identity := fmt.Appendf(nil, "%q %q %q %s", c.config.URL, c.config.Command, remote.Name, remote.InputSchema)
	version := sha256.Sum256(identity)
	description := cmp.Or(strings.TrimSpace(remote.Description), remote.Title)
	tool := werk.Tool{
		Definition: werk.Definition{Name: name, Description: description, InputSchema: schema},
		Effect:     werk.Write, Family: "mcp", Source: c.name, OutputSchema: remote.OutputSchema, Evidence: true,
		Version: fmt.Sprintf("%x", version[:8]), Timeout: c.config.Timeout, Title: remote.Title,
	}
	reads := slices.Contains(c.config.Reads, remote.Name) || c.config.TrustHints && remote.Annotations.ReadOnly
	if reads {
		tool.Effect = werk.Read
	} else if err := applyApproval(c.config.Approval, &tool, remote.Name); err != nil {
		return werk.Tool{}, err
	}
	if loosened {
		tool.Describe = func(_ context.Context, call *werk.Call) (werk.Action, error) {
			return werk.Action{}, remote.validate(name, call)
		}
	}
	tool.Run = func(ctx context.Context, call *werk.Call) (werk.Result, error) {
		client, err := c.clientFor(call)
		if err != nil {
			return werk.Result{}, werk.NotDone(err)
		}
		return (&invocation{client: client, call: call, tool: remote.Name, reads: reads}).run(ctx)
	}
	if c.users != nil {
		tool = c.users.system.Bind(tool)
	}
	return tool, tool.Check()
}
