package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/project"
)

const (
	oidcCookie   = "werk_login"
	oidcCallback = "/session/oidc/callback"
)

type discovered struct {
	issuer string
	*oidc.Provider
}

// An oidcLogin is a browser's way to the provider and back.
type oidcLogin struct {
	project.OIDC
	provider *oidc.Provider
	oauth    oauth2.Config
}

// loginStep redirects to where step says, or to the login page with an error's code.
// The steps read the query themselves, since providers add parameters of their own.
func (s *Server) loginStep(step func(context.Context, *http.Request, oidcLogin) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := oidc.ClientContext(r.Context(), &http.Client{Timeout: 15 * time.Second})
		login, err := s.discover(ctx, r)
		var next string
		if err == nil {
			next, err = step(ctx, r, login)
		}
		if err != nil {
			s.Log.Warn("a login through OIDC failed", "error", err)
			next = "/login?error=oidc_failed"
			if errors.Is(err, werk.ErrNotFound) || errors.Is(err, werk.ErrForbidden) {
				next = "/login?error=no_account"
			}
		}
		http.Redirect(w, r, next, http.StatusFound)
	}
}

func (s *Server) discover(ctx context.Context, r *http.Request) (oidcLogin, error) {
	settings := s.Settings()
	config, known := settings.OIDC, s.provider.Load()
	if config.Issuer == "" {
		return oidcLogin{}, errors.New("werk.yaml has no server.oidc")
	}
	if known == nil || known.issuer != config.Issuer {
		provider, err := oidc.NewProvider(ctx, config.Issuer)
		if err != nil {
			return oidcLogin{}, err
		}
		known = &discovered{config.Issuer, provider}
		s.provider.Store(known)
	}
	return oidcLogin{
		config,
		known.Provider,
		oauth2.Config{
			ClientID:     config.ClientID,
			ClientSecret: config.ClientSecret,
			Endpoint:     known.Endpoint(),
			RedirectURL:  settings.origin(r) + Prefix + oidcCallback,
			Scopes:       append([]string{oidc.ScopeOpenID, "email", "profile"}, config.Scopes...),
		},
	}, nil
}

func (s *Server) goToProvider(ctx context.Context, r *http.Request, login oidcLogin) (string, error) {
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	s.setCookie(ctx, oidcCookie, state+"."+verifier+"."+ownPage(r.URL.Query().Get("next")), 10*time.Minute)
	return login.oauth.AuthCodeURL(state, oidc.Nonce(state), oauth2.S256ChallengeOption(verifier)), nil
}

func (s *Server) returnFromProvider(ctx context.Context, r *http.Request, login oidcLogin) (string, error) {
	var state, verifier, next string
	if cookie, err := r.Cookie(oidcCookie); err == nil {
		state, verifier, _ = strings.Cut(cookie.Value, ".")
		verifier, next, _ = strings.Cut(verifier, ".")
	}
	s.setCookie(ctx, oidcCookie, "", -time.Second)
	query := r.URL.Query()
	if state == "" || query.Get("state") != state {
		return "", errors.New("this browser did not begin the login, or took over 10 minutes")
	}
	if query.Has("error") {
		return "", fmt.Errorf("the provider said %q: %q", query.Get("error"), query.Get("error_description"))
	}
	token, err := login.oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		return "", err
	}
	identity, err := login.identify(ctx, token, state)
	if err != nil {
		return "", err
	}
	domain := identity.Email[strings.LastIndex(identity.Email, "@")+1:]
	account, err := s.Accounts.SignIn(
		ctx, identity, slices.ContainsFunc(login.Domains, func(d string) bool { return strings.EqualFold(d, domain) }),
	)
	if err == nil {
		_, err = s.beginSession(ctx, account, byProvider)
	}
	return ownPage(next), err
}

// ownPage returns a path if it can only be a page of the web app, and otherwise the first page.
func ownPage(path string) string {
	if plain, _ := regexp.MatchString(`^(/[\w-]+){1,3}$`, path); !plain {
		return "/"
	}
	return path
}

// identify verifies the ID token. It asks the provider's user info for claims that the token lacks.
func (l oidcLogin) identify(ctx context.Context, token *oauth2.Token, nonce string) (accounts.Identity, error) {
	raw, _ := token.Extra("id_token").(string)
	id, err := l.provider.Verifier(&oidc.Config{ClientID: l.ClientID}).Verify(ctx, raw)
	if err != nil || id.Nonce != nonce {
		return accounts.Identity{}, cmp.Or(err, errors.New("the ID token belongs to another login"))
	}
	var claims map[string]json.RawMessage
	if err := id.Claims(&claims); err != nil {
		return accounts.Identity{}, err
	}
	if claims["email_verified"] == nil && claims["email"] != nil {
		claims["email_verified"] = claims["xms_edov"] // Entra ID's word that the address's domain is verified
	}
	wantsTeams := l.TeamsClaim != "" && !leftOut(claims, l.TeamsClaim)
	lacksAddress := claims["email"] == nil || claims["email_verified"] == nil && !l.TrustEmail
	if lacksAddress || wantsTeams && claims[l.TeamsClaim] == nil {
		if err := l.complete(ctx, token, id.Subject, claims); err != nil {
			return accounts.Identity{}, fmt.Errorf("reading the user info: %w", err)
		}
	}
	identity := accounts.Identity{Subject: id.Issuer + " " + id.Subject}
	_ = json.Unmarshal(claims["email"], &identity.Email)
	_ = json.Unmarshal(claims["name"], &identity.Name)
	if wantsTeams && (json.Unmarshal(claims[l.TeamsClaim], &identity.Teams) != nil || identity.Teams == nil) {
		identity.Teams = make([]string, 1) // one team as a string, or none
		_ = json.Unmarshal(claims[l.TeamsClaim], &identity.Teams[0])
	}
	switch verified := strings.Trim(string(claims["email_verified"]), `"`); {
	case verified == "true", verified == "1", verified == "" && l.TrustEmail:
		return identity, nil
	}
	const text = "the provider has not verified the address %q; for Entra ID add the optional claims " +
		"email and xms_edov, and otherwise see server.oidc.trust_email"
	return identity, fmt.Errorf(text, identity.Email)
}

// leftOut reports whether a token says that it lacks a claim which the person has, as
// Entra ID's do for more than 200 groups. That is not the same as having no groups.
func leftOut(claims map[string]json.RawMessage, name string) bool {
	var elsewhere map[string]json.RawMessage
	_ = json.Unmarshal(claims["_claim_names"], &elsewhere)
	tooMany := name == "groups" && claims["hasgroups"] != nil
	return claims[name] == nil && (elsewhere[name] != nil || tooMany)
}

// complete adds the claims that an ID token lacks. It fails if the provider does,
// or a moment's outage would take a person out of their teams.
func (l oidcLogin) complete(
	ctx context.Context, token *oauth2.Token, subject string, claims map[string]json.RawMessage,
) error {
	if l.provider.UserInfoEndpoint() == "" {
		return nil
	}
	info, err := l.provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil || cmp.Or(info.Subject, subject) != subject {
		return cmp.Or(err, errors.New("it is another person's"))
	}
	var further map[string]json.RawMessage
	if err := info.Claims(&further); err != nil {
		return err
	}
	// An address and the word that it is verified must come from the same place.
	if claims["email"] == nil || claims["email_verified"] == nil && further["email"] != nil {
		claims["email"], claims["email_verified"] = further["email"], further["email_verified"]
	}
	delete(further, "email_verified")
	for name, value := range further {
		if claims[name] == nil {
			claims[name] = value
		}
	}
	return nil
}
