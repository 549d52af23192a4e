package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/natefinch/atomic"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/httpclient"
)

// ErrLogin says that a server wants a person to log in with [Client.LogIn].
var ErrLogin = errors.New("the server needs a login")

const challengeSuffix = ".challenge"

func oauthClient() *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial.Context, DisableKeepAlives: true}
	return &http.Client{Transport: transport, Timeout: 30 * time.Second}
}

func (o OAuth) credentials() *oauthex.ClientCredentials {
	if o.ClientID == "" {
		return nil
	}
	credentials := &oauthex.ClientCredentials{ClientID: o.ClientID}
	if o.ClientSecret != "" {
		credentials.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
	}
	return credentials
}

// authorizer returns what authorizes a connection with no person at hand, or
// nil if the entry brings its own header.
func (c Config) authorizer() (auth.OAuthHandler, error) {
	if c.hasOwnAuthorization() {
		return nil, nil
	}
	if !c.OAuth.forMachine() {
		return &savedLogin{file: c.TokenFile, url: c.URL}, nil
	}
	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{Credentials: c.OAuth.credentials(), HTTPClient: oauthClient()})
	return &machineLogin{handler: handler}, err
}

// machineLogin makes the SDK's handler safe for calls that run side by side,
// and lets its token be renewed after the call that obtained it has ended.
type machineLogin struct {
	mu      sync.Mutex
	handler *extauth.ClientCredentialsHandler
}

func (m *machineLogin) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.handler.TokenSource(ctx)
}

func (m *machineLogin) Authorize(ctx context.Context, request *http.Request, refusal *http.Response) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.handler.Authorize(context.WithoutCancel(ctx), request, refusal)
}

// login is the content of a token file.
type login struct {
	Version      int              `json:"version"`
	URL          string           `json:"url"`                // the only server that gets the token
	Resource     string           `json:"resource,omitempty"` // as the authorization server knows it
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Scopes       []string         `json:"scopes,omitempty"`
	Token        *oauth2.Token    `json:"token"`
}

func (l *login) save(file string) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return writePrivately(file, data)
}

// refreshed asks for a new token. MCP wants the resource named in every such
// request, for which oauth2.Config has no place and its sibling has.
func (l *login) refreshed() (*oauth2.Token, error) {
	params := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.Token.RefreshToken}}
	if l.Resource != "" {
		params.Set("resource", l.Resource)
	}
	config := clientcredentials.Config{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret,
		TokenURL: l.TokenURL, AuthStyle: l.AuthStyle, EndpointParams: params,
	}
	return config.Token(context.WithValue(context.Background(), oauth2.HTTPClient, oauthClient()))
}

// readLogin returns the zero login if the file has none for this server.
func readLogin(file, server string) (saved login, _ error) {
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return login{}, err
	}
	if json.Unmarshal(data, &saved) != nil || saved.URL != server {
		return login{}, nil
	}
	return saved, nil
}

func writePrivately(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(file, bytes.NewReader(data)) // which makes a new file for its owner alone
}

// savedLogin uses and refreshes the token in a file that other processes share.
type savedLogin struct {
	file, url string
	mu        sync.Mutex
	current   *oauth2.Token
}

func (s *savedLogin) TokenSource(context.Context) (oauth2.TokenSource, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.current.Valid() {
		if err := s.renew(nil); errors.Is(err, ErrLogin) {
			return nil, nil // the server may need none
		} else if err != nil {
			return nil, err
		}
	}
	return oauth2.StaticTokenSource(s.current), nil
}

func (s *savedLogin) Authorize(_ context.Context, _ *http.Request, refusal *http.Response) error {
	refusal.Body.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	challenge := strings.Join(refusal.Header.Values("WWW-Authenticate"), ", ")
	err := ErrLogin
	if refusal.StatusCode == http.StatusUnauthorized {
		err = s.renew(s.current)
	} else if !strings.Contains(challenge, "insufficient_scope") {
		return errors.New("the server answered 403 Forbidden")
	}
	// A server may ask for a login, or for more rights, only at some calls. The
	// next login answers that challenge, which it could not provoke itself.
	if errors.Is(err, ErrLogin) && s.file != "" {
		_ = writePrivately(s.file+challengeSuffix, []byte(challenge))
	}
	return err
}

// renew reads the file again, and refreshes its token if that has expired or is
// the one that the server refused.
func (s *savedLogin) renew(refused *oauth2.Token) error {
	saved, err := readLogin(s.file, s.url)
	if saved.Token == nil {
		return cmp.Or(err, ErrLogin)
	}
	if saved.Token.Valid() && (refused == nil || refused.AccessToken != saved.Token.AccessToken) {
		s.current = saved.Token
		return nil
	}
	if saved.Token.RefreshToken == "" {
		return ErrLogin
	}
	saved.Token, err = saved.refreshed()
	failure, ok := errors.AsType[*oauth2.RetrieveError](err)
	if ok && !httpclient.Busy(failure.Response.StatusCode) {
		return ErrLogin
	} else if err != nil {
		return err
	}
	s.current = saved.Token
	return saved.save(s.file)
}
