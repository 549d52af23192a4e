package werktest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

func lazyPattern(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(s string) bool { return compiled().MatchString(s) }
}

var (
	isToolName    = lazyPattern(`^[a-zA-Z0-9_-]{1,128}$`)
	isCallID      = lazyPattern(`^[a-zA-Z0-9_-]+$`)
	isPropertyKey = lazyPattern(`^[a-zA-Z0-9_.-]{1,64}$`)

	// A model that matches neither is held to the rules of the newest ones.
	isUpTo45 = lazyPattern(`^claude-(3|[a-z]+-4(-[0-5])?(-\d{8})?$)`)
	isUpTo50 = lazyPattern(`^claude-(3|[a-z]+-4|[a-z]+-5$)`)
)

const currentVersion = "2026-10-21"

var knownParams = []string{
	"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream", "thinking", "output_config",
	"cache_control", "metadata", "stop_sequences", "service_tier", "temperature", "top_p", "top_k",
	"context_management", "container", "inference_geo", "speed",
}

// checkRequest applies the rules that span tools or messages. Those on a
// single one, checkTool and checkMessage, are applied when it is parsed.
func checkRequest(r *wireRequest) error {
	for _, check := range []func(*wireRequest) error{
		checkParams, checkToolSet, checkTurns, checkPairing, checkMarkers, checkThinking,
		checkFeatures, checkImageSides,
	} {
		if err := check(r); err != nil {
			return err
		}
	}
	return nil
}

func checkParams(r *wireRequest) error {
	for name := range r.params {
		sampling := name == "temperature" || name == "top_p" || name == "top_k"
		if !slices.Contains(knownParams, name) || sampling && r.version >= currentVersion {
			return fmt.Errorf("%s: Extra inputs are not permitted", name)
		}
	}
	thinking, choice := r.params["thinking"].Get("type").Str, r.params["tool_choice"].Get("type").Str
	switch {
	case r.model == "":
		return errors.New("model: Field required")
	case r.params["max_tokens"].Int() < 1:
		return errors.New("max_tokens: Field required")
	case thinking == "adaptive" && isUpTo45(r.model), thinking == "enabled" && !isUpTo50(r.model):
		return fmt.Errorf("thinking.type: %s is not supported on this model", thinking)
	case (choice == "any" || choice == "tool") && !isUpTo50(r.model) && !strings.Contains(r.model, "haiku"):
		return fmt.Errorf("tool_choice: type %q is not supported on this model", choice)
	}
	for i, b := range r.system {
		if err := checkBlock(b); err != nil {
			return fmt.Errorf("system.%d: %w", i, err)
		}
	}
	return nil
}

func checkTool(t *wireTool, raw []byte) error {
	if t.Type != "" && t.Type != "custom" {
		return nil // the provider's own tool
	}
	for field := range gjson.ParseBytes(raw).Map() {
		switch field {
		case "type", "name", "description", "input_schema", "input_examples", "strict", "defer_loading",
			"eager_input_streaming", "cache_control", "allowed_callers":
		default:
			return fmt.Errorf("%s: Extra inputs are not permitted", field)
		}
	}
	root := gjson.ParseBytes(t.InputSchema)
	switch {
	case !isToolName(t.Name):
		return errors.New("name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'")
	case root.Get("type").Str != "object":
		return errors.New("input_schema.type: Input should be 'object'")
	case root.Get("oneOf").Exists() || root.Get("anyOf").Exists() || root.Get("allOf").Exists():
		return errors.New("input_schema: does not support oneOf, allOf, or anyOf at the top level")
	case t.Strict && root.Get("additionalProperties").Raw != "false":
		return errors.New("input_schema: additionalProperties must be false for a strict tool")
	case t.Deferred && t.Marker != nil:
		return errors.New("cache_control: cannot be set on a tool with defer_loading")
	}
	for key := range root.Get("properties").Map() {
		if !isPropertyKey(key) {
			return fmt.Errorf("input_schema.properties: key %q should match pattern '^[a-zA-Z0-9_.-]{1,64}$'", key)
		}
	}
	return checkSchemaAndExamples(t)
}

func checkSchemaAndExamples(t *wireTool) error {
	const location = "urn:tool"
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(t.InputSchema)) // the body is valid JSON
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		return fmt.Errorf("input_schema: JSON schema is invalid: %w", err)
	}
	for i, raw := range t.InputExamples {
		example, _ := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
		if err := schema.Validate(example); err != nil {
			return fmt.Errorf("input_examples.%d: does not match input_schema: %w", i, err)
		}
	}
	return nil
}

func checkToolSet(r *wireRequest) error {
	r.toolsByName = make(map[string]*wireTool, len(r.tools))
	deferred := 0
	for _, tool := range r.tools {
		if r.toolsByName[tool.Name] != nil {
			return fmt.Errorf("tools: Tool names must be unique, and %q is not", tool.Name)
		}
		r.toolsByName[tool.Name] = tool
		if tool.Deferred {
			deferred++
		}
	}
	if deferred > 0 && deferred == len(r.tools) {
		return errors.New("tools: At least one tool must have defer_loading=false")
	}
	if deferred > 10_000 {
		return errors.New("tools: at most 10000 tools can be deferred")
	}
	return nil
}

func checkMessage(m *wireMessage) error {
	allowed := map[string][]string{
		"user":   {"text", "image", "document", "search_result", "tool_result"},
		"system": {"text", "tool_addition", "tool_removal"},
		"assistant": {
			"text", "thinking", "redacted_thinking", "tool_use", "server_tool_use", "compaction",
			"web_search_tool_result", "web_fetch_tool_result", "tool_search_tool_result",
		},
	}[m.Role]
	if allowed == nil {
		return fmt.Errorf("role: unexpected role %q", m.Role)
	}
	for j, b := range m.Content {
		if !slices.Contains(allowed, b.Type) {
			return fmt.Errorf("content.%d: a %q block is not allowed in a %s message", j, b.Type, m.Role)
		}
		if m.Role == "user" && b.Type == "text" && gjson.GetBytes(b.Citations, "#").Int() > 0 {
			return fmt.Errorf("content.%d: citations are not allowed on user text", j)
		}
		if err := checkBlock(b); err != nil {
			return fmt.Errorf("content.%d: %w", j, err)
		}
		if j == len(m.Content)-1 && b.Type == "thinking" {
			return fmt.Errorf("content.%d: The final block in an assistant message cannot be `thinking`", j)
		}
	}
	return nil
}

func checkBlock(b *wireBlock) error {
	switch b.Type {
	case "text":
		if strings.TrimSpace(b.Text) == "" {
			return errors.New("text content blocks must contain non-whitespace text")
		}
	case "thinking", "redacted_thinking":
		if b.Marker != nil {
			return errors.New("cache_control cannot be set on thinking blocks")
		}
	case "tool_use":
		switch {
		case !isCallID(b.ID):
			return errors.New("tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
		case b.Name == "":
			return errors.New("tool_use.name: String should have at least 1 character")
		case !bytes.HasPrefix(b.Input, []byte("{")):
			return errors.New("tool_use.input: Input should be a valid dictionary")
		}
	case "image":
		return checkImage(gjson.ParseBytes(b.Source))
	case "tool_result":
		return checkResult(b)
	}
	return nil
}

func checkImage(source gjson.Result) error {
	if source.Get("type").Str != "base64" {
		return nil
	}
	if !slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, source.Get("media_type").Str) {
		return errors.New("image.source.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'")
	}
	if size := len(source.Get("data").Str); size == 0 || size > 10<<20 {
		return fmt.Errorf("image.source.data: %d bytes is empty or exceeds the 10 MB maximum", size)
	}
	return nil
}

func checkResult(b *wireBlock) error {
	if b.IsError && (len(b.parts) == 0 || b.parts.count("text") < len(b.parts)) {
		return errors.New("tool_result: content must be non-empty text if is_error is true")
	}
	// No document allows the mixture, so a client should not count on it.
	if references := b.parts.count("tool_reference"); references > 0 && references < len(b.parts) {
		return errors.New("tool_result: tool references cannot be mixed with other content")
	}
	for k, part := range b.parts {
		if !slices.Contains([]string{"text", "image", "document", "search_result", "tool_reference"}, part.Type) {
			return fmt.Errorf("tool_result.content.%d: a %q block is not allowed in a result", k, part.Type)
		}
		if err := checkBlock(part); err != nil {
			return fmt.Errorf("tool_result.content.%d: %w", k, err)
		}
	}
	return nil
}

func checkTurns(r *wireRequest) error {
	if n := len(r.messages); n == 0 || n > 100_000 {
		return errors.New("messages: between 1 and 100000 messages are required")
	}
	last, images := len(r.messages)-1, 0
	for i, m := range r.messages {
		if len(m.Content) == 0 && (i < last || m.Role != "assistant") {
			return fmt.Errorf("messages.%d: all messages must have non-empty "+
				"content except for the optional final assistant message", i)
		}
		if m.Role == "system" &&
			(i == 0 || r.messages[i-1].Role != "user" || i < last && r.messages[i+1].Role == "user") {
			return fmt.Errorf("messages.%d: a system message must follow a user message, and must not precede one", i)
		}
		images += m.Content.count("image")
	}
	if images > 600 {
		return fmt.Errorf("messages: %d images exceed the maximum of 600", images)
	}
	// A paused turn is sent back as it came, which is no prefill.
	m := r.messages[last]
	if m.Role == "assistant" && !isUpTo45(r.model) && m.Content.count("server_tool_use") == 0 {
		return errors.New("messages: this model does not support assistant message prefill; " +
			"the conversation must end with a user message")
	}
	return nil
}

// checkPairing wants every call answered once, at the start of the next user
// turn. Consecutive messages of one role are one turn.
func checkPairing(r *wireRequest) error {
	used := map[string]bool{}
	var open []string
	unanswered := func(i int) error {
		return fmt.Errorf("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s",
			i, strings.Join(open, ", "))
	}
	for i, m := range r.messages {
		if len(open) > 0 && m.Role != "user" && r.messages[i-1].Role != m.Role {
			return unanswered(i)
		}
		for j, b := range m.Content {
			switch {
			case b.Type == "tool_use":
				if used[b.ID] {
					return fmt.Errorf("messages.%d.content.%d: `tool_use` ids must be unique", i, j)
				}
				used[b.ID] = true
				open = append(open, b.ID)
			case b.Type == "tool_result":
				at := slices.Index(open, b.CallID)
				if at < 0 {
					return fmt.Errorf("messages.%d.content.%d: unexpected `tool_use_id` %s: "+
						"each result must answer, once, a `tool_use` block in the previous message", i, j, b.CallID)
				}
				open = slices.Delete(open, at, at+1)
				for _, part := range b.parts {
					if part.Type == "tool_reference" && r.toolsByName[part.ToolName] == nil {
						return fmt.Errorf("messages.%d.content.%d: Tool reference '%s' not found in available tools",
							i, j, part.ToolName)
					}
				}
			case m.Role == "user" && len(open) > 0:
				return unanswered(i)
			}
		}
	}
	if len(open) > 0 {
		return unanswered(len(r.messages) - 1)
	}
	return nil
}
