// Package wire is what the providers share on the way to a server and back:
// bodies that are encoded once, HTTP, server-sent events and errors.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// A Body is a request body in segments, which later requests share. A segment
// must never change, since the transport may read it after the response has come.
type Body [][]byte

// Len is the size in bytes.
func (b Body) Len() int64 {
	var n int64
	for _, segment := range b {
		n += int64(len(segment))
	}
	return n
}

// Open returns a reader of the whole body.
func (b Body) Open() (io.ReadCloser, error) {
	return &bodyReader{net.Buffers(slices.Clone(b))}, nil
}

type bodyReader struct{ unread net.Buffers }

func (r *bodyReader) Read(p []byte) (int, error) { return r.unread.Read(p) }
func (r *bodyReader) Close() error               { return nil }

// gatheringConn hands a Body's segments to the kernel as they are. Without
// TLS, net/http would copy each request through a new buffer of 32 KiB.
type gatheringConn struct{ net.Conn }

func (c gatheringConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*bodyReader); ok && Body(body.unread).Len() == limited.N {
			return body.unread.WriteTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, r)
}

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
