package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/shape"
)

const (
	maxHits       = 8
	maxQueryChars = 400 // the limits of Brave and Tavily
	maxQueryWords = 50
	maxHitBytes   = 1500
)

// A Backend searches the web. It is told the query and nothing else of the thread.
// One that costs money also has the method MaxCostUSD() float64, for [werk.Tool.MaxCostUSD].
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

func searchTool(backend Backend, allowed hosts) werk.Tool {
	const description = "Searches the public web and returns the best pages, each with its title, " +
		"address and an excerpt. " +
		"Use it when a question needs current or public facts, such as news, weather or prices. " +
		"Do not use it for the organisation's own data. It does not return whole pages; web_fetch does."
	search := func(ctx context.Context, in searchInput) (werk.Result, error) {
		query := strings.TrimSpace(in.Query)
		if query == "" || utf8.RuneCountInString(query) > maxQueryChars || len(strings.Fields(query)) > maxQueryWords {
			const limits = "the query must have 1 to %d characters, in at most %d words"
			return werk.Result{}, fmt.Errorf(limits, maxQueryChars, maxQueryWords)
		}
		found, err := backend.Search(ctx, query)
		if err != nil {
			return werk.Result{Usage: found.Usage}, fmt.Errorf("the search failed: %w", err)
		}
		return resultOf(found, werk.CallFrom(ctx).Whole)
	}
	tool := werk.NewTool(searchName, description, werk.Read, search)
	tool.OutputSchema = shape.Rows("title", "url", "text")
	tool.InputExamples = werk.Examples(searchInput{"weather Zurich today"})
	tool.Family, tool.Public, tool.Timeout = family, true, 90*time.Second
	tool.Describe = werk.Typed(func(ctx context.Context, in searchInput) (action werk.Action, _ error) {
		call := werk.CallFrom(ctx)
		consult(call, allowed, func(l *ledger) {
			action.NeedsApproval = queryNeedsApproval(in.Query, call.Touched(), l.knowsWord)
		})
		return action, nil
	})
	if paid, ok := backend.(interface{ MaxCostUSD() float64 }); ok {
		tool.MaxCostUSD = paid.MaxCostUSD()
	}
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
		hit.Title = cmp.Or(strings.Join(strings.Fields(hit.Title), " "), u.Host)
		hit.URL = u.String()
		hit.Text = strings.ToValidUTF8(hit.Text[:min(len(hit.Text), maxHitBytes)], "")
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
