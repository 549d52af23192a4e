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
)

// SearXNG searches through an instance of SearXNG that has the json format switched on.
type SearXNG struct{ BaseURL string }

// Search implements Backend.
func (s SearXNG) Search(ctx context.Context, query string) (Found, error) {
	var answer struct {
		Results      []plainHit
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	err := callAPI(ctx, endpoint(s.BaseURL, "", "/search?format=json&q="+url.QueryEscape(query)), http.Header{}, nil, &answer)
	if e, ok := errors.AsType[*apiError](err); ok && e.status == http.StatusForbidden {
		err = errors.New("SearXNG refuses it; add json to search.formats in its settings.yml")
	} else if err == nil && len(answer.Results) == 0 && len(answer.Unresponsive) > 0 {
		err = fmt.Errorf("the engines of SearXNG did not answer: %v", answer.Unresponsive)
	}
	return foundOf(answer.Results), err
}

// Tavily searches through Tavily's API.
type Tavily struct {
	APIKey  string
	BaseURL string // empty means Tavily's own
}

// Search implements Backend.
func (t Tavily) Search(ctx context.Context, query string) (Found, error) {
	var answer struct{ Results []plainHit }
	err := callAPI(ctx, endpoint(t.BaseURL, "https://api.tavily.com", "/search"), http.Header{"Authorization": {"Bearer " + t.APIKey}},
		map[string]any{"query": query, "max_results": maxHits}, &answer)
	return foundOf(answer.Results), err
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
	return found, err
}
