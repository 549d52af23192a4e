package werktest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// ServerReply is one scripted answer of a [Server].
type ServerReply struct {
	Thinking string
	// Note is what the model says before its calls. The newest models send it
	// as a thinking block, which is empty unless the request asks for its text.
	Note  string
	Text  string
	Calls []ServerCall
	// StopReason defaults to tool_use if there are calls, and else to end_turn.
	StopReason string
	// Fault breaks the reply in the middle of its last block.
	Fault Fault
	// Status, if set, makes the reply an HTTP error whose message is Text.
	Status int
}

// ServerCall is a tool call in a reply. Input is sent as it is, valid or not;
// if it is empty, the call's only argument fragment is empty.
type ServerCall struct {
	Tool  string
	Input string
}

// Fault is a way in which a streamed reply goes wrong.
type Fault int

const (
	// CutStream ends the response cleanly, but before message_stop.
	CutStream Fault = iota + 1
	// DropConnection closes the connection in mid-response.
	DropConnection
	// ErrorEvent sends an overloaded_error event inside the 200.
	ErrorEvent
	// Overloaded answers 529 and nothing else.
	Overloaded
	// Stall sends no more until the client gives up.
	Stall
	// MaxTokens stops properly, with the stop reason max_tokens.
	MaxTokens
)

type jsonObject = map[string]any

const statusOverloaded = 529

var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error",
	403: "permission_error", 404: "not_found_error", 409: "conflict_error", 413: "request_too_large",
	429: "rate_limit_error", 504: "timeout_error", statusOverloaded: "overloaded_error",
}

// answer is a reply laid out as content blocks.
type answer struct {
	ServerReply
	request *wireRequest
	blocks  []answerBlock
}

type answerBlock struct {
	empty      jsonObject // the block as content_block_start shows it
	field      string     // the block's field that content fills
	deltaType  string
	deltaField string
	content    string
	signature  string
}

func newAnswer(request *wireRequest, reply ServerReply) *answer {
	a := &answer{ServerReply: reply, request: request}
	binding := request.binding
	think := func(shown string) {
		signature := binding.sign(shown)
		binding.previous = shortDigest(signature)
		a.blocks = append(a.blocks, answerBlock{
			empty: jsonObject{"type": "thinking", "thinking": "", "signature": ""},
			field: "thinking", deltaType: "thinking_delta", deltaField: "thinking",
			content: shown, signature: signature,
		})
	}
	say := func(text string) {
		a.blocks = append(a.blocks, answerBlock{
			empty: jsonObject{"type": "text", "text": ""},
			field: "text", deltaType: "text_delta", deltaField: "text", content: text,
		})
	}
	switch {
	case reply.Thinking == "":
	case request.showsNotes(): // which keeps reasoning hidden
		think("")
	default:
		think(reply.Thinking)
	}
	switch {
	case reply.Note == "":
	case !hidesNotes(request.model):
		say(reply.Note)
	case request.showsNotes():
		think(reply.Note)
	default:
		think("")
	}
	if reply.Text != "" {
		say(reply.Text)
	}
	a.StopReason = cmp.Or(reply.StopReason, "end_turn")
	for _, call := range reply.Calls {
		a.blocks = append(a.blocks, answerBlock{
			empty: jsonObject{
				"type": "tool_use", "id": "toolu_" + rand.Text(), "name": call.Tool, "input": jsonObject{},
			},
			field: "input", deltaType: "input_json_delta", deltaField: "partial_json", content: call.Input,
		})
		a.StopReason = cmp.Or(reply.StopReason, "tool_use")
	}
	if reply.Fault == MaxTokens {
		a.StopReason = "max_tokens"
	}
	return a
}

func (a *answer) tokens() int {
	n := 1
	for _, b := range a.blocks {
		n += countTokens(len(b.content))
	}
	return n
}

func (a *answer) write(w http.ResponseWriter, usage ServerUsage) {
	if a.Fault == Overloaded {
		a.Status, a.Text = statusOverloaded, "Overloaded"
	}
	switch {
	case a.Status != 0:
		w.Header().Set("Retry-After-Ms", "1") // so that no test waits
		writeAPIError(w, a.Status, cmp.Or(errorTypes[a.Status], "api_error"), a.Text)
	case a.request.stream:
		a.writeStream(w, usage)
	default:
		a.writeWhole(w, usage)
	}
}

func (a *answer) message(usage ServerUsage) jsonObject {
	return jsonObject{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": a.request.model,
		"content": []any{}, "stop_reason": nil,
		"usage": jsonObject{
			"input_tokens":                usage.Input,
			"cache_read_input_tokens":     usage.CacheRead,
			"cache_creation_input_tokens": usage.CacheWrite + usage.CacheWrite1h,
			"cache_creation": jsonObject{
				"ephemeral_5m_input_tokens": usage.CacheWrite,
				"ephemeral_1h_input_tokens": usage.CacheWrite1h,
			},
			"output_tokens": usage.Output,
		},
	}
}

func (a *answer) writeWhole(w http.ResponseWriter, usage ServerUsage) {
	content := []any{}
	for _, b := range a.blocks {
		if b.field != "input" {
			b.empty[b.field] = b.content
		} else if json.Valid([]byte(b.content)) {
			b.empty[b.field] = json.RawMessage(b.content)
		}
		if b.signature != "" {
			b.empty["signature"] = b.signature
		}
		content = append(content, b.empty)
	}
	message := a.message(usage)
	message["content"], message["stop_reason"] = content, a.StopReason
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(message)
}

func (a *answer) writeStream(w http.ResponseWriter, usage ServerUsage) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event jsonObject) {
		event["type"] = kind
		data, _ := json.Marshal(event) // maps of strings and numbers always encode
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
		_ = http.NewResponseController(w).Flush()
	}

	atStart := usage
	atStart.Output = 1
	send("message_start", jsonObject{"message": a.message(atStart)})
	send("ping", jsonObject{})
	for i, b := range a.blocks {
		broken := a.Fault != 0 && i == len(a.blocks)-1
		send("content_block_start", jsonObject{"index": i, "content_block": b.empty})
		for _, fragment := range b.fragments(broken) {
			send("content_block_delta",
				jsonObject{"index": i, "delta": jsonObject{"type": b.deltaType, b.deltaField: fragment}})
		}
		if broken {
			break
		}
		if b.signature != "" {
			send("content_block_delta",
				jsonObject{"index": i, "delta": jsonObject{"type": "signature_delta", "signature": b.signature}})
		}
		send("content_block_stop", jsonObject{"index": i})
	}

	switch a.Fault {
	case CutStream, Stall:
	case DropConnection:
		panic(http.ErrAbortHandler)
	case ErrorEvent:
		send("error", apiError("overloaded_error", "Overloaded"))
	default:
		send("message_delta", jsonObject{"delta": jsonObject{"stop_reason": a.StopReason}, "usage": jsonObject{"output_tokens": usage.Output}})
		send("message_stop", jsonObject{})
	}
}

// fragments splits the content into deltas; of a broken block, only the first half.
func (b answerBlock) fragments(broken bool) []string {
	var out []string
	if b.field == "input" {
		out = append(out, "") // as the real API does
	}
	content := []rune(b.content)
	if broken {
		content = content[:len(content)/2]
	}
	for fragment := range slices.Chunk(content, max(12, len(content)/40)) {
		out = append(out, string(fragment))
	}
	return out
}
