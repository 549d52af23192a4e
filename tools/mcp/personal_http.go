package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/personal"
)

var errUnauthorized = reason.With(errors.New("the server answered 401 Unauthorized"), "access_refused")

// A signer puts one user's credentials on each request of their session.
type signer struct {
	login func() *personal.Login
	next  http.RoundTripper
}

// RoundTrip sends a message again with a renewed token after a 401, which says that it was not taken.
func (s signer) RoundTrip(request *http.Request) (*http.Response, error) {
	login := s.login()
	if e := exchangeOf(request.Context()); e != nil {
		e.hideWith(login.Hide)
	}
	for range 2 {
		answer, err := s.send(request, login)
		if err != nil || answer.StatusCode != http.StatusUnauthorized || request.Method != http.MethodPost {
			return answer, err
		}
		answer.Body.Close()
		if err := login.Refused(request.Context(), errUnauthorized); err != nil {
			return nil, err
		}
	}
	return nil, errUnauthorized
}

func (s signer) send(original *http.Request, login *personal.Login) (*http.Response, error) {
	credentials, err := login.Credentials(original.Context())
	if err != nil {
		return nil, err
	}
	request := original.Clone(original.Context())
	if original.GetBody != nil {
		request.Body, err = original.GetBody()
		if err != nil {
			return nil, err
		}
	}
	if credentials.Token != "" {
		request.Header.Set("Authorization", "Bearer "+credentials.Token)
	} else {
		request.SetBasicAuth(credentials.Username, credentials.Password)
	}
	return s.next.RoundTrip(request)
}

// discover finds the server's authorization server, and registers there unless the configuration has a
// client. The SDK does the same only within a login that one process sees to its end.
func (c Config) discover(ctx context.Context, redirect string) (*personal.Client, error) {
	challenge, err := c.challenge(ctx)
	if err != nil {
		return nil, err
	}
	resource := c.resourceMetadata(ctx, challenge["resource_metadata"])
	issuer := resource.AuthorizationServers[0]
	server, err := auth.GetAuthServerMetadata(ctx, issuer, oauthClient())
	if err != nil {
		return nil, err
	}
	if server == nil {
		return nil, errors.New("the server has no OAuth login; if it takes a token, write personal: bearer")
	}
	client := &personal.Client{
		AuthURL: server.AuthorizationEndpoint, TokenURL: server.TokenEndpoint,
		ID: c.OAuth.ClientID, Secret: c.OAuth.ClientSecret,
		Scopes:   strings.Fields(cmp.Or(challenge["scope"], strings.Join(resource.ScopesSupported, " "))),
		Resource: resource.Resource, Issuer: server.Issuer,
		NamesIssuer: server.AuthorizationResponseIssParameterSupported,
	}
	const lasting = "offline_access"
	if slices.Contains(server.ScopesSupported, lasting) && !slices.Contains(client.Scopes, lasting) {
		client.Scopes = append(client.Scopes, lasting)
	}
	if client.ID != "" {
		return client, nil
	}
	return client, register(ctx, server.RegistrationEndpoint, redirect, client)
}

// challenge returns the parameters with which the server refuses a stranger, if it does.
func (c Config) challenge(ctx context.Context) (map[string]string, error) {
	ping := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, ping)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	w := newWire(c.Headers)
	defer w.base.CloseIdleConnections()
	client := httpClient(w)
	client.Timeout = oauthClient().Timeout
	answer, err := client.Do(request)
	if err != nil {
		return nil, plain(err)
	}
	answer.Body.Close()
	challenges, err := oauthex.ParseWWWAuthenticate(answer.Header.Values("WWW-Authenticate"))
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			return challenge.Params, nil
		}
	}
	return nil, err
}

// resourceMetadata looks where the challenge points, and at the two well-known places. A
// server without any is its own authorization server.
func (c Config) resourceMetadata(ctx context.Context, named string) *oauthex.ProtectedResourceMetadata {
	const wellKnown = "/.well-known/oauth-protected-resource"
	address, _ := url.Parse(c.URL) // Check has parsed it.
	origin := address.Scheme + "://" + address.Host
	places := []struct{ metadata, resource string }{
		{named, c.URL}, {origin + wellKnown + address.EscapedPath(), c.URL}, {origin + wellKnown, origin},
	}
	for _, place := range places {
		found, err := oauthex.GetProtectedResourceMetadata(ctx, place.metadata, place.resource, oauthClient())
		if err == nil && found != nil && len(found.AuthorizationServers) > 0 {
			return found
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: c.URL, AuthorizationServers: []string{origin}}
}

func register(ctx context.Context, endpoint, redirect string, client *personal.Client) error {
	if endpoint == "" {
		return fmt.Errorf("the server registers no clients; register %s there, and set oauth.client_id", redirect)
	}
	registered, err := oauthex.RegisterClient(ctx, endpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "werk", RedirectURIs: []string{redirect},
		GrantTypes: []string{"authorization_code", "refresh_token"},
	}, oauthClient())
	if err != nil {
		return fmt.Errorf("werk could not be registered as a client: %w", err)
	}
	client.ID, client.Secret = registered.ClientID, registered.ClientSecret
	client.Style = map[string]oauth2.AuthStyle{
		"client_secret_post": oauth2.AuthStyleInParams, "client_secret_basic": oauth2.AuthStyleInHeader,
	}[registered.TokenEndpointAuthMethod]
	return nil
}
