// Package http makes tools from single requests to an HTTP API.
package http

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

// Config declares single operations of an HTTP API.
type Config struct {
	integrations.Endpoint
	Tools map[string]Tool `json:"tools" werk:"required"`
}

// Tool is one request.
type Tool struct {
	integrations.ToolConfig
	integrations.ResponseConfig
	Method   string          `json:"method,omitempty" jsonschema:"GET by default"`
	Path     string          `json:"path,omitempty" jsonschema:"Below base_url, such as /orders/{{ input.id }}"`
	Params   json.RawMessage `json:"params,omitempty" jsonschema:"The query"`
	Headers  json.RawMessage `json:"headers,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`
	Encoding string          `json:"encoding,omitempty" enum:"json,form,text" jsonschema:"Of the body; json by default"`
}

// New returns the tools of an API. With mistakes it returns them all, and an
// integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	a := rest.Open(in, config.Endpoint, "base_url")
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		tool := config.Tools[name]
		d := in.Declare(name, name, tool.ToolConfig)
		d.CheckDefinition()
		t := &httpTool{api: a, method: strings.ToUpper(cmp.Or(tool.Method, "GET")), encoding: tool.Encoding}
		t.params, t.headers, t.body = members(d, tool.Params, "params"), members(d, tool.Headers, "headers"), d.Value(tool.Body, "body")
		t.compilePath(d, tool.Path)
		switch {
		case !slices.Contains(rest.Methods, t.method):
			d.Fail(errors.New("unknown method"+nearest.Hint(t.method, rest.Methods)), "method")
		case tool.Method == "" && tool.Body != nil:
			d.Fail(errors.New("a request with a body needs a method, such as POST"), "body")
		}
		a.Implement(d, tool.ResponseConfig, t.build, tool)
	}
	return in.Done()
}

// members is value for names and values.
func members(d *integrations.Declaration, source json.RawMessage, key string) *expr.Template {
	if source != nil && source[0] != '{' && !strings.HasPrefix(string(source), `"{{`) {
		d.Fail(errors.New(`it must be names and values, such as {status: "{{ input.status }}"}`), key)
	}
	return d.Value(source, key)
}

type httpTool struct {
	api                   *rest.API
	method, encoding      string
	literals              []string // of the path, around its values
	values                []*expr.Template
	params, headers, body *expr.Template
}

func (t *httpTool) compilePath(d *integrations.Declaration, path string) {
	t.literals = rest.Placeholder().Split(path, -1)
	for _, source := range rest.Placeholder().FindAllString(path, -1) {
		if !strings.HasPrefix(source, "{{") {
			source = "{{ input." + source[1:] + "}"
		}
		t.values = append(t.values, d.Text(source, "path"))
	}
	switch literal := strings.Join(t.literals, ""); {
	case strings.Contains(literal, "://"):
		d.Fail(errors.New("it is only the part below base_url, such as /orders"), "path")
	case strings.ContainsAny(literal, "?#"):
		d.Fail(errors.New("the query belongs under params"), "path")
	case strings.ContainsAny(literal, "{}"):
		d.Fail(errors.New("only {{ expressions }} and {arguments} can stand in a path"), "path")
	}
}

func (t *httpTool) build(_ context.Context, call *werk.Call) (*rest.Request, error) {
	vars, path := integrations.Vars(call), ""
	for i, literal := range t.literals {
		if path += rest.EscapeLiteral(literal); i == len(t.values) {
			break
		}
		value, err := t.values[i].Text(vars)
		if err == nil {
			value, err = rest.PathSegment(value)
		}
		if err != nil {
			return nil, err
		}
		path += value
	}
	params, paramsErr := jsonOf(t.params, vars)
	headers, headersErr := jsonOf(t.headers, vars)
	body, bodyErr := jsonOf(t.body, vars)
	address, addressErr := t.api.Address(path, rest.ValuesOf(params))
	request := &rest.Request{Method: t.method, URL: address, Header: http.Header{}}
	switch {
	case body == nil:
	case t.encoding == "form":
		request.SetBody(rest.FormType, []byte(rest.ValuesOf(body).Encode()))
	case t.encoding == "text":
		request.SetBody("text/plain; charset=utf-8", []byte(rest.Scalar(gjson.ParseBytes(body))))
	default:
		request.SetBody("application/json", body)
	}
	for name, values := range rest.ValuesOf(headers) {
		request.Header.Set(name, strings.Join(values, ", "))
	}
	return request, errors.Join(paramsErr, headersErr, bodyErr, addressErr, rest.CheckHeader(request.Header))
}

func jsonOf(template *expr.Template, vars expr.Vars) (json.RawMessage, error) {
	if template == nil {
		return nil, nil
	}
	return template.JSON(vars)
}
