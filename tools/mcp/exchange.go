package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/werk/werk/internal/sse"
)

var errTooLarge = fmt.Errorf("the server sent a message of more than %d MiB", maxMessageBytes>>20)

// An exchange is what the transport saw of one request. The SDK tells neither
// of the two things that it holds: whether the request may have reached the
// server, and the response's own bytes, with every digit and in their order.
type exchange struct {
	mu        sync.Mutex
	delivered bool
	tooLarge  bool
	received  []byte              // a JSON-RPC message, or server-sent events that hold one
	hide      func(string) string // takes a user's credentials out of it; nil for a shared login
}

type exchangeKey struct{}

func withExchange(ctx context.Context) (context.Context, *exchange) {
	e := &exchange{}
	return context.WithValue(ctx, exchangeKey{}, e), e
}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

func (e *exchange) markDelivered() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.delivered = true
}

func (e *exchange) hideWith(hide func(string) string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.hide = hide
}

// hidden returns a text that the server has sent in the course of the request, without the user's credentials.
func (e *exchange) hidden(text string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hide == nil {
		return text
	}
	return e.hide(text)
}

func (e *exchange) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tooLarge = e.tooLarge || len(e.received)+len(data) > maxMessageBytes
	if e.tooLarge {
		return 0, errTooLarge
	}
	e.received = append(e.received, data...)
	return len(data), nil
}

// A response is how a request ended. If the server did not answer, lost says why.
type response struct {
	Result    json.RawMessage `json:"result"`
	Error     *jsonrpc.Error  `json:"error"`
	lost      error
	delivered bool
}

// response returns the server's answer, or else the SDK's error.
func (e *exchange) response(sdkErr error) response {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tooLarge {
		return response{lost: errTooLarge, delivered: true}
	}
	if e.hide != nil {
		e.received = []byte(e.hide(string(e.received)))
	}
	messages := [][]byte{e.received}
	if !bytes.HasPrefix(bytes.TrimSpace(e.received), []byte("{")) {
		messages = eventData(e.received)
	}
	for _, message := range messages {
		answer := response{delivered: true}
		if json.Unmarshal(message, &answer) == nil && (answer.Result != nil || answer.Error != nil) {
			return answer
		}
	}
	return response{lost: sdkErr, delivered: e.delivered}
}

func eventData(stream []byte) [][]byte {
	var events [][]byte
	for event := range sse.Events(bytes.NewReader(stream), len(stream)+1) { // so that it cannot fail
		events = append(events, bytes.Clone(event.Data))
	}
	return events
}
