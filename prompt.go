package werk

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

const dryRunNotice = "This is a dry run. Tools that read are real. " +
	"Tools that write only show what they would do, so never say that a write has happened."

// prompt returns the next request. If it cannot simply add to the last one, one
// reset event records why.
func (s stepper) prompt(ctx context.Context, remedy Remedy) (*Prompt, error) {
	c, set := s.conversation, s.tools
	system := s.systemPrompt()
	tools, found := set.loaded, c.foundTools(set)
	if !set.model.ToolReferences && len(found) > 0 {
		tools = slices.SortedFunc(slices.Values(slices.Concat(tools, found)), byDefinitionName)
		found = nil
	}
	fixedBytes := len(system) + definitionBytes(tools) + definitionBytes(found)
	c.fixedBytes = fixedBytes
	c.extend(set)

	var reason string
	switch {
	case remedy == DropThinking:
		reason = "the provider refused earlier thinking"
	case remedy == DropImages:
		reason = "the provider refused an image"
	case remedy == DropFeature:
		reason = "the provider refused an optional feature"
	case c.rewritten != "":
		reason = c.rewritten
	case set.digest() != c.prefix.Digest || system != c.prefix.System || len(tools) != len(c.prefix.Tools):
		reason = "the model, the instructions or the tools changed"
	}
	trim, why := s.shorten(remedy == Shorten, reason != "")
	if why == "" && remedy == Shorten {
		return nil, limitf("window", "the conversation does not fit the model's context window")
	}
	if why == "" {
		trim = c.prefix.Trim
		trim.Squeeze = 0
	}
	if remedy == DropImages {
		trim.Blind = len(c.entries)
	}

	if err := s.sumUp(ctx, trim.Dropped); err != nil {
		return nil, err
	}

	reason = cmp.Or(reason, why, c.rewritten)
	if reason != "" {
		prefix := &Prefix{
			Digest: set.digest(), Model: set.model.Name, System: system, Tools: definitionNames(tools), Trim: trim,
		}
		event := Event{Type: EventReset, Text: reason, Prefix: prefix}
		if c.prefix.Digest == "" {
			event.Type, event.Text = EventPrefix, ""
		}
		if err := s.record(event); err != nil {
			return nil, err
		}
		c.fixedBytes = fixedBytes
		c.extend(set)
	}
	c.prompt.System, c.prompt.Tools, c.prompt.Found = system, tools, found
	c.prompt.Defers, c.prompt.Output = len(set.deferred) > 0, s.start.OutputSchema
	return &c.prompt, nil
}

func (s stepper) systemPrompt() string {
	system := s.tools.agent.Instructions
	if notice := s.tools.unavailableNotice(); notice != "" {
		system = strings.TrimSpace(system + "\n\n" + notice)
	}
	if s.DryRun {
		system = strings.TrimSpace(system + "\n\n" + dryRunNotice)
	}
	return system
}

func definitionBytes(definitions []Definition) (size int) {
	for _, d := range definitions {
		size += d.bytes()
	}
	return size
}
