// Package exchange records the HTTP requests to a model and their responses,
// for a bug report.
package exchange

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
)

// An Exchange is one request and what came back. It holds no credential from
// the URL or the headers; the bodies are as they were sent.
type Exchange struct {
	URL            string            `json:"url"`
	RequestHeader  map[string]string `json:"request_header"`
	Request        string            `json:"request"`
	Status         int               `json:"status,omitempty"`
	ResponseHeader map[string]string `json:"response_header,omitempty"`
	Response       string            `json:"response"`
}

type recorderKey struct{}

// Record returns a context whose model requests are each passed to keep, once
// the response is closed.
func Record(ctx context.Context, keep func(Exchange)) context.Context {
	return context.WithValue(ctx, recorderKey{}, keep)
}

// Do sends a request that has GetBody, and records it if its context says so.
func Do(client *http.Client, req *http.Request) (*http.Response, error) {
	keep, recorded := req.Context().Value(recorderKey{}).(func(Exchange))
	if !recorded {
		return client.Do(req)
	}
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	sent, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	exchange := Exchange{
		URL:           req.URL.Scheme + "://" + req.URL.Host + req.URL.Path,
		RequestHeader: shown(req.Header),
		Request:       string(sent),
	}
	res, err := client.Do(req)
	if err != nil {
		keep(exchange)
		return nil, err
	}
	exchange.Status, exchange.ResponseHeader = res.StatusCode, shown(res.Header)
	res.Body = &recordedBody{body: res.Body, exchange: exchange, keep: keep}
	return res, nil
}

// harmless lists the headers whose values are kept. Any other may be a credential.
var harmless = []string{
	"Anthropic-Beta", "Anthropic-Version", "Content-Type", "Request-Id", "Retry-After", "User-Agent",
	"X-Amzn-Requestid", "X-Request-Id", "X-Should-Retry",
}

func shown(header http.Header) map[string]string {
	values := map[string]string{}
	for name := range header {
		values[name] = "[left out]"
		if slices.Contains(harmless, name) {
			values[name] = header.Get(name)
		}
	}
	return values
}

type recordedBody struct {
	body     io.ReadCloser
	received strings.Builder
	exchange Exchange
	keep     func(Exchange)
}

func (b *recordedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	b.received.Write(p[:n])
	return n, err
}

func (b *recordedBody) Close() error {
	b.exchange.Response = b.received.String()
	b.keep(b.exchange)
	return b.body.Close()
}
