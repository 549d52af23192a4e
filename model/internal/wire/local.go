package wire

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
)

// Servers of open models hide two losses behind a normal reply. This file finds them.

// TrueStop returns StopMaxTokens for calls that ran into the limit on output.
// vLLM and Ollama report those as complete, vLLM even with half their arguments.
func TrueStop(stop werk.Stop, reported werk.Usage, maxTokens int) werk.Stop {
	if stop == werk.StopCalls && reported.OutputTokens >= maxTokens {
		return werk.StopMaxTokens
	}
	return stop
}

// OnOllamasPort reports whether the endpoint is where Ollama listens by default.
func (e *Endpoint) OnOllamasPort() bool { return e.URL.Port() == "11434" }

// CheckOllamaWindow fails a reply for which Ollama may have dropped the start of
// the conversation. It does so, with no sign, when its window is too small.
func (e *Endpoint) CheckOllamaWindow(ctx context.Context, info werk.ModelInfo, request Body) error {
	const smallestWindow, defaultContext, fewestBytesAToken = 2048, 128_000, 2
	mostTokens := int(request.Len()) / fewestBytesAToken
	if mostTokens < smallestWindow {
		return nil
	}
	window, assumed := e.ollamaWindow(ctx, info.Name), cmp.Or(info.Context, defaultContext)
	if window == 0 || window >= assumed || window > mostTokens {
		return nil
	}
	return &werk.ModelError{Err: fmt.Errorf("the conversation may have been cut: "+
		"Ollama runs %s with a window of %d tokens, not %d; "+
		"raise OLLAMA_CONTEXT_LENGTH, or set the model's context to %[2]d", info.Name, window, assumed)}
}

// ollamaWindow returns the window of a model that is loaded, or zero.
func (e *Endpoint) ollamaWindow(ctx context.Context, name string) int {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	address := *e.URL
	root, _, _ := strings.Cut(address.Path, "/v1/")
	address.Path, address.RawPath = root+"/api/ps", ""
	res, err := e.client.Do((&http.Request{
		Method: http.MethodGet, URL: &address, Header: e.Header.Clone(),
	}).WithContext(ctx))
	if err != nil {
		return 0
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, 1<<20))
	for _, loaded := range gjson.GetBytes(body, "models").Array() {
		tag := loaded.Get("name").Str
		if strings.EqualFold(tag, name) || strings.EqualFold(tag, name+":latest") {
			return Tokens(loaded.Get("context_length"))
		}
	}
	return 0
}
