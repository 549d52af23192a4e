package integrations

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/natefinch/atomic"
	"golang.org/x/oauth2"

	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/internal/oauthpage"
)

// refreshing is held while a refresh token is used, since a server may accept each only once.
var refreshing sync.Mutex

// savedLogin is the content of a token file.
type savedLogin struct {
	Version int           `json:"version"`
	Client  string        `json:"client"` // a hash of the settings for which the token is
	Token   *oauth2.Token `json:"token"`
}

// NeedsPerson reports whether the client acts for a person, who must log in once.
func (o *OAuth2) NeedsPerson() bool { return o != nil && o.AuthURL != "" }

// LogIn has a person authorize the client, and keeps the refresh token in
// TokenFile. It calls show with the page that they must open on this machine.
func (o *OAuth2) LogIn(ctx context.Context, show func(address string)) error {
	if o.TokenFile == "" {
		return errors.New("there is no TokenFile to keep the login in")
	}
	page, err := oauthpage.Listen(o.RedirectPort)
	if err != nil {
		return err
	}
	defer page.Close()
	config := o.config()
	config.RedirectURL = fmt.Sprintf("http://localhost:%d%s", page.Port, oauthpage.Path)
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, value := range o.Params {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	show(config.AuthCodeURL(state, options...))
	query, err := page.Wait(ctx)
	if err != nil {
		return err
	}
	if query.Get("state") != state {
		return errors.New("the browser came back from another login than this one")
	}
	token, err := askForToken(ctx, func(ctx context.Context) (*oauth2.Token, error) {
		return config.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(verifier))
	})
	if err != nil {
		return err
	}
	if token.RefreshToken == "" {
		return errors.New("the server gave no refresh token, so the login would soon end; " +
			"add the scope offline_access, or for Google params: {access_type: offline, prompt: consent}")
	}
	return o.save(token)
}

func (o *OAuth2) config() *oauth2.Config {
	endpoint := oauth2.Endpoint{AuthURL: o.AuthURL, TokenURL: o.TokenURL}
	if o.ClientSecret == "" {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: endpoint, Scopes: o.Scopes}
}

// refresh returns the token that another connection has saved, unless that is the last one
// that this login had. Otherwise it gets a new one, and saves that for the others.
func (o *OAuth2) refresh(ctx context.Context, last *oauth2.Token) (*oauth2.Token, error) {
	refreshing.Lock()
	defer refreshing.Unlock()
	saved, err := o.load()
	if err != nil {
		return nil, httpclient.Final(err)
	}
	if saved.Valid() && (last == nil || saved.AccessToken != last.AccessToken) {
		return saved, nil
	}
	refreshToken := cmp.Or(saved, last, &oauth2.Token{RefreshToken: o.RefreshToken}).RefreshToken
	if refreshToken == "" {
		return nil, httpclient.Final(errors.New("nobody has logged in; " + o.howToLogIn()))
	}
	// The request is seen to its end, since the old refresh token may be void once it has been sent.
	token, err := askForToken(context.WithoutCancel(ctx), func(ctx context.Context) (*oauth2.Token, error) {
		return o.config().TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	})
	if errors.Is(err, errGrantEnded) {
		return nil, httpclient.Final(fmt.Errorf("%w; %s", errGrantEnded, o.howToLogIn()))
	}
	if err != nil {
		return nil, err
	}
	// A token from the configuration also works where nothing can be written.
	if err := o.save(token); err != nil && o.RefreshToken == "" {
		return nil, fmt.Errorf("the renewed login cannot be kept: %w", err)
	}
	return token, nil
}

func (o *OAuth2) howToLogIn() string {
	if !o.NeedsPerson() {
		return "give it a new refresh_token"
	}
	return "run werk login " + cmp.Or(o.Name, "NAME")
}

func (o *OAuth2) identity() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q", o.TokenURL, o.ClientID, o.RefreshToken)))
}

// load returns nil if the file has no login for this client, so that no other server gets its token.
func (o *OAuth2) load() (*oauth2.Token, error) {
	data, err := os.ReadFile(o.TokenFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var saved savedLogin
	if json.Unmarshal(data, &saved) != nil || saved.Client != o.identity() {
		return nil, nil
	}
	return saved.Token, nil
}

func (o *OAuth2) save(token *oauth2.Token) error {
	if o.TokenFile == "" {
		return nil
	}
	data, err := json.Marshal(savedLogin{Version: 1, Client: o.identity(), Token: token})
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(o.TokenFile), 0o700)); err != nil {
		return err
	}
	return atomic.WriteFile(o.TokenFile, bytes.NewReader(data)) // A new file is for its owner alone.
}
