package integrations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/werk/werk/internal/httpclient"
)

// Credentials prove who makes one call: a name with a password, or a token.
type Credentials struct {
	Username, Password string
	Token              string
}

// A Login gives a connection its credentials, and is asked again for each call.
type Login interface {
	Credentials(ctx context.Context) (Credentials, error)
	// Refused tells it that a server did not accept its credentials. It returns nil
	// if the next ones may differ, and otherwise the error for the call.
	Refused(ctx context.Context, refusal error) error
}

// Credentials makes fixed credentials a [Login].
func (c Credentials) Credentials(context.Context) (Credentials, error) { return c, nil }

// Refused returns the refusal, since fixed credentials stay as they are.
func (Credentials) Refused(_ context.Context, refusal error) error { return refusal }

// Login returns the login of Bearer, Basic or OAuth2. Without any, its credentials are empty.
func (a Auth) Login() Login {
	switch {
	case a.OAuth2 != nil:
		return a.OAuth2.Login()
	case a.Basic != nil:
		return Credentials{Username: a.Basic.Username, Password: a.Basic.Password}
	}
	return Credentials{Token: a.Bearer}
}

// Login returns a login that obtains this client's tokens.
func (o *OAuth2) Login() Login { return &clientLogin{client: *o} }

// A clientLogin obtains a token, and keeps it until it expires or is refused.
type clientLogin struct {
	client OAuth2

	mu      sync.Mutex // guards the fields below, and is held while a token is fetched
	token   *oauth2.Token
	refused bool
}

func (l *clientLogin) Credentials(ctx context.Context) (Credentials, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refused || !l.token.Valid() {
		token, err := l.fetch(ctx)
		if err != nil {
			return Credentials{}, err
		}
		l.token, l.refused = token, false
	}
	return Credentials{Token: l.token.AccessToken}, nil
}

func (l *clientLogin) Refused(_ context.Context, refusal error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.token == nil || l.refused {
		return refusal
	}
	l.refused = true
	return nil
}

func (l *clientLogin) fetch(ctx context.Context) (*oauth2.Token, error) {
	if l.client.refreshes() {
		return l.client.refresh(ctx, l.token)
	}
	config := clientcredentials.Config{
		ClientID:       l.client.ClientID,
		ClientSecret:   l.client.ClientSecret,
		TokenURL:       l.client.TokenURL,
		Scopes:         l.client.Scopes,
		EndpointParams: url.Values{},
	}
	for name, value := range l.client.Params {
		config.EndpointParams.Set(name, value)
	}
	return askForToken(ctx, config.Token)
}

var errGrantEnded = errors.New("the login has expired or was revoked")

// askForToken makes a request to a token endpoint. Its error holds nothing of the request.
func askForToken(ctx context.Context, ask func(context.Context) (*oauth2.Token, error)) (*oauth2.Token, error) {
	// The caller's context is left behind, since it traces the request that the token is for.
	fetching, cancel := context.WithTimeout(context.Background(), 2*ConnectTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	client := &http.Client{CheckRedirect: httpclient.NoRedirects}
	token, err := ask(context.WithValue(fetching, oauth2.HTTPClient, client))
	if err == nil {
		return token, nil
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return nil, fmt.Errorf("no token could be obtained: %w", httpclient.WithoutURL(err))
	}
	reason := cmp.Or(refusal.ErrorCode, "no reason given")
	err = fmt.Errorf("the token endpoint answered %s (%s)", refusal.Response.Status, reason)
	if refusal.ErrorCode == "invalid_grant" {
		err = fmt.Errorf("%w: %w", err, errGrantEnded)
	}
	if !httpclient.Busy(refusal.Response.StatusCode) {
		err = httpclient.Final(err)
	}
	return nil, err
}
