package app

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
)

// loggedIn returns the browser that has got a reply's session cookie.
func (s *testSite) loggedIn(reply siteReply) *visitor {
	s.Helper()
	for _, cookie := range reply.Cookies() {
		if cookie.Name == "werk_session" && cookie.HttpOnly && cookie.SameSite == http.SameSiteLaxMode {
			return &visitor{testSite: s, cookie: cookie.Value}
		}
	}
	s.Fatalf("no session cookie in %v", reply.Header)
	return nil
}

func linkSecret(link string) string { return link[strings.Index(link, "#")+1:] }

func TestLinkMakesTheFirstAdminOnce(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	_, err := s.Store.DB().Exec(`DELETE FROM werk_accounts`)
	s.check(err)
	link, err := s.app.SetupLink(t.Context(), s.url)
	s.check(err)
	spare, err := s.app.SetupLink(t.Context(), s.url)
	s.check(err)
	s.nobody.expect(200, "GET /session", nil).has(`"setup":true`).lacks(`"user"`)
	form := jsonObject{"token": linkSecret(link), "email": " Eve@Example.com", "name": "Eve", "password": "short"}
	s.nobody.expect(422, "POST /session/link", form).has("10 characters")
	form["password"] = "long enough now"
	eve := s.loggedIn(s.nobody.expect(200, "POST /session/link", form).has(`"id":"eve@example.com"`, `"role":"admin"`, `"setup":false`))
	for _, form["token"] = range []string{linkSecret(link), linkSecret(spare)} {
		form["email"] = "mallory@example.com"
		s.nobody.expect(401, "POST /session/link", form).has("link_expired")
	}
	if link, _ = s.app.SetupLink(t.Context(), s.url); link != "" {
		t.Errorf("a setup link although there is an admin: %s", link)
	}
	eve.expect(409, "PATCH /users/eve@example.com", `{"role":"member"}`).has("last admin")
	eve.expect(409, "DELETE /users/eve@example.com", nil)
	eve.expect(200, "GET /project", nil).has("the pool accounting has no members")
}

func TestInvitationPasswordAndLogout(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	invited := bodyOf[struct{ Link string }](s.root.expect(201, "POST /users", `{"email":"Eve@example.com","teams":["sales"," accounting "]}`))
	s.root.expect(409, "POST /users", `{"email":"eve@example.com"}`)
	s.root.expect(422, "POST /users", `{"email":"operator"}`)
	s.root.expect(200, "GET /teams", nil).has(`{"name":"accounting","members":["bob@example.com","eve@example.com"],"pools":["accounting"]}`)

	first := s.loggedIn(s.nobody.expect(200, "POST /session/link", jsonObject{"token": linkSecret(invited.Link)}))
	s.nobody.expect(401, "POST /session/link", jsonObject{"token": linkSecret(invited.Link)})
	first.expect(204, "PUT /session/password", `{"password":"grüne Tomaten"}`)
	second := s.loggedIn(s.nobody.expect(200, "POST /session", `{"email":"EVE@example.com ","password":"gru\u0308ne Tomaten"}`))
	second.expect(401, "PUT /session/password", `{"password":"something else"}`).has("wrong_password")
	second.expect(204, "PUT /session/password", `{"current":"grüne Tomaten","password":"something else"}`)
	first.expect(401, "GET /threads", nil)
	second.expect(204, "DELETE /session", nil)
	second.expect(401, "GET /threads", nil)
}

func TestLoginAttemptsAreLimited(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	s.check(s.Accounts.SetPassword(t.Context(), adaID, "the right one", ""))
	for range 10 {
		s.nobody.expect(401, "POST /session", jsonObject{"email": adaID, "password": "a wrong one"})
	}
	s.nobody.expect(429, "POST /session", jsonObject{"email": adaID, "password": "the right one"})
	s.nobody.expect(401, "POST /session", jsonObject{"email": bobID, "password": ""}).has("wrong_password")
}

func TestTokenWorksUntilItOrItsUserIsTakenAway(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	token := bodyOf[accounts.Credential](s.ada.expect(201, "POST /tokens", `{"name":"script"}`))
	script := &visitor{testSite: s, token: token.Secret}
	run := bodyOf[werk.Summary](script.expect(201, "POST /runs", `{"agent":"desk","message":"call pay {}"}`, "Content-Type", "application/x-www-form-urlencoded"))
	run = s.ada.await(run, werk.Waiting)
	script.expect(403, "POST /tokens", `{"name":"another"}`)
	script.expect(403, "PUT /session/password", `{"password":"taken over now"}`)
	(&visitor{testSite: s, cookie: token.Secret}).expect(401, "GET /threads", nil)
	s.ada.expect(200, "GET /tokens", nil).has(token.ID, "last_used").lacks(token.Secret)

	s.root.expect(200, "PATCH /users/"+adaID, `{"disabled":true}`)
	script.expect(401, "GET /threads", nil)
	s.bob.expect(200, "POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`)
	s.eventually("her run failed", func() bool {
		return strings.Contains(s.root.expect(200, "GET /runs", nil).text, `"status":"failed"`)
	})
	if s.written() != "" {
		t.Errorf("a disabled user's write ran: %s", s.written())
	}
	s.root.expect(200, "PATCH /users/"+adaID, `{"disabled":false}`)
	s.ada.expect(401, "GET /threads", nil)
	script.expect(204, "DELETE /tokens/"+token.ID, nil)
	script.expect(401, "GET /threads", nil)
}

func TestTeamsDecideAccessAndReachTheTools(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"agents/desk.yaml": siteAgent + "access: {teams: [accounting]}\n"})
	s.ada.expect(200, "GET /agents?all=true", nil).lacks("desk")
	s.ada.expect(404, "GET /agents/desk", nil)
	s.ada.expect(403, "POST /runs", `{"agent":"desk","message":"Hello"}`)
	s.root.expect(200, "GET /agents?all=true", nil).has("desk")
	s.root.expect(200, "PATCH /users/"+adaID, `{"teams":["accounting","sales"]}`)
	if run := s.ada.ask("call look {}", werk.Completed); !strings.Contains(run.Text, "seen by ada@example.com[accounting sales]") {
		t.Errorf("answer: %s", run.Text)
	}
	if user, err := s.app.User(t.Context(), "ADA@example.com"); err != nil || len(user.Teams) != 2 {
		t.Errorf("--as gives %v, %v", user, err)
	}
	if _, err := s.app.User(t.Context(), "ada@example.org"); err == nil || !strings.Contains(err.Error(), adaID) {
		t.Errorf("an unknown user: %v", err)
	}
}

func TestOtherSitesAndNamesAreRefused(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {url: \"https://werk.example.com\", hosts: [intranet]}\n"})
	const message = `{"agent":"desk","message":"Hello"}`
	s.ada.expect(403, "POST /runs", message, "Sec-Fetch-Site", "cross-site")
	s.ada.expect(403, "POST /runs", message, "Sec-Fetch-Site", "same-site", "Origin", "https://blog.example.com")
	s.ada.expect(403, "POST /runs", message, "Origin", "http://127.0.0.1:1")
	s.ada.expect(201, "POST /runs", message, "Sec-Fetch-Site", "same-origin")
	s.ada.expect(201, "POST /runs", message, "Origin", "https://werk.example.com") // behind a proxy that rewrites Host
	for host, status := range map[string]int{"rebound.example": 403, "localhost.example": 403, "WERK.example.com": 200, "intranet:8484": 200, "localhost:1": 200, "[::1]:80": 200} {
		s.nobody.expect(status, "GET /session", nil, "Host", host)
	}
	s.nobody.expect(200, "GET "+s.url+"/healthz", nil, "Host", "balancer.example")

	invited := bodyOf[struct{ Link string }](s.root.expect(200, "POST /users/"+adaID+"/link", nil).has("https://werk.example.com/login#"))
	if cookies := s.nobody.expect(200, "POST /session/link", jsonObject{"token": linkSecret(invited.Link)}).Cookies(); !cookies[0].Secure {
		t.Error("the cookie of an https site is not Secure")
	}
}

func TestWebAppAndOpenAPIAreServed(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	page := s.nobody.expect(200, "GET "+s.url+"/inbox/req_1", nil).has("<html")
	if policy := page.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'self'") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
	s.nobody.expect(304, "GET "+s.url+"/", nil, "If-None-Match", page.Header.Get("ETag"))
	described := s.nobody.expect(200, "GET /openapi.json", nil).has(`"multipart/form-data"`, `"#/components/schemas/Problem"`, `"Idempotency-Key"`)
	if paths := bodyOf[struct{ Paths map[string]jsonObject }](described).Paths; paths["/requests/{id}/decision"]["post"] == nil {
		t.Errorf("paths: %v", paths)
	}
}

func TestPurgeAndRetentionLeaveNothingOnDisk(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "retention: 30d\n"})
	onDisk := func(word string) (found bool) {
		files, _ := filepath.Glob(filepath.Join(s.dir, ".werk", "werk.db*"))
		for _, name := range files {
			data, _ := os.ReadFile(name)
			found = found || bytes.Contains(data, []byte(word))
		}
		return found
	}
	s.ada.ask("adasword\ncall pay {\"to\":\"adasword\"}", werk.Waiting)
	s.ada.expect(201, "POST /uploads", apitest.File("a.txt", "adasword"))
	s.bob.ask("bobsword", werk.Completed)
	waiting := s.bob.ask("call send {}", werk.Waiting)
	if !onDisk("adasword") || !onDisk("bobsword") {
		t.Fatal("the words cannot be found even before the purge")
	}
	s.root.expect(204, "DELETE /users/"+adaID+"?purge=true", nil)
	s.check(s.jobs.EraseOld(t.Context(), time.Now().AddDate(0, 0, 29)))
	if onDisk("adasword") || !onDisk("bobsword") {
		t.Errorf("after the purge: Ada's %v, Bob's %v", onDisk("adasword"), onDisk("bobsword"))
	}
	s.ada.expect(401, "GET /threads", nil)
	if s.check(s.jobs.EraseOld(t.Context(), time.Now().AddDate(0, 0, 31))); onDisk("bobsword") {
		t.Error("a thread outlived the retention")
	}
	s.bob.await(waiting, werk.Waiting)
}

// identityProvider signs whatever claims its code holds, as JSON, if the PKCE verifier fits.
// The claim info is its user info.
func identityProvider(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/userinfo" { // the access token is the answer
			_, _ = w.Write([]byte(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
			return
		}
		if strings.HasPrefix(r.URL.Path, "/.well-known/") {
			at := "http://" + r.Host
			_ = json.NewEncoder(w).Encode(jsonObject{"issuer": at, "authorization_endpoint": at + "/auth", "token_endpoint": at + "/token", "jwks_uri": at + "/keys", "userinfo_endpoint": at + "/userinfo"})
			return
		}
		challenge, claims, _ := strings.Cut(r.FormValue("code"), " ")
		if r.URL.Path != "/token" || challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			discovery.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(jsonObject{"access_token": cmp.Or(gjson.Get(claims, "info").String(), "{}"), "token_type": "Bearer", "id_token": oidctest.SignIDToken(key, "k", oidc.RS256, claims)})
	}))
	t.Cleanup(provider.Close)
	discovery.SetIssuer(provider.URL)
	return provider.URL
}

func TestLoginThroughOIDC(t *testing.T) {
	t.Parallel()
	issuer := identityProvider(t)
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + fmt.Sprintf(
		"server:\n  oidc: {name: Acme, issuer: %q, client_id: werk, client_secret: hush-hush-1, domains: [acme.example], teams_claim: groups}\n", issuer)})
	s.nobody.expect(200, "GET /session", nil).has(`"oidc":{"name":"Acme"}`)
	script := &visitor{testSite: s}
	entra := func(domainVerified any, claim string, value any) jsonObject {
		return jsonObject{
			"sub": "1", "email": adaID, "email_verified": nil, "xms_edov": domainVerified, claim: value,
			"_claim_sources": jsonObject{"src1": jsonObject{"endpoint": issuer + "/groups"}},
		}
	}
	for i, c := range []struct {
		name    string
		claims  jsonObject
		outcome string // an error's code, or a part of the session
	}{
		{"an account", jsonObject{"sub": "1", "email": "Ada@example.com", "groups": []string{"sales"}}, `"teams":["sales"]`},
		{"user info that fails", jsonObject{"sub": "1", "email": adaID, "info": "out of order"}, "oidc_failed"},
		{"groups in the user info", jsonObject{"sub": "1", "email": adaID, "info": `{"groups":["it"],"email":"root@example.com"}`}, `"email":"ada@example.com","name":"","role":"member","teams":["it"]`},
		{"an address that only the user info has", jsonObject{"sub": "5", "info": `{"email":"root@example.com"}`}, "oidc_failed"},
		{"too many groups for Entra ID", entra(true, "_claim_names", jsonObject{"groups": "src1"}), `"teams":["it"]`},
		{"the same in its short form", entra("1", "hasgroups", true), `"teams":["it"]`},
		{"a domain that Entra ID has not verified", entra(false, "groups", "it"), "oidc_failed"},
		{"taken out of her groups", jsonObject{"sub": "1", "email": adaID}, `"teams":[]`},
		{"a listed domain", jsonObject{"sub": "2", "email": "new@acme.example", "name": "New", "groups": "it"}, `"name":"New","role":"member","teams":["it"]`},
		{"another domain", jsonObject{"sub": "3", "email": "new@notacme.example"}, "no_account"},
		{"her address, given to another", jsonObject{"sub": "4", "email": adaID}, "no_account"},
		{"an unverified address", jsonObject{"sub": "5", "email": rootID, "email_verified": false}, "oidc_failed"},
		{"an address of which nothing is said", jsonObject{"sub": "5", "email": rootID, "email_verified": nil}, "oidc_failed"},
		{"a token of another login", jsonObject{"sub": "1", "email": adaID, "nonce": "other"}, "oidc_failed"},
		{"a token for another client", jsonObject{"sub": "1", "email": adaID, "aud": "other"}, "oidc_failed"},
		{"another browser", jsonObject{"sub": "1", "email": adaID, "state": "other"}, "oidc_failed"},
	} {
		next, landing := "/inbox/req_1", "/inbox/req_1"
		if i == 0 {
			next, landing = "//elsewhere", "/"
		}
		away := s.nobody.expect(302, "GET /session/oidc?next="+next, nil)
		target, _ := away.Location()
		asked := target.Query()
		claims := jsonObject{"iss": issuer, "aud": "werk", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce"), "state": asked.Get("state"), "email_verified": true}
		for name, value := range c.claims {
			if claims[name] = value; value == nil {
				delete(claims, name)
			}
		}
		encoded, _ := json.Marshal(claims)
		query := url.Values{"code": {asked.Get("code_challenge") + " " + string(encoded)}, "state": {claims["state"].(string)}, "session_state": {"x"}}
		back := s.nobody.expect(302, "GET "+asked.Get("redirect_uri")+"?"+query.Encode(), nil, "Cookie", "werk_login="+away.Cookies()[0].Value)
		if where := back.Header.Get("Location"); where == landing {
			person := s.loggedIn(back)
			person.expect(200, "GET /session", nil).has(c.outcome)
			person.expect(403, "PUT /session/password", `{"password":"a long password"}`).has("provider_only")
			if i == 0 {
				script.token = bodyOf[accounts.Credential](person.expect(201, "POST /tokens", `{"name":"script"}`)).Secret
			}
			if c.claims["email"] != "new@acme.example" { // her own login wakes her token
				script.expect(200, "GET /threads", nil)
			} else {
				script.expect(401, "GET /threads", nil)
			}
			_, err := s.Store.DB().Exec(`UPDATE werk_credentials SET created = created - 25*3600 WHERE name = 'oidc';
				UPDATE werk_accounts SET confirmed = confirmed - 25*3600`)
			s.check(err)
			person.expect(401, "GET /threads", nil)
			script.expect(401, "GET /threads", nil).has("paused")
		} else if where != "/login?error="+c.outcome || len(back.Cookies()) != 1 {
			t.Errorf("%s: sent to %s with %v", c.name, where, back.Cookies())
		}
	}
	s.check(s.Accounts.SetPassword(t.Context(), adaID, "from an admin's link", ""))
	script.expect(200, "GET /threads", nil)
}
