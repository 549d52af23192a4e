package openai

import (
	"encoding/json"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/model/internal/wire"
)

// responses is the Responses API. The server stores nothing: each request holds
// the whole conversation, with the model's reasoning in encrypted form.
type responses struct{}

// A keptItem is what a block's Raw holds of the item that it came as.
type keptItem struct {
	ID        string          `json:"item_id,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Reasoning json.RawMessage `json:"reasoning_item,omitempty"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	Strict bool `json:"strict"` // if left out, the server makes every optional argument required
}

type messageItem struct {
	Type    string `json:"type"`
	Role    string `json:"role"`
	ID      string `json:"id,omitempty"`
	Status  string `json:"status,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Content any    `json:"content"` // a string, or parts
}

type callItem struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type resultItem struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output string `json:"output"`
}

func (responses) path() string { return "responses" }

func (responses) fields(effort string) map[string]any {
	fields := map[string]any{"store": false}
	if effort != "" {
		fields["reasoning"] = map[string]string{"effort": effort}
	}
	return fields
}

func (responses) tool(f function) any { return responsesTool{Type: "function", function: f} }

func (responses) message(role string, content any) any {
	return messageItem{Type: "message", Role: role, Content: content}
}

func (responses) result(callID, text string) any {
	return resultItem{Type: "function_call_output", CallID: callID, Output: text}
}

func (responses) textPart(text string) any {
	return map[string]string{"type": "input_text", "text": text}
}

func (responses) imagePart(url string) any {
	return map[string]string{"type": "input_image", "image_url": url, "detail": "auto"}
}

func (responses) outputFormat(format schemaFormat) (field string, value any) {
	format.Type = "json_schema"
	return "text", map[string]any{"format": format}
}

func (responses) openList(maxTokens int, without wire.Features) ([]byte, wire.Features) {
	const fewestOutputTokens = 16 // that the API accepts as a limit
	opening := fmt.Sprintf(`,"max_output_tokens":%d,"input":[`, max(maxTokens, fewestOutputTokens))
	if without.Has(wire.Reasoning) {
		return []byte(opening), 0
	}
	return []byte(`,"include":["reasoning.encrypted_content"]` + opening), wire.Reasoning
}

func (responses) decoder(live *wire.LiveText) decoder { return &responsesDecoder{live: live} }

// assistant gives a reply back. An item keeps its ID only behind reasoning,
// which the server pairs with it: an ID without that reasoning would be refused.
func (responses) assistant(blocks []werk.Block) []any {
	var items []any
	reasoned := false
	for _, b := range blocks {
		var kept keptItem
		_ = json.Unmarshal(b.Raw, &kept) // another API's block, or none, adds nothing
		if !reasoned {
			kept.ID = ""
		}
		switch {
		case b.Type == werk.BlockThinking && kept.Reasoning != nil:
			items = append(items, kept.Reasoning)
			reasoned = true
		case b.Type == werk.BlockText:
			items = append(items, assistantText(b.Text, kept))
		case b.Type == werk.BlockCall:
			items = append(items, callItem{
				Type: "function_call", ID: kept.ID, CallID: b.ID, Name: wireName(b.Name), Arguments: string(b.Input),
			})
		}
	}
	return items
}

func assistantText(text string, kept keptItem) messageItem {
	item := messageItem{Type: "message", Role: "assistant", Phase: kept.Phase, Content: text}
	if kept.ID != "" {
		item.ID, item.Status = kept.ID, "completed"
		item.Content = []any{map[string]any{"type": "output_text", "text": text, "annotations": []any{}}}
	}
	return item
}
