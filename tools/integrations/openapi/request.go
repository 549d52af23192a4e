package openapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

// An openAPITool sends each argument in its place.
type openAPITool struct {
	*signature
	api         *rest.API
	declaration *integrations.Declaration
}

func (t *openAPITool) build(ctx context.Context, call *werk.Call) (*rest.Request, error) {
	input := toolschema.ParseObject(gjson.ParseBytes(call.Input))
	request := &rest.Request{Method: t.method, Header: http.Header{}}
	segments, query, fields := map[string]string{}, url.Values{}, &toolschema.Object{}
	var body gjson.Result
	var cookies []string
	for _, a := range t.arguments {
		value := input.Get(a.key)
		switch {
		case a.in == "path":
			texts := rest.Parts(value)
			for i := range texts {
				var err error
				texts[i], err = rest.PathSegment(texts[i])
				if err != nil || value.Type == gjson.Null {
					return nil, fmt.Errorf("%s: %s cannot be part of a path", a.key, clip.To(value.Raw, 100))
				}
			}
			segments["{"+a.name+"}"] = a.prefix + strings.Join(texts, ",")
		case !value.Exists():
		case a.in == "field":
			fields.Set(a.name, value.Raw)
		case a.in == "body":
			body = value
		case a.in == "query":
			a.style.Add(query, a.name, value)
		case value.Type == gjson.Null:
		case a.in == "header":
			request.Header.Set(a.name, strings.Join(rest.Parts(value), ","))
		case a.in == "cookie":
			cookies = append(cookies, a.name+"="+url.PathEscape(strings.Join(rest.Parts(value), ",")))
		}
	}
	if cookies != nil {
		request.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	if err := t.setAddress(request, segments, query); err != nil {
		return nil, err
	}
	if !body.Exists() && (fields.Len() > 0 || t.bodyRequired) {
		body = gjson.Parse(fields.String())
	}
	if body.Exists() {
		if err := t.encodeBody(ctx, call, request, body); err != nil {
			return nil, err
		}
	}
	return request, rest.CheckHeader(request.Header)
}

func (t *openAPITool) setAddress(request *rest.Request, segments map[string]string, query url.Values) (err error) {
	// Some descriptions tell operations on one path apart by a query or a fragment.
	template, _, _ := strings.Cut(t.path, "#")
	template, fixed, _ := strings.Cut(template, "?")
	fixedQuery, _ := url.ParseQuery(fixed)
	maps.Copy(query, fixedQuery)
	variables, path := rest.Placeholder().FindAllString(template, -1), ""
	for i, literal := range rest.Placeholder().Split(template, -1) {
		path += rest.EscapeLiteral(literal)
		if i == len(variables) {
			break
		}
		if segments[variables[i]] == "" {
			return fmt.Errorf("%s must not be empty", variables[i])
		}
		path += segments[variables[i]]
	}
	request.URL, err = t.api.Address(path, query)
	return err
}

func (t *openAPITool) encodeBody(ctx context.Context, call *werk.Call, request *rest.Request, body gjson.Result) error {
	switch {
	case t.bodyIsFile:
		file, err := t.declaration.ReadFile(ctx, call, body.Str)
		request.SetBody(t.mediaType, file.Data)
		request.Summary = file.String()
		return err
	case strings.HasPrefix(t.mediaType, rest.MultipartType):
		return t.encodeMultipart(ctx, call, request, body)
	case strings.HasPrefix(t.mediaType, rest.FormType):
		form := url.Values{}
		for name, value := range body.ForEach {
			t.fieldStyles[name.Str].Add(form, name.Str, value)
		}
		request.SetBody(t.mediaType, []byte(form.Encode()))
	case t.structured():
		request.SetBody(t.mediaType, []byte(body.Raw))
	default:
		request.SetBody(t.mediaType, []byte(rest.Scalar(body)))
	}
	return nil
}

func (t *openAPITool) encodeMultipart(
	ctx context.Context, call *werk.Call, request *rest.Request, fields gjson.Result,
) error {
	form := rest.NewForm(t.declaration, call)
	for name, value := range fields.ForEach {
		if !slices.Contains(t.fileFields, name.Str) {
			form.AddField(name.Str, value)
		} else if err := form.AddFiles(ctx, name.Str, value); err != nil {
			return err
		}
	}
	form.Finish(request)
	return nil
}
