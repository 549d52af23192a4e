package livecheck

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

const parcelSchema = `{"type":"object","properties":{"parcel":{"type":"string"}},"required":["parcel"]}`

func parcelTool(name, description string) werk.Definition {
	return werk.Definition{
		Name: name, Description: description, InputSchema: json.RawMessage(parcelSchema),
		InputExamples: []json.RawMessage{json.RawMessage(`{"parcel":"P1"}`)},
	}
}

// probeInstructions are long enough for any model to cache, if the model has a price for that.
func probeInstructions(info werk.ModelInfo) string {
	const instructions = "Use the tools. Answer in one sentence."
	if !pricesCacheReads(info) {
		return instructions
	}
	return instructions + strings.Repeat(" This sentence only fills the cache.", 700)
}

func pricesCacheReads(info werk.ModelInfo) bool { return info.Price != nil && info.Price.CacheRead > 0 }

func (c *checker) probe(question string) *werk.Prompt {
	return &werk.Prompt{
		System:    probeInstructions(c.info),
		Tools:     []werk.Definition{parcelTool("find_parcel", "Finds where a parcel is.")},
		Defers:    c.info.ToolReferences,
		Messages:  []werk.Message{userSays(question)},
		MaxTokens: c.replyTokens(),
	}
}

func (c *checker) replyTokens() int {
	return min(probeTokens, cmp.Or(c.info.MaxOutput, c.info.Context/4, probeTokens))
}

func userSays(text string) werk.Message {
	return werk.Message{Role: werk.RoleUser, Blocks: []werk.Block{{Type: werk.BlockText, Text: text}}}
}

// madeUpCall stands in for a call that the model did not make, or was not asked for.
func madeUpCall() []werk.Block {
	return []werk.Block{{Type: werk.BlockCall, ID: "call_1", Name: "find_parcel", Input: []byte(`{"parcel":"P7"}`)}}
}

// addTurn adds a reply to a prompt, and gives each of its calls the same result.
func addTurn(prompt *werk.Prompt, reply []werk.Block, result werk.Block) {
	turn, results := werk.Message{Role: werk.RoleAssistant}, werk.Message{Role: werk.RoleUser}
	for i, block := range reply {
		if block.Type == werk.BlockText && strings.TrimSpace(block.Text) == "" {
			continue
		}
		if block.Type == werk.BlockCall {
			block.ID = cmp.Or(block.ID, fmt.Sprint("call_", i))
			result.Type, result.ID = werk.BlockResult, block.ID
			results.Blocks = append(results.Blocks, result)
		}
		turn.Blocks = append(turn.Blocks, block)
	}
	prompt.Messages = append(prompt.Messages, turn, results)
}

func hasValidCalls(reply *werk.Reply) bool {
	calls := 0
	for _, block := range reply.Blocks {
		if block.Type != werk.BlockCall {
			continue
		}
		if werk.Validate(json.RawMessage(parcelSchema), block.Input) != nil {
			return false
		}
		calls++
	}
	return calls > 0 && reply.Stop == werk.StopCalls
}

func said(reply *werk.Reply) string {
	return fmt.Sprintf("it stopped with %s and said %q", reply.Stop, clip.To(reply.Text(), 100))
}

// toolLoop has the model call a tool and read its result, and reports whether it answers at all.
func (c *checker) toolLoop(ctx context.Context) bool {
	prompt := c.probe("Where is parcel P7?")
	first, err := c.ask(ctx, prompt)
	if err != nil {
		c.refuse("a call", err, "Check the model's name, address and settings, and that it takes tools.")
		return false
	}
	reply, called := first.Blocks, hasValidCalls(first)
	c.judge("a call", called, "the model made no valid call; "+said(first))
	if !called {
		reply = madeUpCall()
	}

	thought := slices.ContainsFunc(reply, func(b werk.Block) bool { return b.Type == werk.BlockThinking })
	addTurn(prompt, reply, werk.Block{Text: "The parcel is in Lisbon."})
	second, err := c.ask(ctx, prompt)
	if err != nil {
		check := "a call's result"
		if thought {
			check += " after replayed thinking"
		}
		c.refuse(check, err, "If a gateway is in between, it must pass replies and requests on unchanged.")
		return true
	}
	c.judge("a call's result", strings.Contains(second.Text(), "Lisbon"), "the answer lacks it; "+said(second))
	if thought {
		c.note("replayed thinking", Worked, "")
	} else {
		c.note("replayed thinking", Skipped, "the reply had no thinking")
	}
	c.cacheHit(second.Usage)
	return true
}

func (c *checker) cacheHit(usage werk.Usage) {
	const check = "a cache hit"
	switch {
	case usage.CacheReadTokens > 0:
		c.note(check, Worked, fmt.Sprintf("%d of %d tokens", usage.CacheReadTokens, usage.TotalInput()))
	case pricesCacheReads(c.info):
		c.report.Findings = append(c.report.Findings, Finding{
			check, Refused, "the second request read nothing from the cache, so each step pays for all before it",
			"Look for a gateway that changes the requests or drops their cache markers.",
		})
	default:
		c.note(check, Skipped, "the model has no price for cache reads")
	}
}

func (c *checker) deferredTool(ctx context.Context) {
	check := features[werk.FeatureDeferred].check
	if !c.info.ToolReferences {
		c.note(check, Skipped, "this model gets a found tool in its list of tools")
	}
	if !c.model.Info().ToolReferences {
		return
	}
	prompt := c.probe("How heavy is parcel P7? Use weigh_parcel once you have it.")
	prompt.Found = []werk.Definition{parcelTool("weigh_parcel", "Weighs a parcel.")}
	addTurn(prompt, madeUpCall(), werk.Block{Text: "Loaded: weigh_parcel", References: []string{"weigh_parcel"}})
	reply, err := c.ask(ctx, prompt)
	switch {
	case err != nil:
		c.refuse(check, err, "Raise limits.tool_tokens, so that no tool is deferred.")
	case c.dropped[werk.FeatureDeferred]:
	case pricesCacheReads(c.info) && reply.Usage.CacheReadTokens == 0:
		c.note(check, Unproven, "it was accepted, but nothing was read from the cache")
	default:
		called := slices.ContainsFunc(reply.Blocks, func(b werk.Block) bool { return b.Name == "weigh_parcel" })
		c.judge(check, called, "the model did not call it; "+said(reply))
	}
}

func (c *checker) image(ctx context.Context) {
	const check = "an image"
	if !c.info.Vision {
		c.note(check, Skipped, "vision is off for this model")
		return
	}
	var red bytes.Buffer
	square := image.NewPaletted(image.Rect(0, 0, 64, 64), color.Palette{color.RGBA{R: 255, A: 255}})
	_ = png.Encode(&red, square) // a buffer takes all that is written
	prompt := c.probe("What colour is parcel P7?")
	photo := werk.Media{Type: "image/png", Data: red.Bytes()}
	addTurn(prompt, madeUpCall(), werk.Block{Text: "Its photo:", Media: []werk.Media{photo}})
	reply, err := c.ask(ctx, prompt)
	if err != nil {
		c.refuse(check, err, "If the model takes no images, turn its vision off. Runs go on without a refused image.")
		return
	}
	c.judge(check, strings.Contains(strings.ToLower(reply.Text()), "red"), "it was shown a red square; "+said(reply))
}

func (c *checker) typedAnswer(ctx context.Context) {
	const (
		check  = "a typed answer"
		schema = `{"type":"object","properties":{"sum":{"type":"integer"}},"required":["sum"]}`
	)
	reply, err := c.ask(ctx, &werk.Prompt{
		Messages:  []werk.Message{userSays("What is 2 + 3? Answer with only JSON that fits this schema: " + schema)},
		Output:    json.RawMessage(schema),
		MaxTokens: c.replyTokens(),
	})
	if err != nil {
		c.refuse(check, err, "If a gateway is in between, let it pass the output format on, or ignore it.")
		return
	}
	fits := werk.Validate(json.RawMessage(schema), json.RawMessage(reply.Text())) == nil
	c.judge(check, fits, "a run might have to ask for a correction; "+said(reply))
}

func (c *checker) definitions(ctx context.Context, agent Agent) {
	check := "the definitions of " + agent.Name
	_, err := c.ask(ctx, &werk.Prompt{
		System: agent.Instructions, Tools: agent.Tools,
		Messages: []werk.Message{userSays("This is a test. Say OK.")}, MaxTokens: acceptanceTokens,
	})
	if err != nil {
		c.refuse(check, err, "Change or switch off the tool that the message names; they are numbered from 0 by name.")
		return
	}
	c.note(check, Worked, fmt.Sprintf("%d tools", len(agent.Tools)))
}
