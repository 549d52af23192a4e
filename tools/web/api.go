package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/werk/werk/internal/httpclient"
)

// callAPI sends a GET, or a POST if there is a body, and decodes the answer. It
// tries again while the service is busy, since a turn's searches run side by side.
func callAPI(ctx context.Context, address string, header http.Header, body, answer any) error {
	const attempts = 4
	_, err := httpclient.Retry(ctx, attempts, func() (any, error) {
		err := callOnce(ctx, address, header, body, answer)
		refusal, ok := errors.AsType[*httpclient.StatusError](err)
		if !ok || !httpclient.Busy(refusal.Status) {
			return nil, httpclient.Final(err)
		}
		return nil, httpclient.After(refusal.After, err)
	})
	return err
}

func callOnce(ctx context.Context, address string, header http.Header, body, answer any) error {
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		content, _ = json.Marshal(body)
		header.Set("Content-Type", "application/json")
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return errors.New("the backend's address is not a URL")
	}
	req.Header = header
	req.Header.Set("Accept", "application/json")
	// A redirect would take the key along.
	client := http.Client{CheckRedirect: httpclient.NoRedirects}
	resp, err := client.Do(req)
	if err != nil {
		return httpclient.WithoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		start, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
		text := strings.ToValidUTF8(strings.Join(strings.Fields(string(start)), " "), "")
		return &httpclient.StatusError{Status: resp.StatusCode, Body: text, After: httpclient.RetryAfter(resp.Header)}
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxDownload)).Decode(answer); err != nil {
		return fmt.Errorf("the answer is not the expected JSON: %w", err)
	}
	return nil
}

func endpoint(base, standard, path string) string {
	return strings.TrimSuffix(cmp.Or(base, standard), "/") + path
}
