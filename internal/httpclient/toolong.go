package httpclient

import (
	"net/http"
	"slices"
	"strings"
)

// TooLong reports whether a server of models or embeddings has refused a request
// for its length. They share no code for that. An error inside a stream has status 0.
func TooLong(status int, body string) bool {
	phrases := []string{
		// Claude, Bedrock
		"prompt is too long", "input is too long", "exceed context limit", "many-image request", "too much media",
		// OpenAI, Ollama, vLLM
		"context_length_exceeded", "context length", "maximum context", "maximum input length",
		"tokens per request", "maximum model length",
		"exceed_context_size", "max context size", "too large to process", // llama-server
		"too many tokens", "too many input tokens",
	}
	body = strings.ToLower(body)
	// A limit on tokens a minute is worded alike, and waiting helps there.
	isRateLimit := status == http.StatusTooManyRequests || strings.Contains(body, "please wait")
	return status == http.StatusRequestEntityTooLarge ||
		!isRateLimit && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
}
