package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/reason"
)

const (
	sessionCookie = "werk_session"
	// byLink names a session that a link began. For a while it may set a password without the old one.
	byLink      = "link"
	resetWindow = time.Hour
	// byProvider names a session that single sign-on began.
	byProvider = "oidc"
)

type session struct {
	User     *accounts.Account   `json:"user,omitempty"`
	Setup    bool                `json:"setup" doc:"There is no admin yet"`
	OIDC     *loginProvider      `json:"oidc,omitempty"`
	Project  sessionProject      `json:"project"`
	Version  string              `json:"version"`
	Features []string            `json:"features"`
	Hints    []string            `json:"hints,omitempty" doc:"Questions to try"`
	HintsIn  map[string][]string `json:"hints_in,omitempty" doc:"The same in other languages, by their code"`
}

type loginProvider struct {
	Name string `json:"name"`
}

type sessionProject struct {
	Name     string `json:"name"`
	Locale   string `json:"locale"`
	Timezone string `json:"timezone" doc:"Empty if the project names none"`
}

type loginInput struct {
	Body struct {
		Email    string `json:"email" maxLength:"254"`
		Password string `json:"password" maxLength:"1024"`
	}
}

type linkInput struct {
	Body struct {
		Token    string `json:"token"`
		Email    string `json:"email,omitempty" maxLength:"254" doc:"With name and password, for the first admin"`
		Name     string `json:"name,omitempty" maxLength:"200"`
		Password string `json:"password,omitempty" maxLength:"1024"`
	}
}

type passwordInput struct {
	Body struct {
		Current  string `json:"current,omitempty" maxLength:"1024"`
		Password string `json:"password" maxLength:"1024"`
	}
}

func (s *Server) describeSession(ctx context.Context, account accounts.Account) (session, error) {
	settings := s.Settings()
	described := session{
		Project:  sessionProject{Name: settings.Name, Locale: settings.Locale},
		Features: []string{"knowledge", "run_code", "workflows"},
	}
	if settings.Location != time.Local {
		described.Project.Timezone = settings.Location.String()
	}
	if settings.OIDC.Issuer != "" {
		described.OIDC = &loginProvider{cmp.Or(settings.OIDC.Name, "SSO")}
	}
	if account.ID != "" {
		described.User, described.Version, described.Hints = &account, s.Version, s.Hints
		described.HintsIn = s.HintsIn
	}
	hasAdmin, err := s.Accounts.HasAdmin(ctx)
	described.Setup = !hasAdmin
	return described, err
}

func (s *Server) logIn(ctx context.Context, in *loginInput) (session, error) {
	account, err := s.Accounts.CheckPassword(
		ctx, in.Body.Email, in.Body.Password, s.Settings().client(exchangeOf(ctx).r),
	)
	if err != nil {
		return session{}, err
	}
	return s.beginSession(ctx, account, "password")
}

func (s *Server) useLink(ctx context.Context, in *linkInput) (session, error) {
	account, err := s.Accounts.Redeem(
		ctx, in.Body.Token, accounts.Account{Email: in.Body.Email, Name: in.Body.Name}, in.Body.Password,
	)
	if err != nil {
		return session{}, err
	}
	return s.beginSession(ctx, account, byLink)
}

func (s *Server) beginSession(ctx context.Context, account accounts.Account, how string) (session, error) {
	credential, err := s.Accounts.Issue(ctx, accounts.Session, account.ID, how)
	if err != nil {
		return session{}, err
	}
	s.setCookie(ctx, sessionCookie, credential.Secret, accounts.Session.Lifetime())
	return s.describeSession(ctx, account)
}

// setCookie removes the cookie if lifetime is negative.
func (s *Server) setCookie(ctx context.Context, name, value string, lifetime time.Duration) {
	e := exchangeOf(ctx)
	http.SetCookie(e.w, &http.Cookie{
		Name: name, Value: value, Path: Prefix, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(s.Settings().origin(e.r), "https:"),
	})
}

func (s *Server) setPassword(ctx context.Context, in *passwordInput) (None, error) {
	e := exchangeOf(ctx)
	if !e.hasSession() {
		return None{}, errNeedsSession
	}
	if e.credential.Name == byProvider && !e.caller.HasPassword {
		return None{}, problemf(
			http.StatusForbidden,
			"forbidden",
			"a password would outlast your account at the provider; ask an admin for a login link",
		).because("provider_only")
	}
	resetting := e.credential.Name == byLink && time.Since(e.credential.Created) < resetWindow
	if e.caller.HasPassword && !resetting {
		_, err := s.Accounts.CheckPassword(ctx, e.caller.ID, in.Body.Current, s.Settings().client(e.r))
		if errors.Is(err, accounts.ErrWrongPassword) {
			return None{}, reason.With(err, "wrong_current_password")
		} else if err != nil {
			return None{}, err
		}
	}
	return None{}, s.Accounts.SetPassword(ctx, e.caller.ID, in.Body.Password, e.credential.ID)
}

var errNeedsSession = &Problem{
	Status:  http.StatusForbidden,
	Code:    "forbidden",
	Message: "an API token cannot do this; log in to the web app",
}

func (e *exchange) hasSession() bool { return e.credential.Kind == accounts.Session }

func (s *Server) logOut(ctx context.Context, _ *None) (None, error) {
	e := exchangeOf(ctx)
	if !e.hasSession() {
		return None{}, errNeedsSession
	}
	s.setCookie(ctx, sessionCookie, "", -time.Second)
	return None{}, s.Accounts.Revoke(ctx, e.credential.ID, e.caller.ID)
}

func (s *Server) getSession(ctx context.Context, _ *None) (session, error) {
	return s.describeSession(ctx, Caller(ctx))
}
