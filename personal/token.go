package personal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/reason"
)

const (
	tokenTimeout = 20 * time.Second
	// renewalLock is how long a node holds the claim to renew a token. It is longer than
	// renewing and storing take, and expires by itself if the node dies.
	renewalLock = 2 * tokenTimeout
	attempts    = 3
)

// A Client is werk, as an OAuth authorization server knows it.
type Client struct {
	AuthURL  string            `json:"auth_url"`
	TokenURL string            `json:"token_url"`
	ID       string            `json:"id"`
	Secret   string            `json:"secret,omitempty"`
	Style    oauth2.AuthStyle  `json:"style,omitempty"` // found out at the login if it is not set
	Scopes   []string          `json:"scopes,omitempty"`
	Params   map[string]string `json:"params,omitempty"`   // further ones for AuthURL
	Resource string            `json:"resource,omitempty"` // for which the tokens are (RFC 8707)
	// Issuer, if set, is the only one that an answer may name, and with NamesIssuer it must (RFC 9207).
	Issuer      string `json:"issuer,omitempty"`
	NamesIssuer bool   `json:"names_issuer,omitempty"`
}

// token makes one request to the token endpoint. oauth2.Config has no place for the resource in a renewal.
func (c *Client) token(ctx context.Context, grant url.Values) (*oauth2.Token, error) {
	grant = maps.Clone(grant)
	if c.Resource != "" {
		grant.Set("resource", c.Resource)
	}
	config := clientcredentials.Config{
		ClientID: c.ID, ClientSecret: c.Secret, TokenURL: c.TokenURL, AuthStyle: c.Style, EndpointParams: grant,
	}
	client := &http.Client{CheckRedirect: httpclient.NoRedirects}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, &tokenRefusal{refusal.Response.StatusCode, clip.To(refusal.ErrorCode, 40)}
	}
	return token, httpclient.WithoutURL(err)
}

// A tokenRefusal is a token endpoint's answer without its body, which may repeat the request.
type tokenRefusal struct {
	status int
	code   string
}

func (r *tokenRefusal) Error() string {
	return fmt.Sprintf("the token endpoint answered %d (%s)", r.status, cmp.Or(r.code, "no reason given"))
}

func (r *tokenRefusal) isTemporary() bool {
	return httpclient.Busy(r.status) || r.code == "temporarily_unavailable" || r.code == "server_error"
}

// endsLogin reports whether only a new login can help. A configured client's wrong secret is for an admin to mend.
func (s *System) endsLogin(err error) bool {
	refusal, ok := errors.AsType[*tokenRefusal](err)
	if !ok || refusal.code == "" || refusal.isTemporary() {
		return false
	}
	blamesClient := slices.Contains([]string{"invalid_client", "incorrect_client_credentials"}, refusal.code)
	return !blamesClient || s.ClientSecret == ""
}

// take puts a new token into the account. It is renewed early, so that none expires on its way.
func (a *account) take(token *oauth2.Token) {
	a.Credentials.Token, a.RefreshToken = token.AccessToken, cmp.Or(token.RefreshToken, a.RefreshToken)
	a.RenewAt = time.Time{}
	if !token.Expiry.IsZero() {
		a.RenewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/4, time.Minute))
	}
}

// renew returns the account after it has got a new token or has lapsed. Only one
// node at a time does that, since a server may accept each refresh token once.
func (s *System) renew(ctx context.Context, vault *openVault, stale *account) (*account, error) {
	lock := werk.Claim{Key: digest("renewal", stale.owner, s.Name), Holder: rand.Text(), For: renewalLock}
	// The renewal does not use the caller's context. It must not be cancelled, since a refresh token may be void
	// once it has been sent. And that context may trace the request which the token is for.
	lasting, cancel := context.WithCancel(context.Background())
	defer cancel()
	if err := waitForLock(ctx, vault, lock); err != nil {
		return nil, s.cannotRenew(err)
	}
	defer func() { _ = vault.Release(lasting, lock) }()
	a, _, err := s.load(ctx, stale.owner)
	if err != nil || a.sealed != stale.sealed {
		return a, err
	}
	if err := s.refresh(lasting, a); err != nil {
		return nil, s.cannotRenew(err)
	}
	storing, stop := context.WithTimeout(lasting, renewalLock-tokenTimeout)
	defer stop()
	_, err = httpclient.Retry(storing, 2*attempts, func() (*account, error) { return a, s.update(storing, vault, a) })
	if err != nil {
		return nil, err
	}
	a, _, err = s.load(ctx, stale.owner) // The user may have disconnected meanwhile.
	return a, err
}

func waitForLock(ctx context.Context, vault *openVault, lock werk.Claim) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := vault.Claim(ctx, lock)
		if !errors.Is(err, werk.ErrClaimed) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// refresh gives the account a new token, or has it lapse. With an error it is as before.
func (s *System) refresh(ctx context.Context, a *account) error {
	if a.RefreshToken == "" {
		a.lapse()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	grant := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {a.RefreshToken}}
	token, err := httpclient.Retry(ctx, attempts, func() (*oauth2.Token, error) {
		token, err := s.withCurrentSecret(a.Client).token(ctx, grant)
		refusal, answered := errors.AsType[*tokenRefusal](err)
		if answered && refusal.isTemporary() {
			return nil, err
		}
		return token, httpclient.Final(err)
	})
	switch {
	case err == nil:
		a.take(token)
	case s.endsLogin(err):
		a.lapse()
	default:
		return err
	}
	return nil
}

// withCurrentSecret lets an admin change the client's secret without ending anybody's login.
func (s *System) withCurrentSecret(stored *Client) *Client {
	client := *stored
	if s.ClientSecret != "" {
		client.Secret = s.ClientSecret
	}
	return &client
}

func (s *System) cannotRenew(cause error) error {
	// Only the cause's text is kept, since its lost connection is not that of a write.
	err := fmt.Errorf("the user's login to %s could not be renewed just now: %s", s.Name, cause.Error())
	return reason.With(err, "token_unavailable", "connection", s.Name)
}
