package mcp

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/werk/werk/internal/oauthpage"
)

// LogIn has a person authorize werk, and keeps the token in Config.TokenFile.
// It calls show with the page that they must open, and reports whether the
// server asked for a login at all.
func (c *Client) LogIn(ctx context.Context, show func(address string)) (needed bool, err error) {
	if c.users != nil {
		return false, errPersonal
	}
	if c.config.URL == "" || c.config.OAuth.forMachine() {
		return false, nil
	}
	callback, err := oauthpage.Listen(c.config.OAuth.RedirectPort)
	if err != nil {
		return false, err
	}
	defer callback.Close()

	var resource string
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:         fmt.Sprintf("http://127.0.0.1:%d%s", callback.Port, oauthpage.Path),
		PreregisteredClient: c.config.OAuth.credentials(),
		RequestRefreshToken: true, Client: oauthClient(),
		AcceptUnadvertisedIss: true, // it must still be the right issuer
		ScopeFilter: func(asked []string) []string {
			earlier, _ := readLogin(c.config.TokenFile, c.config.URL)
			return slices.Compact(slices.Sorted(slices.Values(slices.Concat(asked, earlier.Scopes))))
		},
		AuthorizationCodeFetcher: func(
			ctx context.Context, args *auth.AuthorizationArgs,
		) (*auth.AuthorizationResult, error) {
			if page, err := url.Parse(args.URL); err == nil {
				resource = page.Query().Get("resource")
			}
			show(args.URL)
			query, err := callback.Wait(ctx)
			if err != nil {
				return nil, err
			}
			return &auth.AuthorizationResult{
				Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss"),
			}, nil
		},
		NewTokenSource: func(
			_ context.Context, config *oauth2.Config, token *oauth2.Token,
		) (oauth2.TokenSource, error) {
			needed = true
			saved := login{
				1, c.config.URL, resource, config.ClientID, config.ClientSecret,
				config.Endpoint.TokenURL, config.Endpoint.AuthStyle, config.Scopes, token,
			}
			return oauth2.StaticTokenSource(token), saved.save(c.config.TokenFile)
		},
	}
	if config.PreregisteredClient == nil {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "werk", RedirectURIs: []string{config.RedirectURL},
			GrantTypes: []string{"authorization_code", "refresh_token"},
		}}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return false, err
	}
	if challenge, err := os.ReadFile(c.config.TokenFile + challengeSuffix); err == nil {
		defer os.Remove(c.config.TokenFile + challengeSuffix)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.URL, nil)
		if err == nil {
			err = handler.Authorize(ctx, request, &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {string(challenge)}}, Body: http.NoBody})
		}
		return needed, err
	}
	conn, err := c.dial(ctx, handler, 0)
	if err != nil {
		return needed, err
	}
	defer conn.close()
	_, err = conn.listTools(ctx) // some servers ask only now
	return needed, err
}
