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

// An operation is a tool that sends one request, however that is declared.
type operation struct {
	*integrations.Declaration
	api     *API
	build   func(context.Context, *werk.Call) (*Request, error)
	result  *expr.Template
	emptyOn []int

	maxPages                   int // zero without paging
	items, next, params, while *expr.Template
}

// Implement completes a tool that sends the request which build makes.
func (a *API) Implement(d *integrations.Declaration, config integrations.ResponseConfig, build func(context.Context, *werk.Call) (*Request, error), identity ...any) {
	o := &operation{Declaration: d, api: a, build: build, emptyOn: config.EmptyOn}
	before := d.Scope
	d.Scope = d.Scope.With("response", "status", "headers")
	o.result = d.Value(config.Result, "result")
	if paging := config.Paging; paging != nil {
		d.Scope = d.Scope.With("page", "count")
		o.maxPages, o.items = cmp.Or(max(paging.MaxPages, 0), defaultMaxPages), d.Text(cmp.Or(paging.Items, "{{ response }}"), "paging", "items")
		o.next, o.params, o.while = d.Text(paging.Next, "paging", "next"), d.Value(paging.Params, "paging", "params"), d.Text(paging.While, "paging", "while")
		if paging.Next != "" && paging.Params != nil {
			d.Fail(errors.New("use either next or params"), "paging")
		}
	}
	d.Scope = before
	if d.Writes() && (config.Paging != nil || config.EmptyOn != nil) {
		d.Fail(errors.New("only a read can have paging or empty_on; give the tool effect: read"))
	}
	describe, run := o.describe, o.write
	if !d.Writes() {
		if run = o.read; !d.Tool.Approval.Always {
			describe = nil
		}
	}
	d.Implement(describe, run, append(identity, a.Base.String())...)
}

// describe shows the request as it would be sent, without the credentials.
func (o *operation) describe(ctx context.Context, call *werk.Call) (werk.Action, error) {
	request, err := o.build(ctx, call)
	if err != nil {
		return werk.Action{}, err
	}
	shown := *request.URL
	shown.RawQuery = strings.Trim(strings.TrimPrefix(shown.RawQuery, o.api.Base.RawQuery), "&")
	action := werk.Action{Fields: []werk.Field{{Name: request.Method, Value: shown.String()}}, Data: request.Body}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		if name != "Content-Type" {
			action.Fields = append(action.Fields, werk.Field{Name: name, Value: request.Header.Get(name)})
		}
	}
	var indented bytes.Buffer
	switch contentType := request.Header.Get("Content-Type"); {
	case request.Summary != "":
		action.Body = request.Summary
	case strings.Contains(contentType, "json") && json.Indent(&indented, request.Body, "", "  ") == nil:
		action.Body = indented.String()
	default:
		action.Body = string(request.Body)
	}
	return action, nil
}

func (o *operation) write(ctx context.Context, call *werk.Call) (werk.Result, error) {
	request, err := o.build(ctx, call)
	if err == nil && !bytes.Equal(request.Body, call.Action.Data) {
		err = errors.New("the request has changed since it was checked")
	}
	if err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	response, err := o.api.Write(ctx, request, call.Key)
	if err != nil {
		return werk.Result{}, err
	}
	result, err := o.resultOf(ctx, call, request, response)
	if err != nil { // an error would tell the model that nothing happened
		return werk.Result{Text: fmt.Sprintf("Done: %s succeeded with %d, but its response could not be used: %v", request, response.Status, err)}, nil
	}
	return result, nil
}

func (o *operation) read(ctx context.Context, call *werk.Call) (werk.Result, error) {
	request, err := o.build(ctx, call)
	if err != nil {
		return werk.Result{}, werk.Refuse(err)
	}
	response, err := o.api.Read(ctx, request)
	switch {
	case response != nil && slices.Contains(o.emptyOn, response.Status):
		return werk.Result{Text: "Nothing was found.", Value: json.RawMessage("null")}, nil
	case err != nil:
		return werk.Result{}, err
	case o.maxPages > 0:
		return o.readPages(ctx, call, request, response)
	}
	return o.resultOf(ctx, call, request, response)
}

func (o *operation) resultOf(ctx context.Context, call *werk.Call, request *Request, response *Response) (werk.Result, error) {
	if o.result == nil {
		return response.result(ctx, call, request)
	}
	vars := integrations.Vars(call)
	response.addTo(vars)
	value, err := o.result.JSON(vars)
	return werk.Result{Value: value}, err
}

func (o *operation) readPages(ctx context.Context, call *werk.Call, request *Request, response *Response) (result werk.Result, err error) {
	vars, all, count := integrations.Vars(call), []byte{'['}, 0
	for page, visited := 1, map[string]bool{}; ; page++ {
		visited[request.URL.String()] = true
		response.addTo(vars)
		vars["page"], vars["count"] = page, count
		items, err := o.items.List(vars)
		if err != nil {
			return result, fmt.Errorf("paging, page %d: %w", page, err)
		}
		for _, item := range items {
			all = append(append(all, item...), ',')
		}
		count += len(items)
		vars["count"] = count
		next, err := o.nextPage(request.URL, response, vars, len(items))
		if err != nil {
			return result, fmt.Errorf("paging, page %d: %w", page, err)
		}
		if result.Partial = next != nil; next == nil || page == o.maxPages || len(all) > MaxResponseBytes {
			break
		}
		if visited[next.String()] {
			return result, fmt.Errorf("paging: page %d leads back to an earlier one", page)
		}
		request.URL = next
		if response, err = o.api.Read(ctx, request); err != nil {
			return werk.Result{}, err
		}
	}
	result.Value = append(bytes.TrimSuffix(all, []byte{','}), ']')
	if vars["response"] = result.Value; o.result != nil {
		result.Value, err = o.result.JSON(vars)
	}
	if result.Partial {
		result.Text = fmt.Sprintf("Only the first %d items were fetched, and there may be more; narrow the request.\n%s", count, result.Value)
	}
	return result, err
}

// nextPage returns the address of the next page, or nil at the end.
func (o *operation) nextPage(current *url.URL, response *Response, vars expr.Vars, items int) (*url.URL, error) {
	if o.while != nil {
		if more, err := o.while.Bool(vars); err != nil || !more {
			return nil, err
		}
	}
	if o.params != nil {
		return o.withNextParams(current, vars, items)
	}
	link := nextLink(response.Header)
	if o.next != nil {
		value, err := o.next.JSON(vars)
		if err != nil {
			return nil, err
		}
		given := gjson.ParseBytes(value)
		if link = given.Str; given.Type != gjson.String && given.Type != gjson.Null && given.Type != gjson.False {
			return nil, fmt.Errorf("next gave %s, which is not a URL; use params for a number or a cursor", clip.To(given.Raw, 100))
		}
	}
	if link == "" {
		return nil, nil
	}
	next, err := current.Parse(link)
	if err != nil || !o.api.owns(next) {
		return nil, errors.New("the next page is not at the integration's host")
	}
	return next, nil
}

func (o *operation) withNextParams(current *url.URL, vars expr.Vars, items int) (*url.URL, error) {
	// A cursor may lead on past an empty page; a page number would do so for ever.
	if items == 0 && o.while == nil && !strings.Contains(o.params.String(), "response") {
		return nil, nil
	}
	params, err := o.params.JSON(vars)
	if err != nil && items == 0 { // it is taken from the last item
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	changed, query, next := ValuesOf(params), current.Query(), *current
	for name := range gjson.Parse(o.params.String()).ForEach {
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
