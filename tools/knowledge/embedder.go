package knowledge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk/internal/httpclient"
)

// An Embedder turns texts into vectors that are near each other where the texts mean the same.
type Embedder interface {
	// Name identifies the model and its settings.
	Name() string
	// Embed returns a vector for each passage, followed by one for each query.
	Embed(ctx context.Context, passages, queries []string) ([][]float32, error)
}

// An Endpoint is an Embedder behind an OpenAI-compatible API, such as
// llama-server, Ollama or a hosted one.
type Endpoint struct {
	BaseURL       string // such as http://127.0.0.1:11434/v1; without a path, /v1 is added
	Model         string
	APIKey        string
	QueryPrefix   string // for models that are trained with one, such as "query: "
	PassagePrefix string
}

// Name implements Embedder.
func (e Endpoint) Name() string { return strings.TrimSpace(e.Model + " " + e.PassagePrefix) }

// Embed implements Embedder. A text that is too long for the model is shortened.
func (e Endpoint) Embed(ctx context.Context, passages, queries []string) ([][]float32, error) {
	var texts []string
	for _, text := range passages {
		texts = append(texts, e.PassagePrefix+text)
	}
	for _, text := range queries {
		texts = append(texts, e.QueryPrefix+text)
	}
	vectors, err := e.embed(ctx, texts)
	if err != nil {
		err = httpclient.WithoutURL(err)
		return nil, fmt.Errorf("the embeddings endpoint: %w", err)
	}
	return vectors, nil
}

func (e Endpoint) embed(ctx context.Context, texts []string) ([][]float32, error) {
	const attempts, shortest = 3, 200
	vectors, err := e.post(ctx, texts)
	for attempt := 1; ; attempt++ {
		refusal, refused := errors.AsType[*refusal](err)
		switch {
		case !refused:
			return vectors, err
		case refusal.tooLong() && len(texts) > 1:
			half := len(texts) / 2
			if vectors, err = e.embed(ctx, texts[:half]); err != nil {
				return nil, err
			}
			rest, err := e.embed(ctx, texts[half:])
			return append(vectors, rest...), err
		case refusal.tooLong() && len(texts[0]) > shortest:
			return e.embed(ctx, []string{strings.ToValidUTF8(texts[0][:len(texts[0])*2/3], "")})
		case attempt == attempts || refusal.status != http.StatusTooManyRequests && refusal.status < http.StatusBadGateway:
			return nil, err
		}
		select {
		case <-time.After(time.Duration(attempt*attempt) * time.Second):
		case <-ctx.Done():
			return nil, err
		}
		vectors, err = e.post(ctx, texts)
	}
}

type refusal struct {
	status int
	body   string
}

func (r *refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.body) }

// tooLong knows the wordings of llama-server, Ollama, vLLM and OpenAI, which share no code for it.
func (r *refusal) tooLong() bool {
	return r.status == http.StatusRequestEntityTooLarge || r.status != http.StatusTooManyRequests &&
		slices.ContainsFunc([]string{"too large", "too long", "context length", "context size", "maximum context"}, func(phrase string) bool {
			return strings.Contains(r.body, phrase)
		})
}

func (e Endpoint) post(ctx context.Context, texts []string) ([][]float32, error) {
	const timeout, maxReply = 5 * time.Minute, 64 << 20
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	address, err := url.Parse(e.BaseURL)
	if err != nil {
		return nil, err
	}
	if strings.Trim(address.Path, "/") == "" {
		address.Path = "/v1"
	}
	body, _ := json.Marshal(map[string]any{"model": e.Model, "input": texts})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.JoinPath("embeddings").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if e.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+e.APIKey)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		start, _ := io.ReadAll(io.LimitReader(resp.Body, 400))
		text := strings.ToValidUTF8(strings.TrimSpace(string(start)), "")
		if e.APIKey != "" {
			text = strings.ReplaceAll(text, e.APIKey, "[key]")
		}
		return nil, &refusal{resp.StatusCode, text}
	}
	var reply struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxReply)).Decode(&reply); err != nil {
		return nil, fmt.Errorf("its reply is not a list of embeddings: %w", err)
	}
	vectors := make([][]float32, len(texts))
	for _, item := range reply.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	return vectors, nil
}
