package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// Element encodes the ith element of an array, with the comma before it.
func Element(i int, v any) ([]byte, error) { return rawjson.Append([]byte(","[:min(i, 1)]), v) }

// OpenObject encodes a request's own fields and the user's extra ones, and
// leaves the object open for more. The reserved fields come with each request.
func OpenObject(own, extra map[string]any, reserved ...string) ([]byte, error) {
	for name, value := range extra {
		if _, taken := own[name]; taken || slices.Contains(reserved, name) {
			return nil, fmt.Errorf("params cannot set %q, which werk sets itself", name)
		}
		own[name] = value
	}
	object, err := rawjson.Marshal(own)
	if err != nil {
		return nil, fmt.Errorf("params: %w", err)
	}
	return object[:len(object)-1], nil
}

// DescriptionWithExamples is for a model that has no field for input examples.
func DescriptionWithExamples(d werk.Definition) string {
	lines := []string{d.Description}
	for _, example := range d.InputExamples {
		lines = append(lines, "Example input: "+string(example))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// ImagesOf introduces the images of a call's result where they follow it in the user's turn.
func ImagesOf(call string) string { return "[Images from the result of call " + call + ":]" }

// ToolCache remembers the encoding of the tool lists that a model was last
// given, so that all runs of an agent share one copy.
type ToolCache struct {
	mu      sync.Mutex
	entries []encodedTools
}

type encodedTools struct {
	tools   []werk.Definition
	without Features
	encoded []byte
}

// A ToolShape gives a tool the form in which an API takes it.
type ToolShape func(d werk.Definition, last bool) any

const cachedToolLists = 16

// Get returns the tools as a JSON array, each in the form that shape gives it.
// That form may depend on nothing but the features that are left out.
func (c *ToolCache) Get(tools []werk.Definition, without Features, shape ToolShape) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if entry.without == without && slices.EqualFunc(entry.tools, tools, sameDefinition) {
			return entry.encoded, nil
		}
	}
	shaped := make([]any, len(tools))
	for i, d := range tools {
		shaped[i] = shape(d, i == len(tools)-1)
	}
	encoded, err := rawjson.Marshal(shaped)
	if err != nil {
		return nil, fmt.Errorf("encoding the tools: %w", err)
	}
	entry := encodedTools{slices.Clone(tools), without, encoded}
	c.entries = slices.Insert(c.entries[:min(len(c.entries), cachedToolLists-1)], 0, entry)
	return encoded, nil
}

func sameDefinition(a, b werk.Definition) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.InputSchema, b.InputSchema) &&
		slices.EqualFunc(a.InputExamples, b.InputExamples, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) })
}
