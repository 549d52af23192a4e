package messages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/model/internal/wire"
)

type marker struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

type tool struct {
	werk.Definition
	Deferred bool    `json:"defer_loading,omitempty"`
	Marker   *marker `json:"cache_control,omitempty"`
}

type message struct {
	Role    werk.Role `json:"role"`
	Content []any     `json:"content"`
}

// messageEnd closes an encoded message's last block, its content and itself.
const messageEnd = "}]}"

type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text,omitempty"`
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	CallID   string          `json:"tool_use_id,omitempty"`
	IsError  bool            `json:"is_error,omitempty"`
	Content  []block         `json:"content,omitempty"`
	ToolName string          `json:"tool_name,omitempty"`
	Source   *imageSource    `json:"source,omitempty"`
	Marker   *marker         `json:"cache_control,omitempty"`
}

// A memo holds a conversation's prompt as far as it has been encoded.
type memo struct {
	owner    *Model
	without  wire.Features
	tools    []byte // a JSON array, shared with other runs
	found    [][]byte
	system   []byte
	messages wire.List
	images   int  // in those messages
	crowded  bool // the prompt has so many images that each must be smaller
}

var (
	toolsKey    = []byte(`,"tools":`)
	endOfList   = []byte("]")
	endOfObject = []byte("]}")
	// A request's first deferred tool makes the API add a preamble before all else. With this
	// one there from the start, the first tool that is found leaves the cached prefix as it is.
	placeholder = []byte(`,{"name":"werk_deferred_placeholder","description":"Reserved. Never call it.",` +
		`"input_schema":{"type":"object","properties":{}},"defer_loading":true}`)
)

// encode lays out a request from what earlier ones have encoded, and what is new.
func (m *Model) encode(p *werk.Prompt, o options) (wire.Body, error) {
	memo, err := m.memoFor(p, o.without)
	if err != nil {
		return nil, err
	}
	if err := memo.extend(p); err != nil {
		return nil, err
	}
	return m.layOut(p, o, memo), nil
}

func (m *Model) layOut(p *werk.Prompt, o options, memo *memo) wire.Body {
	body := make(wire.Body, 0, len(memo.found)+16).With(m.fields, o.fields)
	if len(p.Tools) > 0 {
		body = body.With(toolsKey, memo.tools[:len(memo.tools)-1])
		if o.used.Has(wire.Deferred) {
			body = body.With(placeholder)
		}
		body = body.With(memo.found...).With(endOfList)
	}
	body = body.With(memo.system, fmt.Appendf(nil, `,"max_tokens":%d,"messages":[`, p.MaxTokens))
	next := 0
	previous, tail := tails(p.Messages)
	for _, marked := range []int{previous, tail} {
		if m.tailMarker != nil && marked >= 0 {
			body = body.WithElements(&memo.messages, next, marked+1).Without(len(messageEnd)).With(m.tailEnd)
			next = marked + 1
		}
	}
	return body.WithElements(&memo.messages, next, memo.messages.Len()).With(endOfObject)
}

// tails returns the messages to mark for the cache, or -1: the last of the
// user's, and the one that was last in the request before. A marker finds an
// earlier entry only within 20 blocks, so the second makes the hit certain
// however wide the last turn was. Both follow from the messages alone, so a
// process that takes the run over sets the same.
func tails(messages []werk.Message) (previous, tail int) {
	before := func(end int, role werk.Role) int {
		i := end - 1
		for i >= 0 && messages[i].Role != role {
			i--
		}
		return max(i, -1)
	}
	tail = before(len(messages), werk.RoleUser)
	return before(before(tail, werk.RoleAssistant), werk.RoleUser), tail
}

// memoFor returns the prompt's memo, or a new one if what that holds is encoded in another way now.
func (m *Model) memoFor(p *werk.Prompt, without wire.Features) (*memo, error) {
	if kept, ok := p.Memo.(*memo); ok && kept.owner == m && kept.without == without {
		images := kept.images + countImages(p.Messages[kept.messages.Len():])
		if kept.crowded == m.isCrowded(images) {
			return kept, nil
		}
	}
	memo := &memo{owner: m, without: without, crowded: m.isCrowded(countImages(p.Messages))}
	if memo.crowded && thinksAboutLargeImages(p.Messages) {
		return nil, &werk.ModelError{Err: errImagesShrink, Remedy: werk.DropThinking}
	}
	var err error
	memo.tools, err = m.tools.Get(p.Tools, without, func(d werk.Definition, last bool) any {
		shaped := memo.tool(d)
		if last {
			shaped.Marker = m.prefixMarker
		}
		return shaped
	})
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(p.System) != "" {
		system, _ := rawjson.Marshal([]block{{Type: "text", Text: p.System, Marker: m.prefixMarker}})
		memo.system = append([]byte(`,"system":`), system...)
	}
	p.Memo = memo
	return memo, nil
}

func (memo *memo) tool(d werk.Definition) tool {
	if memo.without.Has(wire.Examples) {
		d.Description, d.InputExamples = wire.DescriptionWithExamples(d), nil
	}
	if memo.owner.info.Local {
		d.InputSchema = wire.ForGrammar(d.InputSchema)
	} else {
		d.InputSchema = toolschema.Standard(d.InputSchema)
	}
	return tool{Definition: d}
}

// extend encodes the tools and messages that p has gained.
func (memo *memo) extend(p *werk.Prompt) error {
	for _, d := range p.Found[len(memo.found):] {
		found := memo.tool(d)
		found.Deferred = !memo.without.Has(wire.Deferred)
		encoded, err := wire.Element(len(p.Tools)+len(memo.found), found)
		if err != nil {
			return fmt.Errorf("encoding tool %s: %w", d.Name, err)
		}
		memo.found = append(memo.found, encoded)
	}
	for _, added := range p.Messages[memo.messages.Len():] {
		err := memo.messages.Add(message{added.Role, memo.content(added.Blocks)}, added.Blocks)
		if err != nil {
			return fmt.Errorf("encoding message %d: %w", memo.messages.Len(), err)
		}
		memo.images += countImages([]werk.Message{added})
	}
	return nil
}

func (memo *memo) content(blocks []werk.Block) []any {
	out := make([]any, 0, len(blocks))
	var images []any
	for _, b := range blocks {
		if !memo.owner.claude && len(b.Media) > 0 { // llama-server drops an image inside a result
			images = append(images, block{Type: "text", Text: wire.ImagesOf(b.ID)})
			for _, media := range b.Media {
				images = append(images, imageBlock(media, memo.crowded))
			}
			b.Media = nil
		}
		switch {
		case b.Raw != nil && gjson.GetBytes(b.Raw, "type").Exists(): // without one, it is another API's
			out = append(out, b.Raw)
		case b.Type == werk.BlockText:
			out = append(out, block{Type: "text", Text: b.Text})
		case b.Type == werk.BlockCall:
			out = append(out, block{Type: "tool_use", ID: b.ID, Name: b.Name, Input: b.Input})
		case b.Type == werk.BlockResult:
			out = append(out, block{Type: "tool_result", CallID: b.ID, IsError: b.IsError, Content: memo.result(b)})
		}
	}
	return append(out, images...)
}

func (memo *memo) result(result werk.Block) []block {
	var parts []block
	if len(result.References) > 0 && !memo.without.Has(wire.Deferred) {
		for _, name := range result.References {
			parts = append(parts, block{Type: "tool_reference", ToolName: name})
		}
		return parts // which stand alone; the API puts the definitions in their place
	}
	parts = append(parts, block{Type: "text", Text: cmp.Or(result.Text, "(no text)")})
	for _, media := range result.Media {
		parts = append(parts, imageBlock(media, memo.crowded))
	}
	return parts
}
