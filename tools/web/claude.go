package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
)

const (
	claudeSearchUSD = 0.01 // for each search, beside the tokens
	claudeMaxTokens = 4000
	// claudeMaxInput allows for the pages of one search, which the request cannot limit.
	claudeMaxInput = 100_000

	claudeInstructions = "Search the web once for the user's text. " +
		"Then report the facts that the results give on it, " +
		"briefly, from several results, and citing each. Do not ask questions."
)

// Claude searches through Claude's own search tool, in a request of its own
// that holds only the query.
type Claude struct {
	APIKey  string
	BaseURL string // empty means Anthropic's own
	Model   string
	Price   *werk.Price // of Model
	// Env replaces os.Getenv as the source of ANTHROPIC_WORKSPACE_ID, and of the key that it belongs to.
	Env func(name string) string
}

type claudeAnswer struct {
	Content []struct {
		Type, Text string
		Content    json.RawMessage // of a search result: its pages, or an error
		Citations  []struct {
			URL, Title string
			CitedText  string `json:"cited_text"`
		}
	}
	Usage struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		Server     struct {
			Searches int `json:"web_search_requests"`
		} `json:"server_tool_use"`
	}
}

// MaxCostUSD is the price of a search with very long pages and the longest answer.
func (c Claude) MaxCostUSD() float64 {
	return claudeSearchUSD + c.Price.Cost(werk.Usage{InputTokens: claudeMaxInput, OutputTokens: claudeMaxTokens})
}

// Search implements Backend. The pages come encrypted, so a hit's text is
// the short quotes that Claude gives of it, and what Claude draws from them.
func (c Claude) Search(ctx context.Context, query string) (Found, error) {
	answer, err := c.ask(ctx, query)
	if err != nil {
		return Found{}, err
	}
	used := answer.Usage
	usage := werk.Usage{
		InputTokens: used.Input, OutputTokens: used.Output,
		CacheReadTokens: used.CacheRead, CacheWriteTokens: used.CacheWrite,
	}
	usage.CostUSD = c.Price.Cost(usage) + claudeSearchUSD*float64(used.Server.Searches)
	hits, err := answer.hits()
	return Found{hits, usage}, err
}

// ask tries again while the service is busy, since a turn's searches run side by side.
func (c Claude) ask(ctx context.Context, query string) (*claudeAnswer, error) {
	const attempts = 4
	config := model.Config{BaseURL: cmp.Or(c.BaseURL, "https://api.anthropic.com"), APIKey: c.APIKey, Env: c.Env}
	request := map[string]any{
		"model": c.Model, "max_tokens": claudeMaxTokens, "system": claudeInstructions,
		"messages": []any{map[string]string{"role": "user", "content": query}},
		"tools":    []any{map[string]any{"type": "web_search_20250305", "name": "web_search", "max_uses": 1}},
	}
	return httpclient.Retry(ctx, attempts, func() (*claudeAnswer, error) {
		answer := &claudeAnswer{}
		failure, failed := errors.AsType[*werk.ModelError](anthropic.Send(ctx, config, request, answer))
		switch {
		case !failed:
			return answer, nil
		case failure.Remedy == werk.TryAgain && failure.Status != 0: // a lost answer may have been billed
			return nil, httpclient.After(failure.After, failure)
		}
		return nil, httpclient.Final(failure)
	})
}

// hits returns the pages that are quoted, and then the others.
func (a *claudeAnswer) hits() ([]Hit, error) {
	var quoted, others []Hit
	failure := errors.New("the model did not search")
	for _, block := range a.Content {
		for _, citation := range block.Citations {
			i := slices.IndexFunc(quoted, func(h Hit) bool { return h.URL == citation.URL })
			if i < 0 {
				i, quoted = len(quoted), append(quoted, Hit{Title: citation.Title, URL: citation.URL})
			}
			summary := "Summary: " + strings.TrimSpace(block.Text)
			for _, line := range []string{summary, "Quote: " + html.UnescapeString(citation.CitedText)} {
				if !strings.Contains(quoted[i].Text, line) {
					quoted[i].Text = strings.TrimSpace(quoted[i].Text + "\n" + line)
				}
			}
		}
		if block.Type != "web_search_tool_result" {
			continue
		}
		var pages []Hit
		var refusal struct {
			Code string `json:"error_code"`
		}
		if json.Unmarshal(block.Content, &pages) == nil {
			others, failure = append(others, pages...), nil
		} else if json.Unmarshal(block.Content, &refusal) == nil && failure != nil {
			failure = fmt.Errorf("the search service answered %s", refusal.Code)
		}
	}
	return append(quoted, others...), failure
}
