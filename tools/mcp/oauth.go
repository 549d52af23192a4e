package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// ErrLogin says that a server wants a person to log in with [Client.LogIn].
var ErrLogin = errors.New("the server needs a login")

func oauthClient() *http.Client { return &http.Client{Timeout: 30 * time.Second} }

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
	for name := range c.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return nil, nil
		}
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
	URL          string           `json:"url"` // the only server that gets the token
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        *oauth2.Token    `json:"token"`
}

func (l *login) save(file string) error {
	data, err := json.Marshal(l)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	draft := fmt.Sprintf("%s.%d", file, os.Getpid())
	if err == nil {
		err = os.WriteFile(draft, data, 0o600)
	}
	if err == nil {
		err = os.Rename(draft, file)
	}
	return err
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
	if refusal.StatusCode == http.StatusForbidden {
		return fmt.Errorf("%w with more rights (403 Forbidden)", ErrLogin)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.renew(s.current)
}

// renew reads the file again, and refreshes its token if that has expired or is
// the one that the server refused.
func (s *savedLogin) renew(refused *oauth2.Token) error {
	var saved login
	data, err := os.ReadFile(s.file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if json.Unmarshal(data, &saved) != nil || saved.URL != s.url || saved.Token == nil {
		return ErrLogin
	}
	if saved.Token.Valid() && (refused == nil || refused.AccessToken != saved.Token.AccessToken) {
		s.current = saved.Token
		return nil
	}
	if saved.Token.RefreshToken == "" {
		return ErrLogin
	}
	config := oauth2.Config{ClientID: saved.ClientID, ClientSecret: saved.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: saved.TokenURL, AuthStyle: saved.AuthStyle}}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, oauthClient())
	saved.Token, err = config.TokenSource(ctx, &oauth2.Token{RefreshToken: saved.Token.RefreshToken}).Token()
	if failure, ok := errors.AsType[*oauth2.RetrieveError](err); ok && failure.Response.StatusCode < http.StatusInternalServerError {
		return ErrLogin
	} else if err != nil {
		return err
	}
	s.current = saved.Token
	return saved.save(s.file)
}

// LogIn has a person authorize werk, and keeps the token in Config.TokenFile.
// It calls show with the page that they must open, and reports whether the
// server asked for a login at all.
func (c *Client) LogIn(ctx context.Context, show func(address string)) (needed bool, err error) {
	if c.config.URL == "" || c.config.OAuth.forMachine() {
		return false, nil
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", c.config.OAuth.RedirectPort))
	if err != nil {
		return false, err
	}
	returns := make(chan *http.Request, 1)
	callback := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/callback" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "You can close this page and return to werk.\n")
		select {
		case returns <- r:
		default:
		}
	})}
	go func() { _ = callback.Serve(listener) }()
	defer callback.Close()

	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: fmt.Sprintf("http://%s/callback", listener.Addr()), PreregisteredClient: c.config.OAuth.credentials(),
		RequestRefreshToken: true, Client: oauthClient(),
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			show(args.URL)
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case r := <-returns:
				query := r.URL.Query()
				if query.Has("error") {
					return nil, fmt.Errorf("the login was refused: %q", cmp.Or(query.Get("error_description"), query.Get("error")))
				}
				return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
			}
		},
		NewTokenSource: func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			needed = true
			saved := login{1, c.config.URL, config.ClientID, config.ClientSecret, config.Endpoint.TokenURL, config.Endpoint.AuthStyle, token}
			return oauth2.StaticTokenSource(token), saved.save(c.config.TokenFile)
		},
	}
	if config.PreregisteredClient == nil {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "werk", RedirectURIs: []string{config.RedirectURL}, GrantTypes: []string{"authorization_code", "refresh_token"},
		}}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return false, err
	}
	conn, err := c.dial(ctx, handler, 0)
	if err != nil {
		return needed, err
	}
	defer conn.close()
	_, err = conn.listTools(ctx) // some servers ask only now
	return needed, err
}
