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
	"time"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
)

const (
	maxHits       = 8
	maxQueryChars = 400 // the limits of Brave and Tavily
	maxQueryWords = 50
	maxHitBytes   = 1500
)

// A Backend searches the web. It is told the query and nothing else of the thread.
type Backend interface {
	// Search returns what the search has cost also with an error.
	Search(ctx context.Context, query string) (Found, error)
}

// Found is the outcome of a search.
type Found struct {
	Hits  []Hit
	Usage werk.Usage // charged to the run
}

// A Hit is a page that was found.
type Hit struct {
	Title string `json:"title"`
	URL   string `json:"url"`
	Text  string `json:"text"`
}

type searchInput struct {
	Query string `json:"query" jsonschema:"What to search for, in a few words. It leaves the organisation, so put nothing private in it."`
}

func searchTool(backend Backend) werk.Tool {
	tool := werk.NewTool(searchName, "Searches the public web and returns the best pages, each with its title, address and an excerpt. "+
		"Use it when a question needs current or public facts, such as news, weather or prices. "+
		"Do not use it for the organisation's own data. It does not return whole pages; web_fetch does.",
		werk.Read, func(ctx context.Context, in searchInput) (werk.Result, error) {
			if query := strings.TrimSpace(in.Query); query == "" || utf8.RuneCountInString(query) > maxQueryChars || len(strings.Fields(query)) > maxQueryWords {
				return werk.Result{}, fmt.Errorf("the query must have 1 to %d characters, in at most %d words", maxQueryChars, maxQueryWords)
			}
			found, err := backend.Search(ctx, strings.TrimSpace(in.Query))
			if err != nil {
				return werk.Result{Usage: found.Usage}, fmt.Errorf("the search failed: %w", err)
			}
			return resultOf(found, werk.CallFrom(ctx).Whole)
		})
	tool.InputExamples = werk.Examples(searchInput{"weather Zurich today"})
	tool.Family, tool.Timeout = family, 90*time.Second
	return tool
}

func resultOf(found Found, whole bool) (result werk.Result, err error) {
	result.Usage = found.Usage
	hits, seen := []Hit{}, map[string]bool{}
	for _, hit := range found.Hits {
		u, err := parseURL(hit.URL)
		if err != nil || seen[u.String()] || len(hits) == maxHits {
			continue
		}
		seen[u.String()] = true
		hit = Hit{cmp.Or(strings.Join(strings.Fields(hit.Title), " "), u.Host), u.String(), strings.ToValidUTF8(hit.Text[:min(len(hit.Text), maxHitBytes)], "")}
		hits = append(hits, hit)
		result.Sources = append(result.Sources, werk.Source{Title: hit.Title, URL: hit.URL, Text: hit.Text})
	}
	if len(hits) == 0 {
		result.Text = "Nothing was found. Try other words."
	}
	if whole {
		result.Value, err = json.Marshal(map[string][]Hit{"rows": hits})
	}
	return result, err
}

// An apiError is an answer other than 200 from a backend.
type apiError struct {
	status int
	body   string
}

func (e *apiError) Error() string { return fmt.Sprintf("status %d: %s", e.status, e.body) }

// callAPI sends a GET, or a POST if there is a body, and decodes the answer.
// It tries once more after a pause if the service is busy.
func callAPI(ctx context.Context, address string, header http.Header, body, answer any) error {
	const pause, overloaded = 1500 * time.Millisecond, 529
	err := callOnce(ctx, address, header, body, answer)
	if e, ok := errors.AsType[*apiError](err); ok && (e.status == http.StatusTooManyRequests || e.status == overloaded) {
		select {
		case <-time.After(pause):
			return callOnce(ctx, address, header, body, answer)
		case <-ctx.Done():
		}
	}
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
		return &apiError{resp.StatusCode, strings.ToValidUTF8(strings.Join(strings.Fields(string(start)), " "), "")}
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxDownload)).Decode(answer); err != nil {
		return fmt.Errorf("the answer is not the expected JSON: %w", err)
	}
	return nil
}

func endpoint(base, standard, path string) string {
	return strings.TrimSuffix(cmp.Or(base, standard), "/") + path
}
