package scaffold

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/openapi"
)

// APITools drafts a tool for each operation of the description in a file,
// and chooses the reads. It connects to nothing.
func APITools(ctx context.Context, env integrations.Env, file string, document *openapi.Document) ([]Tool, error) {
	// The address is only there so that the operations can be read.
	config := openapi.Config{Spec: file, Tools: map[string]openapi.Tool{}}
	config.BaseURL = "http://127.0.0.1"
	for _, operation := range document.Operations {
		config.Tools[operation.Key] = openapi.Tool{Name: operation.Name}
	}
	in, _ := openapi.New(env, config) // An operation with a mistake is missing from it, or fails the lint.
	defer in.Close()
	built, err := in.Tools(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]werk.Tool{}
	for _, tool := range built {
		byName[tool.Name] = tool
	}
	namedLikeWrite := map[string]bool{}
	for _, finding := range lint.Check(built) {
		if finding.Severity == lint.Error {
			delete(byName, finding.Tool)
		}
		namedLikeWrite[finding.Tool] = namedLikeWrite[finding.Tool] || finding.Rule == "write-looks-like-read"
	}
	var tools []Tool
	for _, operation := range document.Operations {
		tool := operationTool(operation, namedLikeWrite[operation.Name])
		definition, usable := byName[operation.Name]
		if !usable || !isUsableName(operation.Key) {
			tool.Blocked = reason.New("system_tool_unusable")
		} else if operation.Server != "" && strings.Trim(operation.Server, "/") != strings.Trim(document.Server, "/") {
			tool.Blocked = reason.New("system_tool_elsewhere")
		}
		tool.Chosen = !tool.Writes && tool.Blocked == nil
		tool.addCaseFrom(definition.Description, operation.Name)
		tools = append(tools, tool)
	}
	if !slices.ContainsFunc(tools, func(tool Tool) bool { return tool.Blocked == nil }) {
		return nil, reason.With(errors.New("the description has no operation that can be a tool"), "system_no_tools")
	}
	return tools, nil
}

// operationTool drafts the tool for one operation. Even a GET counts as a write if its
// name or its description says that it changes something.
func operationTool(operation openapi.Operation, namedLikeWrite bool) Tool {
	tool := Tool{Key: operation.Key, Subject: operation.Method + " " + operation.Path}
	tool.Summary = Summarize(operation.Summary)
	tool.Writes = namedLikeWrite || operation.Method != http.MethodGet && operation.Method != http.MethodHead
	var settings []string
	if operation.Key == tool.Subject {
		settings = append(settings, "name: "+Quoted(operation.Name))
	}
	if tool.Writes {
		settings = append(settings, "effect: write", "approval: required")
	}
	tool.Entry = "{" + strings.Join(settings, ", ") + "}"
	return tool
}
