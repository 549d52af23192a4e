package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/tools/integrations"
)

// An operation is a tool that sends one request, however that is declared.
type operation struct {
	*integrations.Declaration
	api     *API
	build   Builder
	result  *expr.Template
	emptyOn []int
	paging  *paging // nil for a single page
}

// A Builder makes the request of a call. It must make the same one each time.
type Builder func(context.Context, *werk.Call) (*Request, error)

// Implement completes a tool that sends the request which build makes.
func (a *API) Implement(
	d *integrations.Declaration, config integrations.ResponseConfig, build Builder, identity ...any,
) {
	o := &operation{Declaration: d, api: a, build: build, emptyOn: config.EmptyOn}
	before := d.Scope
	d.Scope = d.Scope.With("response", "status", "headers")
	o.result = d.Value(config.Result, "result")
	if config.Paging != nil {
		o.paging = compilePaging(d, *config.Paging)
	}
	d.Scope = before
	if d.Writes() && (config.Paging != nil || config.EmptyOn != nil) {
		d.Fail(errors.New("only a read can have paging or empty_on; give the tool effect: read"))
	}
	identity = append(identity, a.Base.String())
	switch {
	case d.Writes():
		d.Implement(o.describe, o.write, identity...)
	case d.Tool.Approval.Always:
		d.Implement(o.describe, o.read, identity...)
	default:
		d.Implement(nil, o.read, identity...)
	}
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
	contentType := request.Header.Get("Content-Type")
	switch {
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
	if err != nil { // An error would tell the model that nothing happened.
		return werk.Result{
			Text: fmt.Sprintf("Done: %s succeeded with %d, but its response could not be used: %v", request,
				response.Status, err),
		}, nil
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
	case o.paging != nil:
		return o.readPages(ctx, call, request, response)
	}
	return o.resultOf(ctx, call, request, response)
}

func (o *operation) resultOf(
	ctx context.Context, call *werk.Call, request *Request, response *Response,
) (werk.Result, error) {
	if o.result == nil {
		return response.result(ctx, call, request)
	}
	vars := integrations.Vars(call)
	response.addTo(vars)
	value, err := o.result.JSON(vars)
	return werk.Result{Value: value}, err
}
