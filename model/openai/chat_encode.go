package openai

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/model/internal/wire"
)

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"` // a string, or parts
	Calls   []item `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
	reasoning
}

// reasoning is a thinking block, under whichever name the server gave it.
type reasoning struct {
	Content string `json:"reasoning_content,omitempty"`
	Text    string `json:"reasoning,omitempty"`
}

// An item is a tool or a call.
type item struct {
	Type     string   `json:"type"`
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

// chat is the API of chat completions.
type chat struct {
	limitField string // the name of the limit on output tokens
}

func (chat) path() string { return "chat/completions" }

func (chat) fields(effort string) map[string]any {
	fields := map[string]any{"stream_options": map[string]bool{"include_usage": true}}
	if effort != "" {
		fields["reasoning_effort"] = effort
	}
	return fields
}

func (chat) tool(f function) any { return item{Type: "function", Function: f} }

func (chat) message(role string, content any) any { return message{Role: role, Content: content} }

func (chat) result(callID, text string) any {
	return message{Role: "tool", CallID: callID, Content: text}
}

func (chat) textPart(text string) any { return map[string]string{"type": "text", "text": text} }

func (chat) imagePart(url string) any {
	return map[string]any{"type": "image_url", "image_url": map[string]string{"url": url}}
}

func (chat) outputFormat(format schemaFormat) (field string, value any) {
	return "response_format", map[string]any{"type": "json_schema", "json_schema": format}
}

func (c chat) openList(maxTokens int, _ wire.Features) ([]byte, wire.Features) {
	return fmt.Appendf(nil, `,%q:%d,"messages":[`, c.limitField, maxTokens), 0
}

func (chat) decoder(live *wire.LiveText) decoder { return &chatDecoder{live: live} }

func (chat) assistant(blocks []werk.Block) []any {
	m := message{Role: "assistant"}
	var text strings.Builder
	for _, b := range blocks {
		switch b.Type {
		case werk.BlockText:
			text.WriteString(b.Text)
		case werk.BlockCall:
			call := function{Name: wireName(b.Name), Arguments: string(b.Input)}
			m.Calls = append(m.Calls, item{Type: "function", ID: b.ID, Function: call})
		case werk.BlockThinking:
			_ = json.Unmarshal(b.Raw, &m.reasoning) // another API's block adds nothing
		}
	}
	m.Content = text.String()
	return []any{m}
}
