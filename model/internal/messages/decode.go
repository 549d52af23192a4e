package messages

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/model/internal/wire"
)

// A decoder gathers one reply from its events.
type decoder struct {
	live       wire.LiveText
	notes      bool // the text of a thinking block is a note for people
	blocks     []*partialBlock
	byIndex    map[int64]*partialBlock
	lastDelta  deltaEvent
	stop       string
	detail     string
	usage      werk.Usage
	longWrites int // those of the cache writes that are kept for an hour
}

// A partialBlock is a block as it was opened, and what its deltas have added.
type partialBlock struct {
	index     int64
	opened    gjson.Result
	added     []byte // text, thinking or arguments
	signature []byte
	joiner    wire.Joiner
}

func (d *decoder) event(event string) (done bool, err error) {
	kind := gjson.Get(event, "type").Str
	if kind == "content_block_delta" {
		return false, d.delta(event)
	}
	event = strings.Clone(event) // Parts of any other event may be kept.
	switch kind {
	case "content_block_start":
		return false, d.open(gjson.Get(event, "index").Int(), gjson.Get(event, "content_block"))
	case "message_start":
		d.count(gjson.Get(event, "message.usage"))
	case "message_delta":
		d.end(gjson.Get(event, "delta"))
		d.count(gjson.Get(event, "usage"))
	case "message_stop":
		return true, nil
	case "error", "server_error":
		return false, wire.StreamError(event)
	default: // llama-server words its errors in other ways
		if gjson.Get(event, "error").Exists() || gjson.Get(event, "code").Int() >= 400 {
			return false, wire.StreamError(event)
		}
	}
	return false, nil
}

func (d *decoder) whole(body string) (done bool, err error) {
	message := gjson.Parse(body)
	if message.Get("error").Exists() {
		return false, wire.StreamError(body)
	}
	for i, b := range message.Get("content").Array() {
		if err := d.open(int64(i), b); err != nil {
			return false, err
		}
	}
	d.end(message)
	d.count(message.Get("usage"))
	return d.stop != "", nil
}

func (d *decoder) open(index int64, opened gjson.Result) error {
	if !opened.Get("type").Exists() {
		return nil
	}
	if len(d.blocks) == wire.MaxBlocks {
		return wire.ErrManyBlocks
	}
	if d.byIndex == nil {
		d.byIndex = map[int64]*partialBlock{}
	}
	d.byIndex[index] = &partialBlock{index: index, opened: opened}
	d.blocks = append(d.blocks, d.byIndex[index])
	d.live.Add(opened.Get("text").Str)
	return nil
}

// A deltaEvent is read in one pass, since nearly all events are such.
type deltaEvent struct {
	Index int64 `json:"index"`
	Delta struct {
		Type        string          `json:"type"`
		Text        json.RawMessage `json:"text"`
		PartialJSON json.RawMessage `json:"partial_json"`
		Thinking    json.RawMessage `json:"thinking"`
		Signature   json.RawMessage `json:"signature"`
	} `json:"delta"`
}

func (d *decoder) delta(event string) error {
	d.lastDelta = deltaEvent{}
	if err := wire.ParseInPlace(event, &d.lastDelta); err != nil {
		return err
	}
	index, delta := d.lastDelta.Index, &d.lastDelta.Delta
	b := d.byIndex[index]
	if b == nil {
		return fmt.Errorf("the reply adds to block %d, which it has not opened", index)
	}
	var raw json.RawMessage
	target := &b.added
	switch delta.Type {
	case "text_delta":
		raw = delta.Text
	case "input_json_delta":
		raw = delta.PartialJSON
	case "thinking_delta":
		raw = delta.Thinking
	case "signature_delta":
		raw, target = delta.Signature, &b.signature
	}
	piece := wire.ValueInPlace(raw)
	if piece.Type != gjson.String && piece.Type != gjson.Null {
		return fmt.Errorf("the reply adds something other than text to block %d", index)
	}
	text := b.joiner.Next(piece)
	*target = append(*target, text...)
	if delta.Type == "text_delta" {
		d.live.Add(text)
	}
	return nil
}

func (d *decoder) end(message gjson.Result) {
	d.stop = cmp.Or(message.Get("stop_reason").Str, d.stop)
	if details := message.Get("stop_details"); details.IsObject() {
		d.detail = cmp.Or(details.Get("explanation").Str, details.Get("category").Str)
	}
}

// count overwrites the counts that are given, since they are running totals.
func (d *decoder) count(usage gjson.Result) {
	set := func(count *int, path string) {
		if value := usage.Get(path); value.Type == gjson.Number {
			*count = wire.Tokens(value)
		}
	}
	set(&d.usage.InputTokens, "input_tokens")
	set(&d.usage.CacheReadTokens, "cache_read_input_tokens")
	set(&d.usage.CacheWriteTokens, "cache_creation_input_tokens")
	set(&d.usage.OutputTokens, "output_tokens")
	set(&d.longWrites, "cache_creation.ephemeral_1h_input_tokens")
}

func (d *decoder) reply(usage werk.Usage) (*werk.Reply, error) {
	reply := &werk.Reply{Stop: werk.Stop(d.stop), Detail: d.detail, Usage: usage}
	reply.Blocks = make([]werk.Block, 0, len(d.blocks))
	switch d.stop {
	case "":
		err := errors.New("the reply has no stop reason")
		return nil, &werk.ModelError{Err: err, Remedy: werk.TryAgain, Usage: usage}
	case "stop_sequence":
		reply.Stop = werk.StopEnd
	}
	slices.SortStableFunc(d.blocks, func(a, b *partialBlock) int { return cmp.Compare(a.index, b.index) })
	for _, b := range d.blocks {
		reply.Blocks = append(reply.Blocks, b.block(d.notes))
	}
	if err := wire.CheckReply(reply); err != nil {
		return nil, err
	}
	return reply, nil
}

func (b *partialBlock) block(notes bool) werk.Block {
	field := func(name string) string { return b.opened.Get(name).Str }
	switch field("type") {
	case "text":
		return werk.Block{Type: werk.BlockText, Text: field("text") + string(b.added)}
	case "tool_use":
		if len(b.added) == 0 {
			b.added = []byte(b.opened.Get("input").Raw)
		}
		// The clones let go of the whole event, which a thread would otherwise keep.
		id, name := strings.Clone(field("id")), strings.Clone(field("name"))
		return werk.Block{Type: werk.BlockCall, ID: id, Name: name, Input: b.added}
	case "thinking":
		text, signature := field("thinking")+string(b.added), field("signature")+string(b.signature)
		raw := b.with(map[string]any{"thinking": text, "signature": signature})
		block := werk.Block{Type: werk.BlockThinking, Raw: raw}
		if notes {
			block.Text = text
		}
		return block
	case "redacted_thinking":
		return werk.Block{Type: werk.BlockThinking, Raw: b.with(nil)}
	}
	if json.Valid(b.added) { // a call that the provider runs itself
		return werk.Block{Type: werk.BlockOther, Raw: b.with(map[string]any{"input": json.RawMessage(b.added)})}
	}
	return werk.Block{Type: werk.BlockOther, Raw: b.with(nil)}
}

// with returns the block as it was opened, with the given fields replaced.
func (b *partialBlock) with(replaced map[string]any) json.RawMessage {
	fields := map[string]any{}
	for name, value := range b.opened.Map() {
		fields[name] = json.RawMessage(value.Raw)
	}
	maps.Copy(fields, replaced)
	raw, _ := rawjson.Marshal(fields) // all of it is valid JSON
	return raw
}
