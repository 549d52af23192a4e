package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/picture"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/reason"
)

// A Response is an answer that has been read, without the credentials in it.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// refusesLogin says that the credentials were sent, and not accepted.
	refusesLogin bool
}

// failure words an unwanted status for a model, with the start of what the server said.
func (r *Response) failure(request *Request) error {
	text := fmt.Sprintf("%s failed with %d %s", request, r.Status, http.StatusText(r.Status))
	if target, err := url.Parse(r.Header.Get("Location")); err == nil && target.Path+target.Host != "" {
		text += fmt.Sprintf(", to %s%s; the integration's URL may be out of date", target.Host,
			clip.To(target.Path, 100))
	}
	if wait := httpclient.RetryAfter(r.Header); wait > 0 {
		text += fmt.Sprintf("; try again in %s", wait.Round(time.Second))
	}
	said := string(r.json())
	if said == "" && r.isText() {
		said = r.text()
		if _, page, ok := strings.Cut(said, "<title>"); ok {
			said, _, _ = strings.Cut(page, "</title>")
		}
	}
	said = strings.Join(strings.Fields(clip.To(said, 600)), " ")
	if said != "" {
		text += ": " + said
	}
	return reason.ForStatus(errors.New(text), r.Status)
}

func (r *Response) isText() bool {
	return strings.HasPrefix(http.DetectContentType(r.Body), "text/")
}

func (r *Response) text() string {
	if utf8.Valid(r.Body) {
		return strings.TrimPrefix(string(r.Body), "\ufeff")
	}
	decoded, _ := charset.NewReader(bytes.NewReader(r.Body), r.Header.Get("Content-Type"))
	text, _ := io.ReadAll(decoded) // Reading from memory cannot fail.
	return string(text)
}

// json returns the body without its spaces, or nil if it is not JSON.
func (r *Response) json() json.RawMessage {
	if !r.isText() {
		return nil
	}
	text := bytes.TrimPrefix(r.Body, []byte("\ufeff"))
	if !utf8.Valid(text) {
		text = []byte(r.text())
	}
	var compact bytes.Buffer
	if json.Compact(&compact, text) != nil {
		return nil
	}
	return compact.Bytes()
}

// value returns the body as an expression sees it: JSON, text, or null if it is empty.
func (r *Response) value() json.RawMessage {
	if value := r.json(); value != nil {
		return value
	}
	if len(r.Body) == 0 || !r.isText() {
		return json.RawMessage("null")
	}
	return json.RawMessage(rawjson.Quote(r.text()))
}

func (r *Response) addTo(vars expr.Vars) {
	headers := map[string]string{}
	for name := range r.Header {
		headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	vars["response"], vars["status"], vars["headers"] = expr.Parse(r.value()), r.Status, headers
}

// result returns the whole body, in the form that suits it.
func (r *Response) result(ctx context.Context, call *werk.Call, request *Request) (werk.Result, error) {
	if value := r.json(); value != nil {
		if err := expr.CheckDepth(value); err != nil {
			return werk.Result{}, err
		}
		return werk.Result{Value: value}, nil
	}
	mediaType := http.DetectContentType(r.Body)
	switch {
	case len(r.Body) == 0:
		return werk.Result{
			Text:  fmt.Sprintf("%d %s, with no content.", r.Status, http.StatusText(r.Status)),
			Value: json.RawMessage("null"),
		}, nil
	case r.isText():
		return werk.Result{Text: r.text()}, nil
	case picture.IsType(mediaType):
		return werk.Result{Media: []werk.Media{{Type: mediaType, Data: r.Body}}}, nil
	}
	_, disposition, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	name := path.Base(cmp.Or(disposition["filename"], request.URL.Path))
	file, err := call.SaveFile(ctx, name, cmp.Or(r.Header.Get("Content-Type"), mediaType), r.Body)
	return werk.Result{Files: []werk.File{file}}, err
}
