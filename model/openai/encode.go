package openai

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/model/internal/wire"
)

// A memo holds a conversation's prompt as far as it has been encoded.
type memo struct {
	owner    *client
	tools    []byte
	elements wire.List
	encoded  int // how many of the prompt's messages that is
}

// encode lays out a request, and returns the optional features that it uses.
func (m *client) encode(p *werk.Prompt) (wire.Body, wire.Features, error) {
	memo, err := m.memoFor(p)
	if err != nil {
		return nil, 0, err
	}
	for ; memo.encoded < len(p.Messages); memo.encoded++ {
		message := p.Messages[memo.encoded]
		memo.add(message.Blocks, turn(m.api, message)...)
	}

	without := m.refusals.Refused()
	opening, used := m.api.openList(p.MaxTokens, without)
	body := make(wire.Body, 0, 7).With(m.fields)
	if len(p.Tools) > 0 {
		body = body.With([]byte(`,"tools":`), memo.tools)
	}
	if format := m.outputField(p); format != nil && !without.Has(wire.Output) {
		body = body.With(format)
		used |= wire.Output
	}
	body = body.With(opening).WithElements(&memo.elements, 0, memo.elements.Len())
	return body.With([]byte("]}")), used, nil
}

func (m *client) memoFor(p *werk.Prompt) (*memo, error) {
	if kept, ok := p.Memo.(*memo); ok && kept.owner == m {
		return kept, nil
	}
	tools, err := m.tools.Get(p.Tools, 0, func(d werk.Definition, _ bool) any {
		f := function{Name: wireName(d.Name), Description: wire.DescriptionWithExamples(d)}
		if m.info.Local {
			f.Parameters = wire.ForGrammar(d.InputSchema)
		} else {
			f.Parameters = completed(d.InputSchema)
		}
		return m.api.tool(f)
	})
	if err != nil {
		return nil, err
	}
	memo := &memo{owner: m, tools: tools}
	if p.System != "" {
		memo.add([]werk.Block{{Text: p.System}}, m.api.message("system", p.System))
	}
	p.Memo = memo
	return memo, nil
}

// add encodes the elements that were made of the given blocks.
func (memo *memo) add(blocks []werk.Block, elements ...any) {
	for i, element := range elements {
		source := blocks
		if len(elements) == len(blocks) { // Each result is an element of its own.
			source = blocks[i : i+1]
		}
		_ = memo.elements.Add(element, source) // It has nothing but strings and valid JSON.
	}
}

// A schemaFormat holds a reply to a schema.
type schemaFormat struct {
	Type   string          `json:"type,omitempty"`
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

// outputField returns the field that holds a typed answer to its schema, or nil.
func (m *client) outputField(p *werk.Prompt) []byte {
	// Other servers constrain the whole reply, which would keep the model from calling a tool.
	if p.Output == nil || (!m.hosted && len(p.Tools) > 0) {
		return nil
	}
	strict, fits := toolschema.ToStrict(p.Output)
	// OpenAI enforces only a schema in which every property is required.
	format := schemaFormat{Name: "answer", Schema: strict.Schema, Strict: strict.Optional == 0}
	field, value := m.api.outputFormat(format)
	if !fits || m.params[field] != nil {
		return nil
	}
	encoded, _ := rawjson.Marshal(value)
	return fmt.Appendf(nil, `,%q:%s`, field, encoded)
}

// resultText marks a failed call, for which these APIs have no field.
// turn returns the elements of the conversation that stand for a message. Each result is
// one. Not every server takes an image there, so the images follow as the user's.
func turn(api api, m werk.Message) []any {
	if m.Role == werk.RoleAssistant {
		return api.assistant(m.Blocks)
	}
	var elements, images []any
	var text strings.Builder
	for _, b := range m.Blocks {
		if b.Type != werk.BlockResult {
			text.WriteString(b.Text)
			continue
		}
		elements = append(elements, api.result(b.ID, resultText(b)))
		if len(b.Media) > 0 {
			images = append(images, api.textPart(wire.ImagesOf(b.ID)))
		}
		for _, media := range b.Media {
			images = append(images, api.imagePart(dataURL(media)))
		}
	}
	if len(images) > 0 {
		elements = append(elements, api.message("user", images))
	}
	if text.Len() > 0 {
		elements = append(elements, api.message("user", text.String()))
	}
	return elements
}

func resultText(result werk.Block) string {
	if result.IsError {
		return "Error: " + result.Text
	}
	return result.Text
}

func dataURL(media werk.Media) string {
	return "data:" + media.Type + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
}

// wireName fits a tool's name into the 64 characters that these APIs allow.
func wireName(name string) string {
	const limit, digestBytes = 64, 4
	if len(name) <= limit {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", name[:limit-1-2*digestBytes], digest[:digestBytes])
}

// restoreNames undoes wireName in the calls of a reply.
func restoreNames(blocks []werk.Block, tools []werk.Definition) {
	for _, tool := range tools {
		shortened := wireName(tool.Name)
		if shortened == tool.Name {
			continue
		}
		for i := range blocks {
			if blocks[i].Name == shortened {
				blocks[i].Name = tool.Name
			}
		}
	}
}
