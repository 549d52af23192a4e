package werktest

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // for image.DecodeConfig
	_ "image/png"  // for image.DecodeConfig
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// wireRequest is a parsed request body.
type wireRequest struct {
	version  string
	betas    []string
	model    string
	stream   bool
	params   map[string]gjson.Result
	marker   *wireMarker // the top-level cache_control
	tools    []*wireTool
	system   []*wireBlock
	messages []*wireMessage

	// Set by checkRequest.
	toolsByName map[string]*wireTool
	binding     thinkingBinding
}

type wireMarker struct {
	Type string `json:"type"`
	TTL  string `json:"ttl"`
}

// identity is what the cache and the prefix check see of a block or tool:
// its JSON, whatever the formatting, key order and cache markers.
type identity struct {
	digest digest
	tokens int
}

type digest [sha256.Size]byte

func (d digest) then(next []byte) digest { return sha256.Sum256(append(d[:], next...)) }

type wireTool struct {
	identity
	Type          string            `json:"type"`
	Name          string            `json:"name"`
	InputSchema   json.RawMessage   `json:"input_schema"`
	InputExamples []json.RawMessage `json:"input_examples"`
	Strict        bool              `json:"strict"`
	Deferred      bool              `json:"defer_loading"`
	Marker        *wireMarker       `json:"cache_control"`

	nonstandard string // a keyword in InputSchema
}

type wireMessage struct {
	Role    string      `json:"role"`
	Content wireContent `json:"content"`
}

type wireBlock struct {
	identity
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Citations json.RawMessage `json:"citations"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	CallID    string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	ToolName  string          `json:"tool_name"`
	Source    json.RawMessage `json:"source"`
	Marker    *wireMarker     `json:"cache_control"`

	parts wireContent // of a tool_result
	side  int         // the longer one of an image
}

// imageTokens is about what the API counts for an image of 1,200 by 1,000 pixels.
const imageTokens = 1600

func countTokens(bytes int) int { return (bytes + 3) / 4 }

// wireContent is a list of blocks, for which a string is shorthand.
type wireContent []*wireBlock

func (c *wireContent) UnmarshalJSON(data []byte) error {
	switch {
	case string(data) == `""`:
		return nil
	case data[0] == '"':
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	var blocks []json.RawMessage
	if err := json.Unmarshal(data, &blocks); err != nil {
		return errors.New("content: Input should be a string or a list")
	}
	for _, raw := range blocks {
		block, err := parseBlock(raw)
		if err != nil {
			return err
		}
		*c = append(*c, block)
	}
	return nil
}

func parseBlock(raw []byte) (*wireBlock, error) {
	b := &wireBlock{}
	if err := json.Unmarshal(raw, b); err != nil {
		return nil, err
	}
	if b.Type != "tool_result" {
		b.identity = identify(raw)
		if b.Type == "image" {
			b.tokens, b.side = imageTokens, longerSide(gjson.GetBytes(b.Source, "data").Str)
		}
		return b, nil
	}
	if content := gjson.GetBytes(raw, "content"); content.Exists() {
		if err := b.parts.UnmarshalJSON([]byte(content.Raw)); err != nil {
			return nil, err
		}
	}
	b.identity = identify(raw, "content")
	for _, part := range b.parts {
		b.digest = b.digest.then(part.digest[:])
		b.tokens += part.tokens
	}
	return b, nil
}

// longerSide measures an image in Base64. It is zero for one that cannot be read.
func longerSide(data string) int {
	size, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	return max(size.Width, size.Height)
}

// identify digests a JSON object without its cache marker and the omitted keys.
func identify(raw []byte, omit ...string) identity {
	var object jsonObject
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&object) // the caller has decoded it before
	for _, key := range append(omit, "cache_control") {
		delete(object, key)
	}
	var canonical bytes.Buffer
	encoder := rawjson.NewEncoder(&canonical)
	_ = encoder.Encode(object)
	return identity{sha256.Sum256(canonical.Bytes()), countTokens(canonical.Len())}
}

// requestParser remembers the tools and messages that it has parsed, since
// each request of a thread repeats nearly all of the one before.
type requestParser struct {
	tools    map[string]*wireTool
	messages map[string]*wireMessage
}

func (p *requestParser) parse(body []byte) (*wireRequest, error) {
	if !gjson.ValidBytes(body) {
		return nil, errors.New("the request body is not valid JSON")
	}
	if p.tools == nil {
		p.tools, p.messages = map[string]*wireTool{}, map[string]*wireMessage{}
	}
	params := gjson.ParseBytes(body).Map()
	r := &wireRequest{model: params["model"].Str, stream: params["stream"].Bool(), params: params}
	if marker := params["cache_control"]; marker.IsObject() {
		r.marker = &wireMarker{Type: marker.Get("type").Str, TTL: marker.Get("ttl").Str}
	}
	if system := params["system"]; system.Exists() {
		if err := (*wireContent)(&r.system).UnmarshalJSON([]byte(system.Raw)); err != nil {
			return nil, fmt.Errorf("system: %w", err)
		}
	}
	var err error
	r.tools, err = parseEach(params["tools"], p.tools, parseTool)
	if err != nil {
		return nil, fmt.Errorf("tools.%w", err)
	}
	r.messages, err = parseEach(params["messages"], p.messages, parseMessage)
	if err != nil {
		return nil, fmt.Errorf("messages.%w", err)
	}
	return r, nil
}

func parseEach[T any](list gjson.Result, known map[string]*T, parse func([]byte) (*T, error)) ([]*T, error) {
	var items []*T
	for i, element := range list.Array() {
		item, ok := known[element.Raw]
		if !ok {
			var err error
			item, err = parse([]byte(element.Raw))
			if err != nil {
				return nil, fmt.Errorf("%d.%w", i, err)
			}
			known[strings.Clone(element.Raw)] = item
		}
		items = append(items, item)
	}
	return items, nil
}

func parseTool(raw []byte) (*wireTool, error) {
	tool := &wireTool{}
	if err := json.Unmarshal(raw, tool); err != nil {
		return nil, err
	}
	tool.identity, tool.nonstandard = identify(raw), nonstandardKeyword(tool.InputSchema)
	return tool, checkTool(tool, raw)
}

func parseMessage(raw []byte) (*wireMessage, error) {
	message := &wireMessage{}
	if err := json.Unmarshal(raw, message); err != nil {
		return nil, err
	}
	return message, checkMessage(message)
}

// referenced returns the deferred tools that a block brings into view.
func (r *wireRequest) referenced(b *wireBlock) []*wireTool {
	var tools []*wireTool
	for _, part := range b.parts {
		if tool := r.toolsByName[part.ToolName]; tool != nil && tool.Deferred {
			tools = append(tools, tool)
		}
	}
	return tools
}

// describe fills in what a script or a test may want to know.
func (r *wireRequest) describe(seen *ServerRequest) {
	seen.Model, seen.System, seen.Markers = r.model, joinText(r.system), len(r.markers())
	visible := map[*wireTool]bool{}
	called := map[string]string{}
	var lastTurn wireContent
	for _, m := range r.messages {
		if m.Role == "assistant" {
			seen.Step++
			lastTurn = nil
		} else {
			lastTurn = append(lastTurn, m.Content...)
		}
		for _, b := range m.Content {
			called[b.ID] = b.Name
			for _, tool := range r.referenced(b) {
				visible[tool] = true
			}
		}
	}
	for _, tool := range r.tools {
		if !tool.Deferred || visible[tool] {
			seen.Tools = append(seen.Tools, tool.Name)
		}
	}
	seen.Text = joinText(lastTurn)
	for _, b := range lastTurn {
		if b.Type == "tool_result" {
			seen.Results = append(seen.Results, ServerResult{
				Tool: called[b.CallID], Text: joinText(b.parts), IsError: b.IsError, Images: b.parts.count("image"),
			})
		}
	}
}

func (c wireContent) count(kind string) int {
	n := 0
	for _, b := range c {
		if b.Type == kind {
			n++
		}
		n += b.parts.count(kind)
	}
	return n
}

func joinText(blocks []*wireBlock) string {
	var texts []string
	for _, b := range blocks {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}
