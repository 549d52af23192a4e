package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/werk/werk/internal/clip"
)

// The media types of forms.
const (
	FormType      = "application/x-www-form-urlencoded"
	MultipartType = "multipart/form-data"
)

// Methods are those that a tool can have.
var Methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// Placeholder matches an expression, or {name}, which stands for that argument.
var Placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{.*?\}\}|\{[^{}]+\}`) })

// A Request is what a tool sends, without the credentials.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Summary stands in for a body with files in it, where a person is shown the request.
	Summary string
}

// SetBody gives the request its content.
func (r *Request) SetBody(contentType string, body []byte) {
	r.Header.Set("Content-Type", contentType)
	r.Body = body
}

// String names a request in a message.
func (r *Request) String() string { return r.Method + " " + clip.To(r.URL.EscapedPath(), 200) }

// CheckHeader refuses what HTTP does not allow in a header.
func CheckHeader(header http.Header) error {
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return fmt.Errorf("the header %q has a line break or another character that HTTP does not allow", name)
		}
	}
	return nil
}
