// Package oauthtest is a strict OAuth authorization server for tests. It insists on PKCE, takes each code and
// refresh token once, and ends a login whose refresh token comes a second time.
package oauthtest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"
)

// The client that a Server knows from the start. Its secret is taken only in the header.
const (
	ClientID     = "werk"
	ClientSecret = "the-secret-of-the-client"
)

// A Server issues tokens to whoever a test says has logged in.
type Server struct {
	URL string

	mu       sync.Mutex // guards the fields below
	lifetime time.Duration
	outage   bool
	codes    map[string]grant
	access   map[string]grant
	refresh  map[string]grant
	spent    map[string]string // the user of each refresh token that has been used
	renewals map[string]int
	issued   []string
}

type grant struct {
	user    string
	asked   url.Values
	expires time.Time
}

// Start runs a server for this test. Its tokens last an hour.
func Start(t testing.TB) *Server {
	s := &Server{
		lifetime: time.Hour, codes: map[string]grant{}, access: map[string]grant{}, refresh: map[string]grant{},
		spent: map[string]string{}, renewals: map[string]int{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", s.describe)
	mux.HandleFunc("POST /register", register)
	mux.HandleFunc("POST /token", s.token)
	mux.HandleFunc("GET /info", s.info)
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	s.URL = web.URL
	return s
}

// Agree is a user who logs in on the page. It returns the address to which their browser is sent back.
func (s *Server) Agree(t testing.TB, page, user string) string {
	t.Helper()
	address, err := url.Parse(page)
	if err != nil || !strings.HasPrefix(page, s.URL+"/authorize?") {
		t.Fatalf("%q is not this server's page", page)
	}
	asked, code := address.Query(), rand.Text()
	if asked.Get("code_challenge_method") != "S256" || asked.Get("response_type") != "code" {
		t.Fatalf("%q does not ask for a code with PKCE", page)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.codes[code] = grant{user: user, asked: asked}
	answer := url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {s.URL}}
	return asked.Get("redirect_uri") + "?" + answer.Encode()
}

// User returns whose token it is, or "" if it is not valid.
func (s *Server) User(token string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.access[token].user
}

// Expire ends the tokens whose time is up, and returns how many. Until then they
// still work, so that a slow machine cannot lose one in the middle of a login.
func (s *Server) Expire() (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for token, known := range s.access {
		if time.Now().After(known.expires) {
			delete(s.access, token)
			count++
		}
	}
	return count
}

// SetLifetime changes how long new tokens last.
func (s *Server) SetLifetime(lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lifetime = lifetime
}

// SetOutage has the token endpoint answer 503, or work again.
func (s *Server) SetOutage(outage bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = outage
}

// RevokeAccess ends a user's access tokens early.
func (s *Server) RevokeAccess(user string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	remove(s.access, user)
}

// Revoke ends a user's logins.
func (s *Server) Revoke(user string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	remove(s.access, user)
	remove(s.refresh, user)
}

// Renewals returns how many refresh tokens of a user it has taken.
func (s *Server) Renewals(user string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.renewals[user]
}

// Issued returns every token that it has given out.
func (s *Server) Issued() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.issued...)
}

func remove(grants map[string]grant, user string) {
	for token, known := range grants {
		if known.user == user {
			delete(grants, token)
		}
	}
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The test sees what is missing.
}

func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, object{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
		"registration_endpoint": s.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
		"authorization_response_iss_parameter_supported": true,
	})
}

func register(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusCreated, object{"client_id": "public-" + rand.Text(), "token_endpoint_auth_method": "none"})
}

// info answers as a mail server wants it.
func (s *Server) info(w http.ResponseWriter, r *http.Request) {
	user := s.User(r.FormValue("token"))
	if user == "" {
		answer(w, http.StatusUnauthorized, object{"error": "invalid_token"})
		return
	}
	answer(w, http.StatusOK, object{"email": user})
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	client, secret, _ := r.BasicAuth()
	if strings.HasPrefix(r.FormValue("client_id"), "public-") {
		client, secret = r.FormValue("client_id"), ClientSecret
	}
	switch {
	case s.outage:
		answer(w, http.StatusServiceUnavailable, object{})
		return
	case secret != ClientSecret:
		answer(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	}
	taken := s.take(r)
	if taken.asked.Get("client_id") != client || taken.asked.Get("resource") != r.FormValue("resource") {
		answer(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	taken.expires = time.Now().Add(s.lifetime)
	s.access[access], s.refresh[refresh], s.issued = taken, taken, append(s.issued, access, refresh)
	claims, _ := json.Marshal(object{"sub": "subject of " + taken.user, "email": taken.user})
	answer(w, http.StatusOK, object{
		"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": s.lifetime.Seconds(),
		"id_token": "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".",
	})
}

// take uses up a code or a refresh token. It returns the zero grant for one that is not good.
func (s *Server) take(r *http.Request) grant {
	if r.FormValue("grant_type") == "authorization_code" {
		taken := s.codes[r.FormValue("code")]
		delete(s.codes, r.FormValue("code"))
		proven := taken.asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
		if !proven || taken.asked.Get("redirect_uri") != r.FormValue("redirect_uri") {
			return grant{}
		}
		return taken
	}
	token := r.FormValue("refresh_token")
	taken, known := s.refresh[token]
	if !known {
		remove(s.access, s.spent[token])
		remove(s.refresh, s.spent[token])
		return grant{}
	}
	delete(s.refresh, token)
	s.spent[token] = taken.user
	s.renewals[taken.user]++
	return taken
}
