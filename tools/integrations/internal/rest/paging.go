package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/tools/integrations"
)

const defaultMaxPages = 20

// paging is a compiled [integrations.Paging].
type paging struct {
	maxPages                   int
	items, next, params, while *expr.Template
}

func compilePaging(d *integrations.Declaration, config integrations.Paging) *paging {
	if config.Next != "" && config.Params != nil {
		d.Fail(errors.New("use either next or params"), "paging")
	}
	d.Scope = d.Scope.With("page", "count")
	return &paging{
		maxPages: cmp.Or(max(config.MaxPages, 0), defaultMaxPages),
		items:    d.Text(cmp.Or(config.Items, "{{ response }}"), "paging", "items"),
		next:     d.Text(config.Next, "paging", "next"),
		params:   d.Value(config.Params, "paging", "params"),
		while:    d.Text(config.While, "paging", "while"),
	}
}

// readPages takes the items of a first response, and of the pages that follow it.
func (o *operation) readPages(
	ctx context.Context, call *werk.Call, request *Request, response *Response,
) (werk.Result, error) {
	vars := integrations.Vars(call)
	all, count := []byte{'['}, 0
	visited := map[string]bool{}
	for page := 1; ; page++ {
		visited[request.URL.String()] = true
		response.addTo(vars)
		vars["page"], vars["count"] = page, count
		items, err := o.paging.items.List(vars)
		if err != nil {
			return werk.Result{}, fmt.Errorf("paging, page %d: %w", page, err)
		}
		for _, item := range items {
			all = append(append(all, item...), ',')
		}
		count += len(items)
		vars["count"] = count
		next, err := o.paging.nextPage(request.URL, response, vars, len(items))
		switch {
		case err != nil:
			return werk.Result{}, fmt.Errorf("paging, page %d: %w", page, err)
		case next != nil && !o.api.Owns(next):
			return werk.Result{}, fmt.Errorf("paging, page %d: the next page is not at the integration's host", page)
		case next == nil || page == o.paging.maxPages || len(all) > MaxResponseBytes:
			return o.resultOfPages(vars, append(bytes.TrimSuffix(all, []byte{','}), ']'), next != nil)
		case visited[next.String()]:
			return werk.Result{}, fmt.Errorf("paging: page %d leads back to an earlier one", page)
		}
		request.URL = next
		response, err = o.api.Read(ctx, request)
		if err != nil {
			return werk.Result{}, err
		}
	}
}

func (o *operation) resultOfPages(vars expr.Vars, items json.RawMessage, cut bool) (result werk.Result, err error) {
	result = werk.Result{Value: items, Partial: cut}
	if o.result != nil {
		vars["response"] = items
		result.Value, err = o.result.JSON(vars)
	}
	if cut {
		const note = "Only the first %d items were fetched, and there may be more; narrow the request.\n%s"
		result.Text = fmt.Sprintf(note, vars["count"], result.Value)
	}
	return result, err
}

// nextPage returns the address of the next page, or nil at the end.
func (p *paging) nextPage(current *url.URL, response *Response, vars expr.Vars, items int) (*url.URL, error) {
	if p.while != nil {
		if more, err := p.while.Bool(vars); err != nil || !more {
			return nil, err
		}
	}
	if p.params != nil {
		return p.withNextParams(current, vars, items)
	}
	link := nextLink(response.Header)
	if p.next != nil {
		value, err := p.next.JSON(vars)
		if err != nil {
			return nil, err
		}
		given := gjson.ParseBytes(value)
		link = given.Str
		if given.Type != gjson.String && given.Type != gjson.Null && given.Type != gjson.False {
			return nil, fmt.Errorf("next gave %s, which is not a URL; use params for a number or a cursor",
				clip.To(given.Raw, 100))
		}
	}
	if link == "" {
		return nil, nil
	}
	next, err := current.Parse(link)
	if err != nil {
		return nil, errors.New("the address of the next page is not a URL")
	}
	return next, nil
}

func (p *paging) withNextParams(current *url.URL, vars expr.Vars, items int) (*url.URL, error) {
	// A cursor may lead on past an empty page; a page number would do so for ever.
	if items == 0 && p.while == nil && !strings.Contains(p.params.String(), "response") {
		return nil, nil
	}
	params, err := p.params.JSON(vars)
	if err != nil && items == 0 { // The value is taken from the last item.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	changed, query, next := ValuesOf(params), current.Query(), *current
	for name := range gjson.Parse(p.params.String()).ForEach {
		if changed.Get(name.Str) == "" {
			return nil, nil
		}
	}
	maps.Copy(query, changed)
	next.RawQuery = query.Encode()
	return &next, nil
}

func nextLink(header http.Header) string {
	for _, link := range strings.Split(strings.Join(header.Values("Link"), ","), "<") {
		target, attributes, _ := strings.Cut(link, ">")
		_, relations, _ := strings.Cut(strings.ToLower(attributes), "rel=")
		relations, _, _ = strings.Cut(relations, ";")
		if slices.Contains(strings.Fields(strings.Trim(relations, `", `)), "next") {
			return target
		}
	}
	return ""
}
