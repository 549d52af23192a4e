package web

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
)

// The list prices of one search in January 2027. Only a search that succeeds is billed.
const braveSearchUSD, tavilySearchUSD = 0.005, 0.008

func billed(found Found, price float64, err error) (Found, error) {
	if err == nil {
		found.Usage = werk.Usage{CostUSD: price}
	}
	return found, err
}

// SearXNG searches through an instance of SearXNG that has the json format switched on.
type SearXNG struct{ BaseURL string }

// Search implements Backend.
func (s SearXNG) Search(ctx context.Context, query string) (Found, error) {
	var answer struct {
		Results      []plainHit
		Infoboxes    []struct{ Infobox, ID, Content string } // where Wikipedia's hit goes
		Unresponsive [][]string                              `json:"unresponsive_engines"`
	}
	address := endpoint(s.BaseURL, "", "/search?format=json&q="+url.QueryEscape(withoutCommands(query)))
	err := callAPI(ctx, address, http.Header{}, nil, &answer)
	var boxes []plainHit
	for _, box := range answer.Infoboxes {
		boxes = append(boxes, plainHit{box.Infobox, box.ID, box.Content})
	}
	found := foundOf(append(boxes, answer.Results...))
	refusal, refused := errors.AsType[*httpclient.StatusError](err)
	switch {
	case refused && refusal.Status == http.StatusForbidden:
		err = errors.New("SearXNG refuses it; add json to search.formats in its settings.yml")
	case refused && refusal.Status == http.StatusTooManyRequests:
		err = errors.New("SearXNG takes werk for a bot; " +
			"add werk's address to pass_ip in its limiter.toml, or turn server.limiter off")
	case err == nil && len(found.Hits) == 0 && len(answer.Unresponsive) > 0:
		err = fmt.Errorf("the engines of SearXNG did not answer: %v", answer.Unresponsive)
	}
	return found, err
}

// withoutCommands quotes the words that SearXNG would obey rather than search for:
// <500 is a timeout, :fr a language, and !name picks an engine, even a disabled one.
func withoutCommands(query string) string {
	words := strings.FieldsFunc(query, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	for i, word := range words {
		if strings.ContainsAny(word[:1], "<:!") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// Tavily searches through Tavily's API.
type Tavily struct {
	APIKey  string
	BaseURL string // empty means Tavily's own
}

// MaxCostUSD is the price of one search.
func (Tavily) MaxCostUSD() float64 { return tavilySearchUSD }

// Search implements Backend.
func (t Tavily) Search(ctx context.Context, query string) (Found, error) {
	var answer struct{ Results []plainHit }
	err := callAPI(ctx, endpoint(t.BaseURL, "https://api.tavily.com", "/search"),
		http.Header{"Authorization": {"Bearer " + t.APIKey}},
		map[string]any{"query": query, "max_results": maxHits, "search_depth": "basic"}, &answer)
	return billed(foundOf(answer.Results), tavilySearchUSD, err)
}

type plainHit struct{ Title, URL, Content string }

func foundOf(results []plainHit) (found Found) {
	for _, r := range results {
		found.Hits = append(found.Hits, Hit{r.Title, r.URL, r.Content})
	}
	return found
}

// Brave searches through the Brave Search API.
type Brave struct {
	APIKey  string
	BaseURL string // empty means Brave's own
}

// MaxCostUSD is the price of one search.
func (Brave) MaxCostUSD() float64 { return braveSearchUSD }

// Search implements Backend.
func (b Brave) Search(ctx context.Context, query string) (found Found, err error) {
	var answer struct {
		Web struct {
			Results []struct {
				Title, URL, Description string
				Extra                   []string `json:"extra_snippets"`
			}
		}
	}
	parameters := url.Values{"q": {query}, "count": {strconv.Itoa(maxHits)}, "text_decorations": {"false"}}
	err = callAPI(ctx, endpoint(b.BaseURL, "https://api.search.brave.com", "/res/v1/web/search?"+parameters.Encode()),
		http.Header{"X-Subscription-Token": {b.APIKey}}, nil, &answer)
	for _, r := range answer.Web.Results {
		text := strings.Join(append([]string{r.Description}, r.Extra...), "\n")
		found.Hits = append(found.Hits, Hit{html.UnescapeString(r.Title), r.URL, html.UnescapeString(text)})
	}
	return billed(found, braveSearchUSD, err)
}
