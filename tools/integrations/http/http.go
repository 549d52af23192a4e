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
	Encoding string          `json:"encoding,omitempty" enum:"json,form,text,multipart" jsonschema:"Of the body; json by default, and multipart with files"`
	Files    json.RawMessage `json:"files,omitempty" jsonschema:"Fields of a multipart body that name files of the thread, or paths that begin with files/"`
}

// New returns the tools of an API. With mistakes it returns them all, and an
// integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	api := rest.Open(in, config.Endpoint, "base_url")
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		declare(in, api, name, config.Tools[name])
	}
	in.RefuseTemplates(config)
	return in.Done()
}

// An httpTool makes the request of a call from templates.
type httpTool struct {
	declaration                  *integrations.Declaration
	api                          *rest.API
	method, encoding             string
	literals                     []string // of the path, around its values
	values                       []*expr.Template
	params, headers, body, files *expr.Template
}

func declare(in *integrations.Integration, api *rest.API, name string, tool Tool) {
	d := in.Declare(name, name, tool.ToolConfig)
	d.CheckDefinition()
	t := &httpTool{
		declaration: d,
		api:         api,
		method:      strings.ToUpper(cmp.Or(tool.Method, "GET")),
		encoding:    tool.Encoding,
		params:      members(d, tool.Params, "params"),
		headers:     members(d, tool.Headers, "headers"),
		files:       members(d, tool.Files, "files"),
	}
	if tool.Files != nil {
		d.Tool.TakesFiles = true
		t.encoding = cmp.Or(tool.Encoding, "multipart")
	}
	if t.encoding == "multipart" || t.encoding == "form" {
		t.body = members(d, tool.Body, "body")
	} else {
		t.body = d.Value(tool.Body, "body")
	}
	t.compilePath(d, tool.Path)
	switch {
	case !slices.Contains(rest.Methods, t.method):
		d.Fail(errors.New("unknown method"+nearest.Hint(t.method, rest.Methods)), "method")
	case tool.Method == "" && (tool.Body != nil || tool.Files != nil):
		d.Fail(errors.New("a request with a body needs a method, such as POST"), "body")
	case tool.Files != nil && t.encoding != "multipart":
		d.Fail(errors.New("files are sent as multipart; leave the encoding out"), "encoding")
	}
	api.Implement(d, tool.ResponseConfig, t.build, tool)
}

// members is Value for names and values.
func members(d *integrations.Declaration, source json.RawMessage, key string) *expr.Template {
	if source != nil && source[0] != '{' && !strings.HasPrefix(string(source), `"{{`) {
		d.Fail(errors.New(`it must be names and values, such as {status: "{{ input.status }}"}`), key)
	}
	return d.Value(source, key)
}

func (t *httpTool) compilePath(d *integrations.Declaration, path string) {
	t.literals = rest.Placeholder().Split(path, -1)
	for _, source := range rest.Placeholder().FindAllString(path, -1) {
		if !strings.HasPrefix(source, "{{") {
			source = "{{ input." + source[1:] + "}"
		}
		t.values = append(t.values, d.Text(source, "path"))
	}
	literal := strings.Join(t.literals, "")
	switch {
	case strings.Contains(literal, "://"):
		d.Fail(errors.New("it is only the part below base_url, such as /orders"), "path")
	case strings.ContainsAny(literal, "?#"):
		d.Fail(errors.New("the query belongs under params"), "path")
	case strings.ContainsAny(literal, "{}"):
		d.Fail(errors.New("only {{ expressions }} and {arguments} can stand in a path"), "path")
	}
}

func (t *httpTool) build(ctx context.Context, call *werk.Call) (*rest.Request, error) {
	vars := integrations.Vars(call)
	path, pathErr := t.path(vars)
	params, paramsErr := jsonOf(t.params, vars)
	headers, headersErr := jsonOf(t.headers, vars)
	address, addressErr := t.api.Address(path, rest.ValuesOf(params))
	request := &rest.Request{Method: t.method, URL: address, Header: http.Header{}}
	bodyErr := t.setBody(ctx, call, vars, request)
	for name, values := range rest.ValuesOf(headers) {
		request.Header.Set(name, strings.Join(values, ", "))
	}
	return request, errors.Join(pathErr, paramsErr, headersErr, addressErr, bodyErr, rest.CheckHeader(request.Header))
}

func (t *httpTool) path(vars expr.Vars) (string, error) {
	if len(t.literals) == 0 {
		return "", nil
	}
	path := rest.EscapeLiteral(t.literals[0])
	for i, template := range t.values {
		value, err := template.Text(vars)
		if err != nil {
			return "", err
		}
		segment, err := rest.PathSegment(value)
		if err != nil {
			return "", err
		}
		path += segment + rest.EscapeLiteral(t.literals[i+1])
	}
	return path, nil
}

func (t *httpTool) setBody(ctx context.Context, call *werk.Call, vars expr.Vars, request *rest.Request) error {
	body, err := jsonOf(t.body, vars)
	switch {
	case err != nil:
		return err
	case t.encoding == "multipart":
		return t.setMultipart(ctx, call, vars, request, body)
	case body == nil:
	case t.encoding == "form":
		request.SetBody(rest.FormType, []byte(rest.ValuesOf(body).Encode()))
	case t.encoding == "text":
		request.SetBody("text/plain; charset=utf-8", []byte(rest.Scalar(gjson.ParseBytes(body))))
	default:
		request.SetBody("application/json", body)
	}
	return nil
}

func (t *httpTool) setMultipart(
	ctx context.Context, call *werk.Call, vars expr.Vars, request *rest.Request, fields json.RawMessage,
) error {
	files, err := jsonOf(t.files, vars)
	if err != nil {
		return err
	}
	form := rest.NewForm(t.declaration, call)
	for name, value := range gjson.ParseBytes(fields).ForEach {
		form.AddField(name.Str, value)
	}
	for name, value := range gjson.ParseBytes(files).ForEach {
		if err := form.AddFiles(ctx, name.Str, value); err != nil {
			return err
		}
	}
	form.Finish(request)
	return nil
}

func jsonOf(template *expr.Template, vars expr.Vars) (json.RawMessage, error) {
	if template == nil {
		return nil, nil
	}
	return template.JSON(vars)
}
