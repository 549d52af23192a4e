package openapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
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
	Declaration *integrations.Declaration
}

// file reads an argument that names a file, and says what a person is shown of it.
func (t *openAPITool) file(ctx context.Context, call *werk.Call, name string) (data []byte, shown string, err error) {
	if data, err = t.Declaration.ReadFile(ctx, call, name); err == nil && len(data) > integrations.MaxFileBytes {
		err = fmt.Errorf("it is larger than %d MiB", integrations.MaxFileBytes>>20)
	}
	if err != nil {
		return nil, "", fmt.Errorf("the file %q: %w", clip.To(name, 100), err)
	}
	return data, fmt.Sprintf("%s (%d bytes)", name, len(data)), nil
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
				if texts[i], err = rest.PathSegment(texts[i]); err != nil || value.Type == gjson.Null {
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
		if path += rest.EscapeLiteral(literal); i == len(variables) {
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
		data, shown, err := t.file(ctx, call, body.Str)
		request.SetBody(t.mediaType, data)
		request.Summary = shown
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

func (t *openAPITool) encodeMultipart(ctx context.Context, call *werk.Call, request *rest.Request, fields gjson.Result) error {
	var body bytes.Buffer
	var shown []string
	writer := multipart.NewWriter(&body)
	// The boundary is the same each time, so that the request that was approved is the one that is sent.
	if err := writer.SetBoundary("werk-" + call.Key); err != nil {
		return err
	}
	for name, value := range fields.ForEach {
		for _, item := range value.Array() {
			header := textproto.MIMEHeader{"Content-Disposition": {mime.FormatMediaType("form-data", map[string]string{"name": name.Str})}}
			data, text := []byte(rest.Scalar(item)), rest.Scalar(item)
			if slices.Contains(t.fileFields, name.Str) {
				var err error
				if data, text, err = t.file(ctx, call, item.Str); err != nil {
					return err
				}
				header.Set("Content-Disposition", multipart.FileContentDisposition(name.Str, path.Base(item.Str)))
				header.Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(item.Str)), http.DetectContentType(data)))
			} else if item.Type == gjson.JSON {
				header.Set("Content-Type", "application/json")
			}
			part, _ := writer.CreatePart(header) // writing to memory cannot fail
			_, _ = part.Write(data)
			shown = append(shown, name.Str+": "+text)
		}
	}
	err := writer.Close()
	request.SetBody(writer.FormDataContentType(), body.Bytes())
	request.Summary = strings.Join(shown, "\n")
	return err
}
