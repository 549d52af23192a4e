package wire

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
)

// ErrCutShort is a stream that ended cleanly, but before the reply did.
var ErrCutShort = errors.New("the reply was cut short")

// ConfigError says that a model cannot be opened as it is configured. It is a
// werk.ErrConfig, and unwraps to the cause without the model's name.
func ConfigError(name string, cause error) error { return configError{name, cause} }

type configError struct {
	name  string
	cause error
}

func (e configError) Error() string        { return fmt.Sprintf("model %s: %v", e.name, e.cause) }
func (e configError) Is(target error) bool { return target == werk.ErrConfig }
func (e configError) Unwrap() error        { return e.cause }

// interruption classifies a failure to connect, or to read a reply to its end.
func (e *Endpoint) interruption(err error) error {
	err = httpclient.WithoutURL(err)
	remedy := werk.TryAgain
	lookup, _ := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unbounded := errors.AsType[boundError](err)
	unknownHost := lookup != nil && lookup.IsNotFound
	if untrusted || unbounded || unknownHost || errors.Is(err, http.ErrSchemeMismatch) {
		remedy = werk.GiveUp
	}
	return &werk.ModelError{Err: fmt.Errorf("%s: %w", e.URL.Host, err), Remedy: remedy, Unreachable: unknownHost}
}

// rejection classifies a response with an error status.
func (e *Endpoint) rejection(res *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes))
	status := res.StatusCode
	p := parseProblem(e.withoutKey(string(body)))
	// Bedrock answers 424 for a failure of the model behind it.
	transient := httpclient.Busy(status) || status == http.StatusConflict || status == http.StatusFailedDependency
	remedy := p.remedy(status, transient)
	switch advice := res.Header.Get("X-Should-Retry"); {
	case advice == "true" && remedy == werk.GiveUp:
		remedy = werk.TryAgain
	case advice == "false" && remedy == werk.TryAgain:
		remedy = werk.GiveUp
	}

	text := fmt.Sprintf("%s answered %d: %s", e.URL.Host, status, cmp.Or(p.message, http.StatusText(status)))
	if hint := p.hint(status); hint != "" {
		text += " (" + hint + ")"
	}
	return &werk.ModelError{
		Err:    &rejectionError{text: text, subject: strings.ToLower(p.param + " " + p.message)},
		Remedy: remedy, Status: status, After: httpclient.RetryAfter(res.Header),
	}
}

// A rejectionError is a server's refusal of a request.
type rejectionError struct {
	text    string
	subject string // the server's own words, in lower case
}

func (e *rejectionError) Error() string { return e.text }

func (e *Endpoint) withoutKey(text string) string {
	const shortestKey = 8
	key := strings.TrimPrefix(e.Header.Get("Authorization"), "Bearer ")
	if len(key) < shortestKey {
		return text
	}
	return strings.ReplaceAll(text, key, "[key]")
}

// hint says what the user can change, where that is known.
func (p problem) hint(status int) string {
	switch {
	case p.mentions("anthropic-workspace-id"):
		return "set ANTHROPIC_WORKSPACE_ID to the workspace that this key is to use"
	case p.mentions("/v1/responses") && status == http.StatusBadRequest:
		return "set the model's api to responses"
	case status == http.StatusUnauthorized:
		return "check the API key"
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		return "check the model's name and base URL"
	case p.mentions("max_tokens is too large"):
		return "set the model's max_output"
	}
	return ""
}

// StreamError classifies an error event inside a successful response.
func StreamError(event string) error {
	p := parseProblem(event[:min(len(event), maxErrorBytes)])
	lasting := p.mentions("invalid_request", "invalid_prompt", "authentication", "permission", "billing", "not_found",
		"validationexception")
	return &werk.ModelError{
		Err:    fmt.Errorf("the reply broke off: %s", cmp.Or(p.message, "no reason given")),
		Remedy: p.remedy(0, !lasting),
	}
}

// A problem is an error as a server words it.
type problem struct {
	message string
	param   string // the field of the request that it is about
	all     string // in lower case, with its type and code
}

func parseProblem(body string) problem {
	p := problem{all: strings.ToLower(body)}
	if !gjson.Valid(body) {
		if !strings.Contains(p.all, "<html") {
			p.message = body
		}
	} else {
		p.param = gjson.Get(body, "error.param").Str
		paths := []string{"error.message", "message", "Message", "0.error.message", "error", "detail"}
		for _, found := range gjson.GetMany(body, paths...) {
			p.message = cmp.Or(p.message, found.Str)
		}
	}
	p.message = fmt.Sprintf("%.500s", strings.Join(strings.Fields(p.message), " "))
	return p
}

func (p problem) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(p.all, phrase) })
}

func (p problem) remedy(status int, transient bool) werk.Remedy {
	switch {
	case httpclient.TooLong(status, p.all):
		return werk.Shorten
	case p.mentions("bound to a different conversation", "invalid `signature`"), // Claude
		p.mentions("messages.") && p.mentions("thinking"),
		p.mentions("invalid_encrypted_content", "of type 'reasoning'", "required 'reasoning' item"): // OpenAI
		return werk.DropThinking
	case p.mentions("could not process image", "image.source", "image exceeds", // Claude
		"unsupported image", "invalid_image", // OpenAI
		"failed to load image", "image input is not supported"): // llama-server
		return werk.DropImages
	case transient && !p.mentions("spend_limit_reached", "insufficient_quota"):
		return werk.TryAgain
	}
	return werk.GiveUp
}
