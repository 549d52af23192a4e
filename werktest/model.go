package werktest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rowtable"
)

// A Model is a scripted [werk.Model] that needs no server. It is free unless
// ModelInfo gives it a price.
type Model struct {
	ModelInfo werk.ModelInfo
	// Respond returns the reply to a prompt. It may be called concurrently.
	Respond func(ctx context.Context, p *werk.Prompt) (werk.Reply, error)

	mu      sync.Mutex
	prompts []werk.Prompt
	calls   int
}

// Script returns a model that gives the nth reply to a conversation with n
// replies so far. It keeps no position, so it can serve many threads and a run
// that is resumed. Past its end, it fails the run.
func Script(replies ...werk.Reply) *Model {
	return &Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
		step := 0
		for _, message := range p.Messages {
			if message.Role == werk.RoleAssistant {
				step++
			}
		}
		if step >= len(replies) {
			return werk.Reply{}, fmt.Errorf("the script has only %d replies", len(replies))
		}
		return replies[step], nil
	}}
}

// Say is a final answer.
func Say(text string) werk.Reply {
	return werk.Reply{Stop: werk.StopEnd, Blocks: []werk.Block{{Type: werk.BlockText, Text: text}}}
}

// Call is a reply that calls one tool with JSON arguments.
func Call(tool, input string) werk.Reply {
	return werk.Reply{
		Stop: werk.StopCalls, Blocks: []werk.Block{{Type: werk.BlockCall, Name: tool, Input: json.RawMessage(input)}},
	}
}

// Together joins text from [Say] and calls from [Call] into one reply.
func Together(parts ...werk.Reply) werk.Reply {
	joined := werk.Reply{Stop: werk.StopEnd}
	for _, part := range parts {
		joined.Blocks = append(joined.Blocks, part.Blocks...)
		if part.Stop == werk.StopCalls {
			joined.Stop = werk.StopCalls
		}
	}
	return joined
}

// JSON returns the value behind a result that the model got as a table, and any other text as it is.
func JSON(result string) string { return rowtable.Parse(result) }

// Info implements [werk.Model].
func (m *Model) Info() werk.ModelInfo {
	info := m.ModelInfo
	info.Local = true
	if info.Name == "" {
		info.Name = "scripted"
	}
	return info
}

// Generate implements [werk.Model]. It streams text word by word, and gives
// calls without an ID the IDs call_1, call_2 and so on.
func (m *Model) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	m.mu.Lock()
	m.prompts = append(m.prompts, *p)
	m.mu.Unlock()
	reply, err := m.Respond(ctx, p)
	if err != nil {
		return nil, err
	}
	reply.Blocks = slices.Clone(reply.Blocks)
	for i, block := range reply.Blocks {
		if block.Type == werk.BlockText {
			for word := range strings.SplitAfterSeq(block.Text, " ") {
				onText(word)
			}
		}
		if block.Type == werk.BlockCall && block.ID == "" {
			m.mu.Lock()
			m.calls++
			reply.Blocks[i].ID = fmt.Sprintf("call_%d", m.calls)
			m.mu.Unlock()
		}
	}
	return &reply, nil
}

// Prompts returns every prompt so far.
func (m *Model) Prompts() []werk.Prompt {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.prompts)
}

// Results returns the results in the latest prompt, oldest first.
func (m *Model) Results() []werk.Block {
	prompts := m.Prompts()
	if len(prompts) == 0 {
		return nil
	}
	var results []werk.Block
	for _, message := range prompts[len(prompts)-1].Messages {
		for _, block := range message.Blocks {
			if block.Type == werk.BlockResult {
				results = append(results, block)
			}
		}
	}
	return results
}
