package integrations

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/nearest"
)

const formType = "application/x-www-form-urlencoded"

// HTTPConfig declares single operations of an HTTP API.
type HTTPConfig struct {
	Endpoint
	Tools map[string]HTTPTool `json:"tools" werk:"required"`
}

// HTTPTool is one request.
type HTTPTool struct {
	ToolConfig
	ResponseConfig
	Method   string          `json:"method,omitempty" jsonschema:"GET by default"`
	Path     string          `json:"path,omitempty" jsonschema:"Below base_url, such as /orders/{{ input.id }}"`
	Params   json.RawMessage `json:"params,omitempty" jsonschema:"The query"`
	Headers  json.RawMessage `json:"headers,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`
	Encoding string          `json:"encoding,omitempty" enum:"json,form,text" jsonschema:"Of the body; json by default"`
}

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// HTTP returns the tools of an API. With mistakes it returns them all, and an
// integration that is good only for checking references.
func HTTP(env Env, config HTTPConfig) (*Integration, error) {
	in := newIntegration(env)
	a := in.openEndpoint(config.Endpoint, "base_url")
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		tool := config.Tools[name]
		d := in.declare(name, name, tool.ToolConfig)
		d.checkDefinition()
		t := &httpTool{api: a, method: strings.ToUpper(cmp.Or(tool.Method, "GET")), encoding: tool.Encoding}
		t.params, t.headers, t.body = d.members(tool.Params, "params"), d.members(tool.Headers, "headers"), d.value(tool.Body, "body")
		t.compilePath(d, tool.Path)
		switch {
		case !slices.Contains(methods, t.method):
			d.fail(errors.New("unknown method"+nearest.Hint(t.method, methods)), "method")
		case tool.Method == "" && tool.Body != nil:
			d.fail(errors.New("a request with a body needs a method, such as POST"), "body")
		}
		d.implementOperation(a, tool.ResponseConfig, t.build, tool)
	}
	return in.done()
}

// members is value for names and values.
func (d *declaration) members(source json.RawMessage, key string) *expr.Template {
	if source != nil && source[0] != '{' && !strings.HasPrefix(string(source), `"{{`) {
		d.fail(errors.New(`it must be names and values, such as {status: "{{ input.status }}"}`), key)
	}
	return d.value(source, key)
}

type httpTool struct {
	api                   *api
	method, encoding      string
	literals              []string // of the path, around its values
	values                []*expr.Template
	params, headers, body *expr.Template
}

// placeholder matches an expression, or {name}, which stands for that argument.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{.*?\}\}|\{[^{}]+\}`) })

func (t *httpTool) compilePath(d *declaration, path string) {
	t.literals = placeholder().Split(path, -1)
	for _, source := range placeholder().FindAllString(path, -1) {
		if !strings.HasPrefix(source, "{{") {
			source = "{{ input." + source[1:] + "}"
		}
		t.values = append(t.values, d.text(source, "path"))
	}
	switch literal := strings.Join(t.literals, ""); {
	case strings.Contains(literal, "://"):
		d.fail(errors.New("it is only the part below base_url, such as /orders"), "path")
	case strings.ContainsAny(literal, "?#"):
		d.fail(errors.New("the query belongs under params"), "path")
	case strings.ContainsAny(literal, "{}"):
		d.fail(errors.New("only {{ expressions }} and {arguments} can stand in a path"), "path")
	}
}

func (t *httpTool) build(_ context.Context, call *werk.Call) (*apiRequest, error) {
	vars, path := varsOf(call), ""
	for i, literal := range t.literals {
		if path += escapeLiteral(literal); i == len(t.values) {
			break
		}
		value, err := t.values[i].Text(vars)
		if err == nil {
			value, err = pathSegment(value)
		}
		if err != nil {
			return nil, err
		}
		path += value
	}
	params, paramsErr := jsonOf(t.params, vars)
	headers, headersErr := jsonOf(t.headers, vars)
	body, bodyErr := jsonOf(t.body, vars)
	address, addressErr := t.api.address(path, valuesOf(params))
	request := &apiRequest{method: t.method, url: address, header: http.Header{}}
	switch {
	case body == nil:
	case t.encoding == "form":
		request.setBody(formType, []byte(valuesOf(body).Encode()))
	case t.encoding == "text":
		request.setBody("text/plain; charset=utf-8", []byte(scalar(gjson.ParseBytes(body))))
	default:
		request.setBody("application/json", body)
	}
	for name, values := range valuesOf(headers) {
		request.header.Set(name, strings.Join(values, ", "))
	}
	return request, errors.Join(paramsErr, headersErr, bodyErr, addressErr, checkHeader(request.header))
}

func jsonOf(template *expr.Template, vars expr.Vars) (json.RawMessage, error) {
	if template == nil {
		return nil, nil
	}
	return template.JSON(vars)
}

func (r *apiRequest) setBody(contentType string, body []byte) {
	r.header.Set("Content-Type", contentType)
	r.body = body
}
