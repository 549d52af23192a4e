package personal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

// LoginLifetime is how long a person may take on the system's own page.
const LoginLifetime = 10 * time.Minute

// The errors of a login that has come back.
var (
	ErrDenied  = errors.New("the login was declined")
	ErrExpired = errors.New("the login was not begun in this session, has been used, or took over 10 minutes")
)

// A Visit describes one OAuth login: the user's browser goes to the system's login page, and comes back.
type Visit struct {
	User werk.User `json:"-"`
	// Session is a secret that only this browser has. The visit cannot be finished without it.
	Session  string `json:"-"`
	Redirect string `json:"redirect"` // the URL to which the browser comes back
	Next     string `json:"next"`     // the caller's own, such as the page to go on to
	Username string `json:"username"` // for a system that needs one; by default the user's address
}

// A pendingLogin is what is stored, encrypted, while the user is away.
type pendingLogin struct {
	Visit
	Client   *Client   `json:"client"`
	Verifier string    `json:"verifier"`
	Expires  time.Time `json:"expires"`
}

// Authorize begins a login, in place of any that the user has begun before, and returns the page for it.
func (s *System) Authorize(ctx context.Context, visit Visit) (address string, _ error) {
	visit.Username = strings.TrimSpace(visit.Username)
	err := checkUsername(visit.Username)
	if s.Method != OAuth2 {
		err = fmt.Errorf("%s takes a token or a password, and has no page to log in on", s.Name)
	}
	if err != nil {
		return "", incomplete(err)
	}
	vault, err := s.Vault.open(ctx)
	if err != nil {
		return "", err
	}
	login := pendingLogin{visit, s.Client, oauth2.GenerateVerifier(), time.Now().Add(LoginLifetime)}
	if login.Client == nil {
		login.Client, err = s.Discover(ctx, visit.Redirect)
		if err != nil {
			return "", s.unreachable(err)
		}
	}
	state := rand.Text() + "." + s.Name
	if _, err := vault.put(ctx, s.placeOfLogin(visit.User, visit.Session, state), login); err != nil {
		return "", err
	}
	return login.page(state), nil
}

// placeOfLogin binds a pending login to its state and to the session that
// began it, so that nobody else can read it.
func (s *System) placeOfLogin(user werk.User, session, state string) place {
	p := s.place(KindLogin, user.ID)
	p.binding += digest(session, state)
	return p
}

func (l *pendingLogin) page(state string) string {
	config := oauth2.Config{
		ClientID: l.Client.ID, Scopes: l.Client.Scopes, RedirectURL: l.Redirect,
		Endpoint: oauth2.Endpoint{AuthURL: l.Client.AuthURL},
	}
	var options []oauth2.AuthCodeOption
	for name, value := range l.Client.Params {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	if l.Client.Resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", l.Client.Resource))
	}
	return config.AuthCodeURL(state, append(options, oauth2.S256ChallengeOption(l.Verifier))...)
}

// ReturningFrom names the system from which a browser says that it has come back with this query.
func ReturningFrom(query url.Values) string {
	_, name, _ := strings.Cut(query.Get("state"), ".")
	return name
}

// Finish stores the account for which a browser has come back, on any node, and only
// once. It returns the visit's Next even with an error. Call [werk.Runner.Connected] next.
func (s *System) Finish(ctx context.Context, user werk.User, session string, query url.Values) (next string, _ error) {
	vault, err := s.Vault.open(ctx)
	if err != nil {
		return "", err
	}
	login, err := takeLogin(ctx, vault, s.placeOfLogin(user, session, query.Get("state")))
	if err == nil {
		err = login.checkAnswer(query)
	}
	if err != nil {
		return login.Next, err
	}
	token, err := login.exchange(ctx, query.Get("code"))
	if err != nil {
		return login.Next, s.unreachable(err)
	}
	identity, name := identify(token)
	var username string
	if s.NeedsUsername { // The mailbox is the account, whoever has logged in to it.
		username = cmp.Or(login.Username, name, user.Email)
		identity, name = username, username
	}
	a := s.newAccount(user, identity, name)
	a.Client, a.Credentials.Username = login.Client, username
	a.take(token)
	if s.NeedsUsername {
		err = s.try(ctx, a.Credentials)
	}
	if err != nil {
		return login.Next, err
	}
	return login.Next, s.save(ctx, vault, a)
}

func takeLogin(ctx context.Context, vault *openVault, p place) (login pendingLogin, _ error) {
	sealed, readable, err := vault.get(ctx, p, &login)
	if err != nil || !readable {
		return login, cmp.Or(err, ErrExpired)
	}
	first, err := vault.Swap(ctx, p.Slot, sealed, "")
	if err != nil || !first || time.Now().After(login.Expires) {
		return login, cmp.Or(err, ErrExpired)
	}
	return login, nil
}

func (l *pendingLogin) checkAnswer(query url.Values) error {
	namesIssuer := l.Client.NamesIssuer || l.Client.Issuer != "" && query.Has("iss")
	switch {
	case query.Get("error") == "access_denied":
		return ErrDenied
	case query.Has("error"):
		said := clip.To(query.Get("error")+": "+query.Get("error_description"), 300)
		return fmt.Errorf("the login was refused with %q", said)
	case namesIssuer && query.Get("iss") != l.Client.Issuer:
		return errors.New("the answer is not from the authorization server that was asked")
	}
	return nil
}

// exchange trades the code for a token. It also finds out how the client must authenticate, and remembers that. If
// each renewal tried both ways, the second refusal would hide the first, which may say that the login has ended.
func (l *pendingLogin) exchange(ctx context.Context, code string) (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	grant := url.Values{
		"grant_type": {"authorization_code"}, "code": {code},
		"code_verifier": {l.Verifier}, "redirect_uri": {l.Redirect},
	}
	if l.Client.Secret == "" {
		l.Client.Style = oauth2.AuthStyleInParams
	}
	if l.Client.Style != oauth2.AuthStyleAutoDetect {
		return l.Client.token(ctx, grant)
	}
	l.Client.Style = oauth2.AuthStyleInHeader
	token, err := l.Client.token(ctx, grant)
	if _, refused := errors.AsType[*tokenRefusal](err); !refused {
		return token, err
	}
	l.Client.Style = oauth2.AuthStyleInParams
	return l.Client.token(ctx, grant)
}

// identify reads whose token it is from its ID token, if it has one. That comes
// straight from the token endpoint, so it needs no check of its signature.
func identify(token *oauth2.Token) (identity, name string) {
	idToken, _ := token.Extra("id_token").(string)
	_, rest, _ := strings.Cut(idToken, ".")
	payload, _, _ := strings.Cut(rest, ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(payload)
	var claims struct {
		Subject  string `json:"sub"`
		Email    string `json:"email"`
		Username string `json:"preferred_username"`
	}
	_ = json.Unmarshal(decoded, &claims) // Without claims the account has no name.
	name = cmp.Or(claims.Email, claims.Username)
	if checkUsername(name) != nil {
		name = ""
	}
	return claims.Subject, name
}
