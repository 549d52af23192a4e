// Package rest sends the requests of the integrations that speak HTTP.
package rest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/tools/integrations"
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
	a := &API{
		Base:              base,
		header:            http.Header{},
		idempotencyHeader: cmp.Or(endpoint.IdempotencyHeader, "Idempotency-Key"),
		checkPath:         endpoint.Check,
	}
	a.signer, err = newSigner(endpoint.Auth, in.Env().Login)
	in.FailConnection(err, "auth")
	for name, value := range endpoint.Headers {
		a.header.Set(name, value)
	}
	in.FailConnection(CheckHeader(a.header), "headers")

	a.openTransports()
	if endpoint.Auth.Personal != nil {
		a.usePersonal(in, endpoint.Auth.Personal)
	}
	in.Use(a)
	return a
}

// usePersonal keeps no connection open, so that none serves two users.
func (a *API) usePersonal(in *integrations.Integration, config *integrations.Personal) {
	var try func(context.Context) error
	if a.checkPath != "" {
		try = func(ctx context.Context) error { return a.check(ctx, a.checkPath) }
	}
	a.signer.login, a.pooled = in.UsePersonal(config, *a.Base, try), a.single
}

func (a *API) openTransports() {
	dialer := &net.Dialer{Timeout: integrations.ConnectTimeout, Control: dial.Control}
	a.pooled = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
	a.single = &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		DialContext:       dialer.DialContext,
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(4)},
	}
	onlyPublic := &net.Dialer{Timeout: integrations.ConnectTimeout, Control: ssrf.New(ssrf.WithAnyPort()).Safe}
	a.foreign = &http.Transport{DialContext: onlyPublic.DialContext, DisableKeepAlives: true}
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

// Owns reports whether a URL is at the declared host, so that it may get the credentials.
func (a *API) Owns(address *url.URL) bool {
	secured := a.Base.Scheme == "http" && address.Scheme == "https" && address.Port() == ""
	return strings.EqualFold(address.Host, a.Base.Host) && (address.Scheme == a.Base.Scheme || secured)
}

// Supplies reports whether the endpoint itself sends a parameter in the "query" or a "header".
func (a *API) Supplies(name, in string) bool {
	if in != "header" {
		return in == "query" && (a.signer.query[name] != "" || a.Base.Query().Has(name))
	}
	name = http.CanonicalHeaderKey(name)
	switch name {
	case "Accept", "Authorization", "Content-Length", "Content-Type", "Host":
		return true
	case http.CanonicalHeaderKey(a.idempotencyHeader):
		return true
	}
	return a.header[name] != nil || a.signer.header[name] != nil
}
