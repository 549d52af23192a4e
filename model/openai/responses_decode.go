package openai

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/model/internal/wire"
)

// A responsesDecoder gathers one reply from its finished items. Deltas only feed the live text.
type responsesDecoder struct {
	live       *wire.LiveText
	joiner     wire.Joiner // of the live text
	items      []gjson.Result
	status     string
	incomplete string // why, if that is the status
	usage      werk.Usage
}

func (d *responsesDecoder) read(contentType string, r io.Reader) error {
	err := wire.ReadReply(contentType, r, wire.Keeping(d.event), d.whole)
	if err == nil && d.status == "" {
		return wire.ErrCutShort
	}
	return err
}

func (d *responsesDecoder) used() werk.Usage { return d.usage }

func (d *responsesDecoder) isOllama() bool { return false }

func (d *responsesDecoder) event(event string) (done bool, err error) {
	switch kind := gjson.Get(event, "type").Str; kind {
	case "response.output_text.delta":
		d.live.Add(d.joiner.Next(gjson.Get(event, "delta")))
	case "response.output_item.done":
		d.items = append(d.items, gjson.Get(event, "item"))
		if len(d.items) > wire.MaxBlocks {
			return false, wire.ErrManyBlocks
		}
	case "response.completed", "response.incomplete", "response.failed":
		return true, d.end(gjson.Get(event, "response"), strings.TrimPrefix(kind, "response."))
	case "error":
		return false, wire.StreamError(event)
	case "": // llama-server gives an error no type
		if gjson.Get(event, "error").Exists() {
			return false, wire.StreamError(event)
		}
	}
	return false, nil
}

func (d *responsesDecoder) whole(body string) (done bool, err error) {
	if err := d.end(gjson.Parse(body), ""); err != nil {
		return false, err
	}
	d.live.Add(d.reply().Text())
	return d.status != "", nil
}

// end takes the final response. Its own list of items counts, unless a server leaves that empty.
func (d *responsesDecoder) end(response gjson.Result, status string) error {
	d.usage = readUsage(response.Get("usage"), "input_tokens", "output_tokens")
	d.status = cmp.Or(response.Get("status").Str, status)
	d.incomplete = response.Get("incomplete_details.reason").Str
	if problem := response.Get("error"); problem.Type != gjson.Null || d.status == "failed" {
		return wire.StreamError(problem.Raw)
	}
	count := response.Get("output.#").Int()
	if count > wire.MaxBlocks {
		return wire.ErrManyBlocks
	}
	if count > 0 {
		d.items = response.Get("output").Array()
	}
	return nil
}

func (d *responsesDecoder) reply() *werk.Reply {
	reply := &werk.Reply{Stop: werk.StopEnd}
	for _, item := range d.items {
		addItem(reply, item)
	}
	switch {
	case reply.Detail != "" || d.incomplete == "content_filter":
		reply.Stop = werk.StopRefusal
	case d.incomplete == "max_output_tokens":
		reply.Stop = werk.StopMaxTokens
	case d.status != "completed":
		reply.Stop = werk.Stop(cmp.Or(d.incomplete, d.status))
	}
	return reply
}

func addItem(reply *werk.Reply, item gjson.Result) {
	// The clones let go of the whole event, which a thread would otherwise keep.
	field := func(name string) string { return strings.Clone(item.Get(name).Str) }
	kept := keptItem{ID: field("id"), Phase: field("phase")}
	var block werk.Block
	switch field("type") {
	case "reasoning":
		// A bare ID would refer to a stored item, and nothing is stored.
		if field("encrypted_content") == "" && item.Get("content.#").Int() == 0 {
			return
		}
		block.Type, kept = werk.BlockThinking, keptItem{Reasoning: json.RawMessage(item.Raw)}
	case "message":
		block = werk.Block{Type: werk.BlockText, Text: joinParts(item, "text")}
		reply.Detail = cmp.Or(reply.Detail, joinParts(item, "refusal"))
	case "function_call":
		block = werk.Block{Type: werk.BlockCall, ID: field("call_id"), Name: field("name")}
		block.Input = json.RawMessage(item.Get("arguments").String())
		if cmp.Or(field("status"), "completed") != "completed" {
			reply.Stop = werk.StopMalformed
		} else if reply.Stop == werk.StopEnd {
			reply.Stop = werk.StopCalls
		}
	default:
		return
	}
	block.Raw, _ = rawjson.Marshal(kept) // the event was valid JSON
	reply.Blocks = append(reply.Blocks, block)
}

func joinParts(item gjson.Result, field string) string {
	var joined strings.Builder
	for _, part := range item.Get("content").ForEach {
		joined.WriteString(part.Get(field).Str)
	}
	return joined.String()
}
