package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/tools/mcp"
)

// ServerTools connects to an MCP server and lists its tools. Those that it calls read-only are chosen.
func ServerTools(ctx context.Context, name string, config mcp.Config) ([]Tool, error) {
	config.Tools, config.Reads = nil, nil
	client, err := mcp.NewClient(name, config)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	catalogue := client.Catalogue(ctx)
	if catalogue.Err != nil {
		return nil, fmt.Errorf("the MCP server cannot be reached: %w", catalogue.Err)
	}
	var tools []Tool
	seen := map[string]bool{"": true}
	for _, listed := range catalogue.Listed {
		remote := gjson.ParseBytes(listed)
		tool := Tool{Key: remote.Get("name").Str, Writes: !remote.Get("annotations.readOnlyHint").Bool()}
		if seen[tool.Key] {
			continue
		}
		seen[tool.Key] = true
		tool.Summary = Summarize(cmp.Or(remote.Get("description").Str, remote.Get("title").Str))
		definition, usable := catalogue.Tool(tool.Key)
		if !usable || !isUsableName(tool.Key) {
			tool.Blocked = reason.New("system_tool_unusable")
		}
		tool.Chosen = !tool.Writes && tool.Blocked == nil
		tool.addCaseFrom(definition.Description, definition.Name)
		tools = append(tools, tool)
	}
	if len(tools) == 0 {
		return nil, reason.With(errors.New("the MCP server has no tools"), "system_no_tools")
	}
	return tools, nil
}

// ServerLists returns the keys tools and reads of an MCP server's entry.
func ServerLists(tools []Tool) (names, reads []string) {
	for _, tool := range Chosen(tools) {
		names = append(names, tool.Key)
		if !tool.Writes {
			reads = append(reads, tool.Key)
		}
	}
	return names, reads
}
