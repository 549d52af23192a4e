package integrations_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/caldav"
	api "github.com/werk/werk/tools/integrations/http"
	"github.com/werk/werk/tools/integrations/imap"
	"github.com/werk/werk/tools/integrations/smtp"
)

// An authority issues tokens. Only its newest access token is good, and each refresh token works once.
type authority struct {
	*httptest.Server
	mu              sync.Mutex
	access, refresh int
	challenge       string
}

func startAuthority(t *testing.T) *authority {
	a := &authority{}
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	return a
}

func (a *authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	good := fmt.Sprint("access-", a.access)
	switch {
	case r.URL.Path == "/authorize":
		a.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	case r.URL.Path == "/token" && a.grants(r):
		a.access, a.refresh = a.access+1, a.refresh+1
		fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%d","expires_in":3600}`, a.access, a.refresh)
	case r.URL.Path == "/token":
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
	case r.FormValue("token") != good && r.Header.Get("Authorization") != "Bearer "+good:
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{}`)
	case r.URL.Path == "/calendar/":
		w.WriteHeader(http.StatusMultiStatus)
		fmt.Fprint(w, `<multistatus xmlns="DAV:"><response><href>/calendar/</href><propstat><prop><resourcetype>`+
			`<calendar xmlns="urn:ietf:params:xml:ns:caldav"/></resourcetype></prop>`+
			`<status>HTTP/1.1 200 OK</status></propstat></response></multistatus>`)
	default:
		fmt.Fprintf(w, `{"email":%q}`, testenv.DovecotUser)
	}
}

func (a *authority) grants(r *http.Request) bool {
	switch r.FormValue("grant_type") {
	case "authorization_code":
		return oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
	case "refresh_token":
		return r.FormValue("refresh_token") == fmt.Sprint("refresh-", a.refresh)
	}
	_, secret, _ := r.BasicAuth()
	return secret == "client-secret"
}

func (a *authority) revoke(token *int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	*token++
}

// browse is a person who opens the page and agrees.
func browse(address string) {
	if response, err := http.Get(address); err == nil {
		response.Body.Close()
	}
}

func TestEveryTypeLogsInWithBothGrants(t *testing.T) {
	t.Parallel()
	a, box := startAuthority(t), testenv.Mailpit(t)
	server := testenv.Dovecot(t, testenv.DovecotOptions{TokenInfo: a.URL + "/info?token=", Relay: box})
	machine := &integrations.OAuth2{TokenURL: a.URL + "/token", ClientID: "werk", ClientSecret: "client-secret"}
	person := &integrations.OAuth2{
		TokenURL: a.URL + "/token", AuthURL: a.URL + "/authorize", ClientID: "werk",
		Name: "post", TokenFile: filepath.Join(t.TempDir(), "logins", "post.json"),
	}
	mailbox := imap.Config{URL: "imap://office@example.com@" + server.IMAP, Auth: integrations.MailAuth{OAuth2: person}}
	wantsLogin := func(when string) {
		t.Helper()
		_, err := imap.OpenMailbox(t.Context(), mailbox, "")
		if err == nil || !strings.Contains(err.Error(), "run werk login post") {
			t.Errorf("%s: %v", when, err)
		}
	}
	wantsLogin("before the login")
	for _, grant := range []*integrations.OAuth2{machine, person} {
		if grant.NeedsPerson() {
			must(t, grant.LogIn(t.Context(), browse))
		}
		mailbox.Auth.OAuth2 = grant
		sender := smtp.Config{URL: "smtp://office%40example.com@" + server.SMTP, From: "office@example.com", Auth: mailbox.Auth}
		auth := integrations.Auth{OAuth2: grant}
		check := func(in *integrations.Integration, err error) {
			t.Helper()
			must(t, err)
			for range 2 {
				_, err := in.Check(t.Context())
				must(t, err)
				a.revoke(&a.access)
			}
		}
		env := integrations.Env{}
		check(imap.New(env, mailbox))
		check(smtp.New(env, sender))
		check(api.New(env, api.Config{Endpoint: integrations.Endpoint{BaseURL: a.URL, Auth: auth, Check: "/me"}}))
		check(caldav.New(env, caldav.Config{URL: a.URL + "/calendar", Auth: auth}))
		must(t, smtp.Send(t.Context(), sender, []string{"ann@example.com"}, "Hello", "A text"))
	}
	if sent := box.Messages(t); len(sent) != 2 {
		t.Errorf("%d mails arrived", len(sent))
	}
	if info, err := os.Stat(person.TokenFile); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	a.revoke(&a.access)
	a.revoke(&a.refresh)
	wantsLogin("after the login was revoked")
}

func TestARefreshTokenIsUsedOnceAndOnlyForItsServer(t *testing.T) {
	t.Parallel()
	a := startAuthority(t)
	grant := integrations.OAuth2{
		TokenURL: a.URL + "/token", ClientID: "werk", RefreshToken: "refresh-0",
		TokenFile: filepath.Join(t.TempDir(), "post.json"),
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := grant.Login().Credentials(t.Context()); err != nil || got.Token != "access-1" {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	group.Wait()
	grant.TokenURL, grant.AuthURL, grant.RefreshToken = startAuthority(t).URL+"/token", a.URL, ""
	if _, err := grant.Login().Credentials(t.Context()); err == nil || !strings.Contains(err.Error(), "nobody has") {
		t.Errorf("another server gives %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
