package werk

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// A Model turns a prompt into a reply. It is safe for concurrent use.
type Model interface {
	Info() ModelInfo
	// Generate makes one attempt and passes text to onText as it arrives. It
	// returns a reply only when the whole of it has arrived. The loop retries,
	// as a *ModelError tells it to.
	Generate(ctx context.Context, p *Prompt, onText func(string)) (*Reply, error)
}

// ModelInfo is what the loop must know about a model.
type ModelInfo struct {
	Name      string
	Context   int    // the window in tokens; zero means 128,000
	MaxOutput int    // the longest reply in tokens; zero means a quarter of the window
	Price     *Price // required unless Local
	Local     bool   // runs on the user's own machines, so it may be free
	Vision    bool   // accepts images
	// Resembles is a known model that an unknown Name may be a misspelling of.
	Resembles string
	// ToolReferences reports that the model can load a deferred tool from a
	// reference in a result, which leaves the cached prefix as it is.
	ToolReferences bool
	// Fallback, if set, takes a run over when this model is overloaded, cannot
	// be reached, or declines to answer.
	Fallback Model
}

// A Prompt is one model request. A model must change nothing in it but Memo.
type Prompt struct {
	System string
	Tools  []Definition // sorted by name
	// Found holds the deferred tools that Messages refer to, in the order in
	// which they were found. It is empty without ModelInfo.ToolReferences.
	Found []Definition
	// Defers says that tools may be found later, so that a model can lay out
	// its first request as it will the others.
	Defers    bool
	Messages  []Message
	MaxTokens int
	// Output is the JSON Schema of the final answer, if that is typed. A model
	// may hold its reply to it. Messages state it too, and the loop validates.
	Output json.RawMessage
	// Memo is the model's own slot for what it has already encoded. While it is
	// set, System and Tools are the same and Found and Messages only grow.
	Memo any
}

// Role says who wrote a message.
type Role string

// The two roles. Results travel in a user message.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// A Message is one turn. It is never empty, and two in a row may share a role.
type Message struct {
	Role   Role
	Blocks []Block
}

// BlockType says which fields of a Block are set.
type BlockType string

// The block types.
const (
	BlockText     BlockType = "text"     // Text
	BlockCall     BlockType = "call"     // ID, Name, Input
	BlockResult   BlockType = "result"   // ID, Text, IsError, Media, References
	BlockThinking BlockType = "thinking" // Raw, and Text if it is a note; left out after a reset
	BlockOther    BlockType = "other"    // Raw; left out after a reset
)

// A Block is one part of a message.
type Block struct {
	Type BlockType `json:"type"`
	// Text of a call holds its arguments when they are not a JSON object. A
	// model passes them in Input as they came; the loop moves them here.
	Text  string          `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
	// Raw is the provider's own encoding. If set, it is sent back in place of
	// the other fields, until the next reset.
	Raw        json.RawMessage `json:"raw,omitempty"`
	IsError    bool            `json:"-"`
	Media      []Media         `json:"-"`
	References []string        `json:"-"` // names in Prompt.Found that this result loads
}

// Stop says why a reply ended. Any value but those below fails the run.
type Stop string

// The stop reasons that the loop acts on.
const (
	StopEnd       Stop = "end_turn"
	StopCalls     Stop = "tool_use" // the only one after which tools run
	StopMaxTokens Stop = "max_tokens"
	StopWindow    Stop = "model_context_window_exceeded"
	StopPause     Stop = "pause_turn" // keep the reply and ask again
	StopRefusal   Stop = "refusal"
	StopMalformed Stop = "schema_enforcement_failed" // discard the reply and ask again
	// StopInterrupted comes from no model. It marks the text of a reply that a cancel or the time limit cut short.
	StopInterrupted Stop = "interrupted"
)

// A Reply is a model's whole answer to one prompt.
type Reply struct {
	Blocks []Block `json:"blocks"`
	Stop   Stop    `json:"stop"`
	Detail string  `json:"detail,omitempty"` // the provider's words on a refusal
	// Usage is priced by the loop unless CostUSD is set. In the journal it is on the event.
	Usage Usage `json:"-"`
	// Model and Discarded are set by the loop. A discarded reply is logged and
	// billed, but its calls do not run and the model does not see it again.
	Model     string `json:"model,omitempty"`
	Discarded bool   `json:"discarded,omitempty"`
	// Independent is that of a plan's [Move].
	Independent bool `json:"independent,omitempty"`
	// Mistakes, set by the loop, say why a typed answer went back for correction.
	Mistakes []string `json:"mistakes,omitempty"`
}

// Text joins the reply's text blocks.
func (r *Reply) Text() string {
	texts := make([]string, 0, 4)
	for i := range r.Blocks {
		if r.Blocks[i].Type == BlockText {
			texts = append(texts, r.Blocks[i].Text)
		}
	}
	return strings.Join(texts, "") // which does not copy a single one
}

// Notes returns what the model wrote for people to read before its calls. The
// newest models put that into thinking blocks, and others into text.
func (r *Reply) Notes() string {
	var notes []string
	for _, block := range r.Blocks {
		isProse := block.Type == BlockText || block.Type == BlockThinking
		if isProse && strings.TrimSpace(block.Text) != "" {
			notes = append(notes, strings.TrimSpace(block.Text))
		}
	}
	return strings.Join(notes, "\n\n")
}

// Remedy is what the loop can do about a failed attempt.
type Remedy int

// The remedies.
const (
	GiveUp       Remedy = iota
	TryAgain            // overload, a rate limit, a lost connection, a stream cut short
	Shorten             // the prompt does not fit the window
	DropThinking        // an earlier thinking block is refused
	DropImages          // an image is refused
	DropFeature         // an optional feature is refused, and the model leaves it out from now on
)

// A Feature is a part of a request that a model can do without.
type Feature string

// The optional features.
const (
	FeatureExamples  Feature = "input_examples"    // without it, examples are part of the description
	FeatureDeferred  Feature = "deferred_tools"    // without it, finding a tool resets the cache
	FeatureNotes     Feature = "thinking_display"  // without it, notes before a call may stay hidden
	FeatureOutput    Feature = "structured_output" // without it, a typed answer is only validated
	FeatureReasoning Feature = "carried_reasoning" // without it, each step reasons afresh
)

// A ModelError is a failed attempt. Any other error from a model means GiveUp.
type ModelError struct {
	Err    error
	Remedy Remedy
	Status int           // the HTTP status, if there was one
	After  time.Duration // how long the provider asked us to wait
	Usage  Usage         // what the attempt used, as far as is known
	// Unreachable says that no server was found, where that is not worth another attempt.
	Unreachable bool
	// Feature is the one that was refused, if Remedy is DropFeature.
	Feature Feature
}

func (e *ModelError) Error() string { return e.Err.Error() }
func (e *ModelError) Unwrap() error { return e.Err }
