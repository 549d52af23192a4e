// Package apitest is the HTTP client with which tests call a served project.
package apitest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/werk/werk/internal/server"
)

// Client follows no redirect, and keeps enough connections for tests that call in parallel.
var Client = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 100},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Caller is a browser with a session's cookie, a program with a token, or with neither a stranger.
type Caller struct {
	Origin, Cookie, Token string
}

type upload struct{ name, content string }

// File returns a request's body that is sent as the file of a form.
func File(name, content string) any { return upload{name, content} }

// Send sends "METHOD /path" to the API, or "METHOD URL". body is a [File], JSON as a
// string, or a value; headers are names and values in turn. The test closes the response's body.
func (c Caller) Send(t testing.TB, call string, body any, headers ...string) *http.Response {
	t.Helper()
	method, address, _ := strings.Cut(call, " ")
	if !strings.HasPrefix(address, "http") {
		address = c.Origin + server.Prefix + address
	}
	var content bytes.Buffer
	contentType, err := encode(&content, body)
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, &content)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	} else if c.Cookie != "" {
		request.Header.Set("Cookie", "werk_session="+c.Cookie)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func encode(w io.Writer, body any) (contentType string, err error) {
	switch body := body.(type) {
	case nil:
	case string:
		_, err = io.WriteString(w, body)
	case upload:
		return encodeUpload(w, body)
	default:
		err = json.NewEncoder(w).Encode(body)
	}
	return "application/json", err
}

func encodeUpload(w io.Writer, file upload) (contentType string, _ error) {
	form := multipart.NewWriter(w)
	part, err := form.CreateFormFile("file", file.name)
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(part, file.content)
	return form.FormDataContentType(), errors.Join(err, form.Close())
}
