package integrations

import (
	"errors"
	"fmt"
	"net/url"
)

// Auth says how requests prove who sends them. Header and Query may be combined
// with one of the others.
type Auth struct {
	Bearer   string            `json:"bearer,omitempty" werk:"secret"`
	Basic    *BasicAuth        `json:"basic,omitempty"`
	OAuth2   *OAuth2           `json:"oauth2,omitempty"`
	Personal *Personal         `json:"personal,omitempty" jsonschema:"Each user connects an account of their own: bearer, basic or {oauth2: …}"`
	Header   map[string]string `json:"header,omitempty" werk:"secret" jsonschema:"Such as {X-Api-Key: \"${KEY}\"}"`
	Query    map[string]string `json:"query,omitempty" werk:"secret" jsonschema:"For an API that takes its key only in the URL"`
}

// BasicAuth is a name and a password.
type BasicAuth struct {
	Username string `json:"username" werk:"required,connection"`
	Password string `json:"password" werk:"secret"`
}

// OAuth2 is a client that obtains its own tokens: by a refresh token if it has
// an AuthURL or a RefreshToken, and otherwise by its client credentials.
type OAuth2 struct {
	TokenURL     string            `json:"token_url" werk:"required,connection"`
	ClientID     string            `json:"client_id" werk:"required,connection"`
	ClientSecret string            `json:"client_secret,omitempty" werk:"secret"`
	Scopes       []string          `json:"scopes,omitempty"`
	Params       map[string]string `json:"params,omitempty" werk:"connection" jsonschema:"Further fields of the token request, such as audience; with auth_url, of that page"`
	AuthURL      string            `json:"auth_url,omitempty" werk:"connection" jsonschema:"The page on which a person logs in once, with werk login"`
	RedirectPort int               `json:"redirect_port,omitempty" jsonschema:"Of http://localhost:PORT/callback; any by default"`
	RefreshToken string            `json:"refresh_token,omitempty" werk:"secret" jsonschema:"One that was obtained elsewhere"`
	// TokenFile keeps a login and its renewals, and Name is what werk login calls it.
	TokenFile string `json:"-"`
	Name      string `json:"-"`
}

func (o *OAuth2) refreshes() bool { return o.AuthURL != "" || o.RefreshToken != "" }

// Check reports a mistake in the client's settings. It may be called on nil.
func (o *OAuth2) Check() error {
	switch {
	case o == nil:
		return nil
	case o.ClientSecret == "" && !o.refreshes():
		return errors.New("oauth2 needs a client_secret, or an auth_url for werk login")
	case o.AuthURL != "":
		return errors.Join(checkWebAddress("token_url", o.TokenURL), checkWebAddress("auth_url", o.AuthURL))
	}
	return checkWebAddress("token_url", o.TokenURL)
}

func checkWebAddress(key, text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return fmt.Errorf("%s: write it as https://host/path", key)
	}
	return nil
}
