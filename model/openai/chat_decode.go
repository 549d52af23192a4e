package openai

import (
	"cmp"
	"errors"
	"io"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/model/internal/wire"
)

// A chatDecoder gathers one reply from its chunks.
type chatDecoder struct {
	live                            *wire.LiveText
	text, refusal                   joinedText
	reasoningContent, reasoningText joinedText
	calls                           []*partialCall
	callsByKey                      map[callKey]*partialCall
	finish                          string
	usage                           werk.Usage
	fromOllama                      bool
}

type partialCall struct {
	id, name  string
	arguments joinedText
}

// A joinedText is a text as far as its pieces have come.
type joinedText struct {
	bytes  []byte
	joiner wire.Joiner
}

// add returns what a piece has added.
func (t *joinedText) add(piece gjson.Result) string {
	text := t.joiner.Next(piece)
	t.bytes = append(t.bytes, text...)
	return text
}

// A callKey finds the call that a fragment adds to. Without an ID, it finds the latest at that index.
type callKey struct {
	index int64
	id    string
}

func (d *chatDecoder) read(contentType string, r io.Reader) error {
	err := wire.ReadReply(contentType, r, wire.Keeping(d.chunk), d.whole)
	switch {
	case err == nil && d.finish == "":
		return wire.ErrCutShort
	case errors.Is(err, wire.ErrCutShort) && d.finish != "":
		return nil // all is there but the closing [DONE]
	}
	return err
}

func (d *chatDecoder) used() werk.Usage { return d.usage }

func (d *chatDecoder) isOllama() bool { return d.fromOllama }

// chunk is never done, since the usage follows the finish reason.
func (d *chatDecoder) chunk(event string) (done bool, err error) { return false, d.add(event, "delta") }

func (d *chatDecoder) whole(body string) (done bool, err error) {
	err = d.add(body, "message")
	return d.finish != "", err
}

func (d *chatDecoder) add(event, field string) error {
	choice := gjson.Get(event, "choices.0")
	d.finish = cmp.Or(choice.Get("finish_reason").Str, d.finish)
	if gjson.Get(event, "error").Type != gjson.Null || d.finish == "error" {
		return wire.StreamError(event)
	}
	for name, value := range choice.Get(field).ForEach {
		switch name.Str {
		case "content":
			for _, part := range value.Array() { // a string, or from some servers a list of parts
				if part.IsObject() {
					part = part.Get("text")
				}
				d.live.Add(d.text.add(part))
			}
		case "refusal":
			d.refusal.add(value)
		case "reasoning_content":
			d.reasoningContent.add(value)
		case "reasoning":
			d.reasoningText.add(value)
		case "tool_calls":
			for position, fragment := range value.Array() {
				if len(d.calls) > wire.MaxBlocks {
					return wire.ErrManyBlocks
				}
				d.addToCall(int64(position), fragment)
			}
		}
	}
	if usage := gjson.Get(event, "usage"); usage.IsObject() {
		d.usage = readUsage(usage, "prompt_tokens", "completion_tokens")
		d.fromOllama = gjson.Get(event, "system_fingerprint").Str == "fp_ollama"
	}
	return nil
}

// addToCall joins fragments by index. Some servers leave the index out, or
// give all calls the same, so a new ID starts a new call too.
func (d *chatDecoder) addToCall(index int64, fragment gjson.Result) {
	if given := fragment.Get("index"); given.Exists() {
		index = given.Int()
	}
	id := fragment.Get("id").Str
	call := d.callsByKey[callKey{index, id}]
	if call == nil {
		if d.callsByKey == nil {
			d.callsByKey = map[callKey]*partialCall{}
		}
		call = &partialCall{id: id}
		d.calls = append(d.calls, call)
		d.callsByKey[callKey{index, id}] = call
		d.callsByKey[callKey{index: index}] = call
	}
	call.name = cmp.Or(call.name, fragment.Get("function.name").Str)
	arguments := fragment.Get("function.arguments")
	if arguments.Type == gjson.String {
		call.arguments.add(arguments)
	} else { // Some servers send the object itself.
		call.arguments.bytes = append(call.arguments.bytes, arguments.String()...)
	}
}

func (d *chatDecoder) reply() *werk.Reply {
	reply := &werk.Reply{Stop: d.stop(), Detail: string(d.refusal.bytes)}
	thought := reasoning{string(d.reasoningContent.bytes), string(d.reasoningText.bytes)}
	if thought != (reasoning{}) {
		raw, _ := rawjson.Marshal(thought)
		reply.Blocks = append(reply.Blocks, werk.Block{Type: werk.BlockThinking, Raw: raw})
	}
	if len(d.text.bytes) > 0 {
		reply.Blocks = append(reply.Blocks, werk.Block{Type: werk.BlockText, Text: string(d.text.bytes)})
	}
	for _, call := range d.calls {
		block := werk.Block{Type: werk.BlockCall, ID: call.id, Name: call.name, Input: call.arguments.bytes}
		reply.Blocks = append(reply.Blocks, block)
	}
	return reply
}

func (d *chatDecoder) stop() werk.Stop {
	switch {
	case d.finish == "content_filter" || len(d.refusal.bytes) > 0:
		return werk.StopRefusal
	case d.finish == "length":
		return werk.StopMaxTokens
	case d.finish != "stop" && d.finish != "tool_calls":
		return werk.Stop(d.finish)
	case len(d.calls) > 0: // some servers say "stop" after calls too
		return werk.StopCalls
	}
	return werk.StopEnd
}
