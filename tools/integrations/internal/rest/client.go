// Package rest sends the requests of the integrations that speak HTTP.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/http/httpguts"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/tools/integrations"
)

const (
	MaxResponseBytes = 32 << 20
	maxAttempts      = 4 // of a read
	maxRedirects     = 5
)

// An API sends requests to one endpoint.
type API struct {
	Base              *url.URL
	signer            *signer
	checkPath         string
	header            http.Header
	idempotencyHeader string
	// A write gets a connection of its own, in HTTP/1. On any other, Go may send
	// it again, or a server's idle hang-up may leave its outcome unknown.
	pooled, single *http.Transport
	foreign        *http.Transport // for a redirect to a host that nobody declared
}

// A Response is an answer that has been read, without the credentials in it.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Open makes an endpoint the integration's connection, and records its mistakes. Its URL is under urlKey.
func Open(in *integrations.Integration, endpoint integrations.Endpoint, urlKey string) *API {
	base, err := parseBaseURL(endpoint.BaseURL)
	in.FailConnection(err, urlKey)
	if password, ok := base.User.Password(); ok {
		if endpoint.Auth.Basic != nil {
			in.FailConnection(errors.New("give the password here or under auth, not both"), urlKey)
		}
		endpoint.Auth.Basic = &integrations.BasicAuth{Username: base.User.Username(), Password: password}
	}
	base.User = nil
	a := &API{Base: base, header: http.Header{}, idempotencyHeader: cmp.Or(endpoint.IdempotencyHeader, "Idempotency-Key")}
	a.checkPath = endpoint.Check
	a.signer, err = newSigner(endpoint.Auth, in.Env().Login)
	in.FailConnection(err, "auth")
	for name, value := range endpoint.Headers {
		a.header.Set(name, value)
	}
	in.FailConnection(CheckHeader(a.header), "headers")

	dial := (&net.Dialer{Timeout: integrations.ConnectTimeout}).DialContext
	a.pooled = &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute}
	a.single = &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableKeepAlives: true, TLSClientConfig: &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(4)}}
	a.foreign = &http.Transport{DialContext: (&net.Dialer{Timeout: integrations.ConnectTimeout, Control: ssrf.New(ssrf.WithAnyPort()).Safe}).DialContext, DisableKeepAlives: true}
	in.Use(a)
	return a
}

// Check tries the endpoint, and returns its host.
func (a *API) Check(ctx context.Context) (string, error) {
	return a.Base.Host, a.check(ctx, a.checkPath)
}

// Close ends the idle connections.
func (a *API) Close() error {
	a.pooled.CloseIdleConnections()
	return nil
}

func parseBaseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil && strings.Contains(text, "://"):
		return &url.URL{}, integrations.ErrBadURL
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return &url.URL{}, errors.New("write it as https://host/path")
	}
	return address, nil
}

// CheckHeader refuses what HTTP does not allow in a header.
func CheckHeader(header http.Header) error {
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || slices.ContainsFunc(values, func(value string) bool { return !httpguts.ValidHeaderFieldValue(value) }) {
			return fmt.Errorf("the header %q has a line break or another character that HTTP does not allow", name)
		}
	}
	return nil
}

// check gets a path. Without one, any answer to a HEAD shows that the host is there.
func (a *API) check(ctx context.Context, path string) error {
	address, err := a.Address(path, nil)
	if err != nil {
		return err
	}
	if path == "" {
		_, err = a.attempt(ctx, &Request{Method: http.MethodHead, URL: address}, false)
	} else {
		_, err = a.Read(ctx, &Request{Method: http.MethodGet, URL: address})
	}
	return err
}

// Address returns the URL of an escaped path below the base.
func (a *API) Address(path string, query url.Values) (*url.URL, error) {
	address := *a.Base
	if path != "" {
		address.RawPath = strings.TrimSuffix(a.Base.EscapedPath(), "/") + "/" + strings.TrimPrefix(path, "/")
	} else {
		address.RawPath = a.Base.EscapedPath()
	}
	var err error
	address.Path, err = url.PathUnescape(address.RawPath)
	address.RawQuery = strings.Trim(a.Base.RawQuery+"&"+query.Encode(), "&")
	return &address, err
}

// owns reports whether a URL is at the declared host, so that it may get the credentials.
func (a *API) owns(address *url.URL) bool {
	secured := a.Base.Scheme == "http" && address.Scheme == "https" && address.Port() == ""
	return strings.EqualFold(address.Host, a.Base.Host) && (address.Scheme == a.Base.Scheme || secured)
}

// sender is the round tripper of one attempt, and sees each of its redirects.
type sender struct {
	*API
	transport   *http.Transport
	credentials integrations.Credentials
}

func (s sender) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if !s.owns(request.URL) {
		request.Header = http.Header{"Accept": request.Header["Accept"], "User-Agent": request.Header["User-Agent"]}
		return s.foreign.RoundTrip(request)
	}
	maps.Copy(request.Header, s.header)
	s.signer.sign(request, s.credentials)
	return s.transport.RoundTrip(request)
}

func (a *API) followRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || !a.owns(next.URL) && next.Method != http.MethodGet {
		return http.ErrUseLastResponse
	}
	return nil
}

// attempt sends a request once. With an error in the body it also returns the response.
func (a *API) attempt(ctx context.Context, r *Request, write bool) (*Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	request.Header = http.Header{"Accept": {"application/json, */*;q=0.8"}, "User-Agent": {"werk"}}
	maps.Copy(request.Header, r.Header)
	credentials, err := a.signer.login.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: sender{a, a.pooled, credentials}, CheckRedirect: a.followRedirect}
	if write {
		client = http.Client{Transport: sender{a, a.single, credentials}, CheckRedirect: httpclient.NoRedirects}
	}
	answer, err := client.Do(request)
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return nil, httpclient.Final(errors.New("the server redirects to a private address other than its own"))
	} else if err != nil {
		return nil, httpclient.WithoutURL(err)
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, MaxResponseBytes+1))
	if len(body) > MaxResponseBytes {
		err = httpclient.Final(fmt.Errorf("the response is larger than %d MiB; ask for less", MaxResponseBytes>>20))
	}
	if err != nil {
		body = nil
	}
	shortest := 12
	if answer.StatusCode >= http.StatusMultipleChoices {
		shortest = 4
	}
	return &Response{answer.StatusCode, answer.Header, a.signer.scrub(body, credentials, shortest)}, err
}

// Read sends a request that is safe to repeat, until it succeeds or there is no
// hope. After an unwanted status it also returns the response.
func (a *API) Read(ctx context.Context, r *Request) (*Response, error) {
	first := true
	return httpclient.Retry(ctx, maxAttempts, func() (*Response, error) {
		mayRenew := first
		first = false
		response, err := a.attempt(ctx, r, false)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", r, err)
		case response.Status < http.StatusMultipleChoices:
			return response, nil
		case response.Status == http.StatusUnauthorized && mayRenew && a.signer.login.Refused(ctx):
			return response, httpclient.After(time.Millisecond, response.failure(r))
		case !httpclient.Busy(response.Status) || response.Status == http.StatusNotImplemented:
			return response, httpclient.Final(response.failure(r))
		}
		return response, httpclient.After(httpclient.RetryAfter(response.Header), response.failure(r))
	})
}

// Write sends a request once, and marks its error with what is known of the outcome.
func (a *API) Write(ctx context.Context, r *Request, key string) (*Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	if r.Header.Get(a.idempotencyHeader) == "" {
		r.Header.Set(a.idempotencyHeader, key)
	}
	response, err := a.attempt(ctx, r, true)
	switch {
	case response == nil && connected.Load():
		return nil, werk.Unknown(fmt.Errorf("%s was sent, but no answer came: %w", r, err))
	case response == nil:
		return nil, werk.NotDone(fmt.Errorf("%s was not sent: %w", r, err))
	case response.Status < http.StatusMultipleChoices || response.Status == http.StatusSeeOther:
		return response, nil // done, even if the rest of the answer was lost
	case response.Status == http.StatusFound, response.Status >= http.StatusInternalServerError && response.Status != http.StatusNotImplemented:
		return nil, werk.Unknown(response.failure(r))
	case response.Status == http.StatusUnauthorized:
		a.signer.login.Refused(ctx)
	}
	return nil, werk.NotDone(response.failure(r))
}

// Supplies reports whether the endpoint itself sends a parameter in the "query" or a "header".
func (a *API) Supplies(name, in string) bool {
	if in == "query" {
		return a.signer.query[name] != "" || a.Base.Query().Has(name)
	}
	name = http.CanonicalHeaderKey(name)
	return in == "header" && (a.header[name] != nil || a.signer.header[name] != nil ||
		slices.Contains([]string{"Accept", "Authorization", "Content-Length", "Content-Type", "Host", http.CanonicalHeaderKey(a.idempotencyHeader)}, name))
}
