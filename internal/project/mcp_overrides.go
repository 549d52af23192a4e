package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/mcp"
)

// An MCPOverride replaces parts of the definition that a server gives for a tool.
type MCPOverride struct {
	Description   string            `json:"description" jsonschema:"What it does, when to use it, when not, and what it does not return"`
	InputSchema   json.RawMessage   `json:"input_schema" jsonschema:"A JSON Schema; by default the server's"`
	InputExamples []json.RawMessage `json:"input_examples"`
}

// checkOverrides finds the mistakes that show without the server.
func (e MCPEntry) checkOverrides() error {
	var errs []error
	for name, override := range e.Overrides {
		if override.InputSchema != nil {
			own := werk.Definition{
				Name: "tool", InputSchema: override.InputSchema, InputExamples: override.InputExamples,
			}
			errs = append(errs, yamldoc.Under(own.Check(), "overrides", name))
		}
	}
	return errors.Join(errs...)
}

// withOverrides returns a server's tools as the model gets them. Where the server has changed so
// that an override no longer fits, the error says so, and the tool keeps the server's definition.
func (s *MCPServers) withOverrides(server string, catalogue *mcp.Catalogue) ([]werk.Tool, error) {
	overrides := s.project.Settings.MCP[server].Overrides
	tools := slices.Clone(catalogue.Tools)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		tool, offered := catalogue.Tool(name)
		if !offered {
			if catalogue.Err == nil {
				errs = append(errs, fmt.Errorf("overrides: no tool %q%s", name, nearest.Hint(name, catalogue.Names())))
			}
			continue
		}
		override := overrides[name]
		tool.Description = cmp.Or(override.Description, tool.Description)
		tool.InputExamples = override.InputExamples
		if override.InputSchema != nil {
			tool.InputSchema = override.InputSchema
		}
		if err := tool.Check(); err != nil {
			errs = append(errs, fmt.Errorf("overrides: %s: %w", name, err))
			continue
		}
		tools[slices.IndexFunc(tools, func(other werk.Tool) bool { return other.Name == tool.Name })] = tool
	}
	return tools, errors.Join(errs...)
}

// remoteName returns the server's own name for an agent's tool, or "". An agent may have
// given the tool another name, so it is found by its version.
func (s *MCPServers) remoteName(tool *werk.Tool) string {
	client := s.clients[tool.Source]
	if client == nil {
		return ""
	}
	catalogue := client.Last()
	if catalogue == nil {
		return ""
	}
	return catalogue.NameOfVersion(tool.Version)
}
