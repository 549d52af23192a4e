package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/picture"
)

// callResult is the result of tools/call.
type callResult struct {
	Content       []content               `json:"content"`
	Structured    json.RawMessage         `json:"structuredContent"`
	IsError       bool                    `json:"isError"`
	Type          string                  `json:"resultType"`
	InputRequests map[string]inputRequest `json:"inputRequests"`
	RequestState  string                  `json:"requestState"`
}

// content is a block of any type, or the resource in one.
type content struct {
	Type        string   `json:"type"`
	Text        string   `json:"text"`
	Data        string   `json:"data"`
	Blob        string   `json:"blob"`
	MediaType   string   `json:"mimeType"`
	URI         string   `json:"uri"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Resource    *content `json:"resource"`
}

// withOutcome marks a server's error by what its code proves. Only the protocol's own
// refusals come before the tool runs; SDKs give other codes to whatever it throws.
func withOutcome(err error, code int64) error {
	switch code {
	case jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams,
		sdk.CodeHeaderMismatch, sdk.CodeMissingRequiredClientCapabilities, sdk.CodeUnsupportedProtocolVersion,
		sdk.CodeURLElicitationRequired:
		return werk.NotDone(err)
	}
	return werk.Unknown(err)
}

func (r *callResult) convert(ctx context.Context, call *werk.Call) (werk.Result, error) {
	var result werk.Result
	var texts []string
	for _, block := range r.Content {
		if block.Resource != nil {
			block = *block.Resource
		}
		if text := block.addTo(ctx, call, &result); text != "" {
			texts = append(texts, text)
		}
	}
	result.Text = strings.Join(texts, "\n")
	if string(r.Structured) != "null" {
		result.Value = r.Structured
	}
	if r.IsError {
		// If the server is wrong about that, the gate still lets no model repeat the write unasked.
		why := cmp.Or(result.Text, string(result.Value), "the tool failed and gave no reason")
		return werk.Result{}, werk.NotDone(errors.New(why))
	}
	// Many servers return JSON only as text, and a workflow needs its fields.
	text := strings.TrimSpace(result.Text)
	if result.Value == nil && strings.IndexAny(text, "{[") == 0 && json.Valid([]byte(text)) {
		result.Text, result.Value = "", json.RawMessage(text)
	}
	return result, nil
}

// addTo puts a block's image or file into the result, and returns its text.
func (block content) addTo(ctx context.Context, call *werk.Call, result *werk.Result) string {
	encoded := cmp.Or(block.Data, block.Blob)
	switch {
	case block.Type == "resource_link":
		return strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", block.Name, block.URI, block.Description))
	case block.Type == "text", block.Text != "":
		return block.Text
	case encoded == "":
		return fmt.Sprintf("(Content of the type %q was left out.)", block.Type)
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return fmt.Sprintf("(Damaged %s content was left out.)", block.MediaType)
	}
	// A model's API refuses a whole request for one image of another type than it claims.
	if actual := http.DetectContentType(data); picture.IsType(actual) {
		result.Media = append(result.Media, werk.Media{Type: actual, Data: data})
		return ""
	}
	name := strings.ReplaceAll(cmp.Or(block.MediaType, "file"), "/", ".")
	if block.URI != "" {
		name = path.Base(block.URI)
	}
	file, err := call.SaveFile(ctx, name, block.MediaType, data)
	if err != nil {
		return fmt.Sprintf("(The file %s could not be kept: %v.)", name, err)
	}
	result.Files = append(result.Files, file)
	return ""
}
