package knowledge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"sort"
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
	Price         float64 // US dollars for a million tokens
}

// costKey holds a *float64 in a context, to which an Endpoint adds what each reply has cost.
type costKey struct{}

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
	const attempts, shortest, longestWait = 5, 200, time.Minute
	vectors, err := httpclient.Retry(ctx, attempts, func() ([][]float32, error) {
		vectors, err := e.post(ctx, texts)
		refusal, refused := errors.AsType[*httpclient.StatusError](err)
		if !refused || isTooLong(err) || !mayPass(refusal) || refusal.After > longestWait {
			return vectors, httpclient.Final(err)
		}
		return nil, httpclient.After(refusal.After, err)
	})
	switch {
	case isTooLong(err) && len(texts) > 1:
		half := len(texts) / 2
		first, err := e.embed(ctx, texts[:half])
		if err != nil {
			return nil, err
		}
		rest, err := e.embed(ctx, texts[half:])
		return append(first, rest...), err
	case isTooLong(err) && len(texts[0]) > shortest:
		return e.embed(ctx, []string{strings.ToValidUTF8(texts[0][:len(texts[0])*2/3], "")})
	}
	return vectors, err
}

func isTooLong(err error) bool {
	refusal, refused := errors.AsType[*httpclient.StatusError](err)
	return refused && httpclient.TooLong(refusal.Status, refusal.Body)
}

// mayPass is false for an empty account, and for llama-server without --embeddings.
func mayPass(r *httpclient.StatusError) bool {
	return httpclient.Busy(r.Status) && r.Status != http.StatusNotImplemented &&
		!strings.Contains(r.Body, "insufficient_quota")
}

// A redirect would send the documents to an address that nobody has named.
var client = &http.Client{CheckRedirect: httpclient.NoRedirects, Timeout: 5 * time.Minute}

func (e Endpoint) post(ctx context.Context, texts []string) ([][]float32, error) {
	const maxReply, maxMessage = 64 << 20, 400
	address, err := url.Parse(e.BaseURL)
	if err != nil {
		return nil, err
	}
	address.Path = cmp.Or(strings.TrimRight(address.Path, "/"), "/v1")
	if path.Base(address.Path) != "embeddings" {
		address = address.JoinPath("embeddings")
	}
	body, _ := json.Marshal(map[string]any{"model": e.Model, "input": texts})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header["Idempotency-Key"] = nil // lets net/http send it again if an idle connection has closed
	if e.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+e.APIKey)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		text := strings.TrimSpace(string(data))
		if e.APIKey != "" {
			text = strings.ReplaceAll(text, e.APIKey, "[key]")
		}
		text = strings.ToValidUTF8(text[:min(len(text), maxMessage)], "")
		return nil, &httpclient.StatusError{
			Status: resp.StatusCode, Body: text, After: httpclient.RetryAfter(resp.Header),
		}
	}
	vectors, tokens, err := decodeEmbeddings(data, len(texts))
	if cost, ok := ctx.Value(costKey{}).(*float64); ok && err == nil {
		const bytesPerToken = 3 // for a server that does not count; on the high side
		*cost += e.Price * float64(cmp.Or(tokens, len(body)/bytesPerToken)) / 1e6
	}
	return vectors, err
}

func decodeEmbeddings(data []byte, count int) (vectors [][]float32, tokens int, err error) {
	var reply struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
		Usage struct {
			Total int `json:"total_tokens"`
		}
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return nil, 0, fmt.Errorf("its reply is not a list of embeddings: %w", err)
	}
	if len(reply.Data) != count {
		return nil, 0, fmt.Errorf("its reply has %d embeddings for %d texts", len(reply.Data), count)
	}
	// Some servers send no index.
	sort.SliceStable(reply.Data, func(a, b int) bool { return reply.Data[a].Index < reply.Data[b].Index })
	for _, item := range reply.Data {
		vectors = append(vectors, item.Embedding)
	}
	return vectors, reply.Usage.Total, nil
}
