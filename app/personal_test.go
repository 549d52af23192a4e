package app

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/personal"
)

func TestCallsWaitUntilTheirUserHasConnected(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files("basic"))
	s.ada.expect(200, "GET /connections", nil).has(`"name":"crm"`, `"status":"none"`, "Our customers.").lacks("shared")
	first, second := s.ada.begin("call customers {}"), s.ada.begin("call echo {}")
	bobs := s.bob.begin("call customers {}")
	request := s.ada.waitsFor(first, werk.KindConnect)
	s.ada.waitsFor(second, werk.KindConnect)
	if c := request.Connect; c.Name != "crm" || c.Method != "basic" || c.Lapsed || !strings.Contains(api.URL, c.Host) {
		t.Errorf("the request says %+v", c)
	}
	for _, other := range []*visitor{s.bob, s.root} {
		other.expect(404, "POST /requests/"+request.ID+"/decision", `{"decision":"approve"}`)
	}
	s.ada.expect(422, "POST /requests/"+request.ID+"/decision", `{"decision":"answer","text":"my password"}`)
	s.ada.say(werk.Approve, request)
	s.ada.waitsFor(first, werk.KindConnect)

	s.ada.expect(422, "PUT /connections/crm", `{"username":"ada","password":"wrong"}`).has("credentials_refused")
	for _, body := range []string{
		`{"token":"t"}`, `{"username":"a:b","password":"p"}`, `{"username":"a","password":"p\n"}`,
	} {
		s.ada.expect(422, "PUT /connections/crm", body).has("credentials_incomplete")
	}
	s.ada.connectAs("crm", "ada")
	s.ada.finishes(first, "customers of ada", "[secret]")
	s.ada.finishes(second, "Basic [secret]")
	s.ada.expect(200, "GET /connections", nil).has(`"status":"connected"`, `"account":"ada"`).lacks("password")

	s.bob.say(werk.Deny, s.bob.waitsFor(bobs, werk.KindConnect))
	s.bob.finishes(bobs, "chose not to connect")

	// One thing that is forbidden does not end an account that works.
	s.ada.finishes(s.ada.begin("call board {}"), "401")
	s.ada.expect(200, "GET /connections", nil).has(`"status":"connected"`)

	s.ada.expect(404, "DELETE /connections/cmr", nil)
	s.ada.expect(204, "DELETE /connections/crm", nil)
	s.ada.waitsFor(s.ada.begin("call customers {}"), werk.KindConnect)
	s.expectNowhere("ada-long-password", base64.StdEncoding.EncodeToString([]byte("ada:ada-long-password")))
	if api.reused {
		t.Error("a connection was used twice")
	}
}

func TestAWriteRunsAsItsAskerWithTheAccountThatWasShown(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files("basic"))
	s.bob.connectAs("crm", "bob")
	run := s.ada.begin("call note {}")
	s.ada.waitsFor(run, werk.KindConnect)
	s.ada.connectAs("crm", "ada")
	approval := s.ada.waitsFor(run, werk.KindApproval)
	if account := approval.Action.Account; account.Name != "ada" || account.Connection != "crm" {
		t.Errorf("the approval names %+v", account)
	}
	s.bob.expect(200, "POST /requests/"+approval.ID+"/preview", `{"input":{"n":1}}`).has(`"name":"ada"`)

	s.ada.connectAs("crm", "boss")
	s.bob.say(werk.Approve, approval)
	approval = s.ada.waitsFor(run, werk.KindApproval)
	if approval.Action.Account.Name != "boss" || approval.Reason.Code != "account_changed" {
		t.Errorf("the second approval: %+v", approval)
	}
	api.expectPosts(t, "")

	// The password is changed before the yes. The refused write waits for the same account, and needs no new yes.
	api.block("boss")
	s.bob.say(werk.Approve, approval)
	if !s.ada.waitsFor(run, werk.KindConnect).Connect.Lapsed {
		t.Error("the account has not lapsed")
	}
	api.block("")
	s.ada.connectAs("crm", "boss")
	s.ada.finishes(run, "customers of boss")
	api.expectPosts(t, "refused boss")
}

func TestAnApproversEditReachesNoFurtherIntoTheAskersAccount(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files("basic"))
	s.ada.connectAs("crm", "ada")
	run := s.ada.begin(`call visit {"id":"meyer","day":1}`)
	request := "POST /requests/" + s.ada.waitsFor(run, werk.KindApproval).ID
	s.bob.expect(422, request+"/preview", `{"input":{"id":"private","day":1}}`).
		has("asker's own account").lacks("customers of")
	s.bob.expect(422, request+"/decision", `{"decision":"approve","input":{"id":"private","day":1}}`)
	s.bob.expect(200, request+"/preview", `{"input":{"id":"meyer","day":2}}`).has("Visit customers of ada")

	// A yes with an edit is no yes to an account that the request did not name.
	s.ada.connectAs("crm", "boss")
	s.bob.expect(200, request+"/decision", `{"decision":"approve","input":{"id":"meyer","day":2}}`)
	again := s.ada.waitsFor(run, werk.KindApproval)
	if again.Reason.Code != "account_changed" || !strings.Contains(string(again.Input), `"day":2`) {
		t.Errorf("the second approval: %+v", again)
	}
	api.expectPosts(t, "")
	s.bob.say(werk.Approve, again)
	s.ada.finishes(run)
	api.expectPosts(t, "boss")
}

func TestALookupAsksForItsAccount(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files("basic"))
	run := s.ada.begin("call guarded {}")
	s.ada.waitsFor(run, werk.KindConnect)
	api.expectPosts(t, "")
	s.ada.connectAs("crm", "ada")
	s.ada.finishes(run, "customers of office")
}

func TestAProgramAsksOnceAndThenForAllItsApprovals(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files("basic"))
	run := s.ada.begin(`call run_program {"code":"for (const n of [1,2,3]) await tools.note({n}); return 'all sent'"}`)
	s.ada.waitsFor(run, werk.KindConnect)
	s.ada.connectAs("crm", "ada")
	pending := s.ada.await(run, werk.Waiting).Pending
	if len(pending) != 3 {
		t.Fatalf("it waits for %+v", pending)
	}
	for _, request := range pending {
		s.bob.say(werk.Approve, request)
	}
	s.ada.finishes(run, "all sent")
	api.expectPosts(t, "ada ada ada")
}

func TestALoginComesBackOnceToItsOwnSession(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files(oauthOf(api.provider)))
	const expired = "/settings/connections?connect_error=expired&connection=crm"
	back := s.ada.leaveFor("crm", api.provider, adaID)
	s.nobody.comeBack(back, "/settings/connections?connect_error=expired")
	s.bob.comeBack(back, expired)
	s.logIn(adaID).comeBack(back, expired)
	s.ada.comeBack(strings.Replace(back, "state=", "state=X", 1), expired)
	s.ada.expect(200, "GET /connections", nil).has(`"status":"none"`)
	s.ada.comeBack(back, "/settings?connected=crm")
	s.ada.comeBack(back, expired)
	s.ada.expect(200, "GET /connections", nil).has(`"account":"ada@example.com"`)
	s.bob.expect(200, "GET /connections", nil).has(`"status":"none"`)

	back = s.bob.leaveFor("crm", api.provider, bobID)
	s.bob.comeBack(back+"&error=access_denied", "/settings?connect_error=denied&connection=crm")
	back = s.bob.leaveFor("crm", api.provider, bobID)
	s.bob.comeBack(strings.Replace(back, "code=", "code=X", 1), "/settings?connect_error=failed&connection=crm")
	s.bob.expect(422, "PUT /connections/crm", `{"token":"mine"}`)
	token := bodyOf[accounts.Credential](s.bob.expect(201, "POST /tokens", `{"name":"script"}`))
	(&visitor{testSite: s, token: token.Secret}).expect(403, "POST /connections/crm/authorize", `{}`)
}

func TestOnlyAnEndedLoginAsksAgain(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files(oauthOf(api.provider)))
	s.ada.logInTo("crm", api.provider)
	api.provider.RevokeAccess(adaID)
	api.provider.SetOutage(true)
	s.ada.finishes(s.ada.begin("call customers {}"), "could not be renewed just now")
	s.ada.expect(200, "GET /connections", nil).has(`"status":"connected"`)
	api.provider.SetOutage(false)
	s.ada.finishes(s.ada.begin("call customers {}"), "customers of "+adaID)

	// A write is not sent again by itself, not even with a new token.
	run := s.ada.begin("call note {}")
	approval := s.ada.waitsFor(run, werk.KindApproval)
	api.provider.RevokeAccess(adaID)
	s.bob.say(werk.Approve, approval)
	s.ada.finishes(run, "renewed, so call again")
	api.expectPosts(t, "refused")

	api.provider.Revoke(adaID)
	run = s.ada.begin("call customers {}")
	s.ada.waitsFor(run, werk.KindConnect)
	s.ada.expect(200, "GET /connections", nil).has(`"status":"lapsed"`, adaID)
	s.ada.logInTo("crm", api.provider)
	s.ada.finishes(run, "customers of "+adaID)
	s.expectNowhere(api.provider.Issued()...)
}

func TestCredentialsOpenOnlyWhereTheyWereGiven(t *testing.T) {
	api, elsewhere := newCRM(t), newCRM(t)
	s := newTestSite(t, api.files("basic"))
	s.ada.connectAs("crm", "ada")
	const copyRows = `INSERT INTO werk_connections SELECT $1, name, kind, sealed FROM werk_connections`
	_, err := s.Store.DB().Exec(copyRows, bobID)
	s.check(err)
	s.bob.waitsFor(s.bob.begin("call customers {}"), werk.KindConnect)

	s.write("integrations/crm.yaml", elsewhere.files("basic")["integrations/crm.yaml"])
	s.check(s.app.Reload())
	s.ada.waitsFor(s.ada.begin("call customers {}"), werk.KindConnect)
	if len(elsewhere.peers) > 0 {
		t.Error("the new address got a request")
	}
}

func TestTheKeyIsInNoBackup(t *testing.T) {
	api := newCRM(t)
	s := newTestSite(t, api.files("basic"))
	ada := werk.User{ID: adaID}
	credentials := personal.Credentials{Username: "ada", Password: "ada-long-password"}
	_, err := s.app.Connect(t.Context(), ada, "crm", credentials)
	s.check(err)
	info, err := os.Stat(filepath.Join(s.dir, ".werk/connections.key"))
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	backup := filepath.Join(t.TempDir(), "backup")
	_, err = s.app.Backup(t.Context(), backup)
	s.check(err)
	byKey := map[string]personal.Status{"": personal.Lapsed, s.read(".werk/connections.key"): personal.Connected}
	for key, want := range byKey {
		copied := &testSite{TB: t, dir: t.TempDir()}
		copied.write("integrations/crm.yaml", s.read("integrations/crm.yaml"))
		copied.write("werk.yaml", "pools: {accounting: {teams: [accounting]}}")
		copied.write(".env", personal.KeyVariable+"="+key)
		restored, err := Open(copied.dir)
		s.check(err)
		_, err = restored.Restore(t.Context(), backup)
		s.check(err)
		connections, err := restored.Connections(t.Context(), ada)
		if err != nil || connections[0].Status != want {
			t.Errorf("after a restore: %+v, %v; want %s", connections, err, want)
		}
		s.check(restored.Close())
	}

	// With the database as it was, another key is refused until all accounts are given up.
	s.write(".werk/connections.key", strings.Repeat("another", 5))
	s.ada.expect(503, "GET /connections", nil).has("connection_key", personal.KeyVariable)
	s.ada.finishes(s.ada.begin("call customers {}"), "stored with another key")
	s.check(s.Connections.Reset(t.Context()))
	s.ada.connectAs("crm", "ada")
}

func TestAccountsGoWithTheirUser(t *testing.T) {
	s := newTestSite(t, newCRM(t).files("basic"))
	s.ada.connectAs("crm", "ada")
	s.bob.connectAs("crm", "bob")
	for i, call := range []string{"DELETE /users/" + adaID, "DELETE /users/" + bobID + "?purge=true"} {
		s.root.expect(204, call, nil)
		if left, err := s.Connections.Count(t.Context(), "crm"); err != nil || left != 1-i {
			t.Errorf("after %s, %d accounts are left: %v", call, left, err)
		}
	}
}

func TestRunsThatNobodyWatches(t *testing.T) {
	api := newCRM(t)
	files := api.files("basic")
	files["workflows/daily.yaml"] = "steps: [{id: list, tool: crm.customers}]\n"
	s := newTestSite(t, files)
	dry := jsonObject{"agent": "desk", "message": "call customers {}\ncall note {}", "dry_run": true}
	dryRun := bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", dry))
	s.ada.finishes(dryRun, "has not connected", "would have happened")

	scheduled := func(user werk.User) werk.Summary {
		task := werk.Task{Agent: "workflow:daily", User: user, Origin: werk.FromSchedule, Input: []byte("{}")}
		run, err := s.Runner.Start(t.Context(), task)
		s.check(err)
		s.check(s.Dispatcher.Wake(t.Context(), run.ID, user.ID))
		return run
	}
	s.ada.waitsFor(scheduled(werk.User{ID: adaID}), werk.KindConnect)
	operator, err := s.app.User(t.Context(), "")
	s.check(err)
	run := scheduled(operator)
	s.eventually("the operator's run failed", func() bool {
		run, err = s.Runner.Summary(t.Context(), run.ID)
		return err == nil && run.Status == werk.Failed
	})
	if !strings.Contains(run.Text, "name a user under as") {
		t.Errorf("it says %q", run.Text)
	}
}

func TestOtherWaysInSayWhatIsMissing(t *testing.T) {
	s := newTestSite(t, newCRM(t).files("basic"))
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"customers","arguments":{}}}`
	s.ada.expect(200, "POST /mcp/desk", call, "Accept", "application/json, text/event-stream").
		has("must connect their account for crm")

	message := `{"threadId":"t","runId":"1","messages":[{"id":"1","role":"user","content":"call customers {}"}]}`
	s.bob.expect(200, "POST /agui/desk", message).has(`"reason":"werk:connect"`)
	open, err := s.Store.Requests(t.Context(), werk.RequestFilter{Open: true, Owners: []string{bobID}})
	s.check(err)
	s.bob.connectAs("crm", "bob")
	resume := `{"threadId":"t","runId":"2","resume":[{"interruptId":"` + open[0].ID + `","status":"resolved"}]}`
	s.bob.expect(200, "POST /agui/desk", resume).has("customers of bob", "RUN_FINISHED")
}

func TestMistakesAboutPersonalAccounts(t *testing.T) {
	const api, post = "type: http\nbase_url: http://localhost\ntools: {a: {}}\n", "integrations/post.yaml"
	const imap = "type: imap\nurl: imaps://localhost\nauth: {personal: basic}\n"
	for want, files := range map[string]map[string]string{
		"take the shared one out": {post: api + "auth: {personal: basic, bearer: token}"},
		"each user has their own": {post: "type: imap\nurl: imaps://me:pw@localhost\nauth: {personal: basic}"},
		`did you mean "bearer"`:   {post: api + "auth: {personal: beare}"},
		"write bearer, basic":     {post: api + "auth: {personal: {}}"},
		"needs an auth_url": {
			post: api + "auth: {personal: {oauth2: {token_url: 'http://localhost', client_id: a}}}",
		},
		"from is missing": {post: "type: smtp\nurl: smtp://localhost"},
		"a trigger needs an integration": {
			post: imap, "workflows/w.yaml": "trigger: {mail: {via: post}}\nsteps: [{id: a, prompt: Hello}]",
		},
		"needs a shared one": {
			post: "type: smtp\nurl: smtp://localhost\nauth: {personal: basic}", "werk.yaml": "alerts: {via: post}",
		},
		"only a server with a url": {"werk.yaml": "mcp: {s: {command: [x], personal: true}}"},
		"personal must be true":    {"werk.yaml": "mcp: {s: {url: 'http://localhost', personal: sure}}"},
		"rename one":               {post: imap, "werk.yaml": "mcp: {post: {url: 'http://localhost', personal: true}}"},
	} {
		s := &testSite{TB: t, dir: t.TempDir()}
		for name, text := range files {
			s.write(name, text)
		}
		if _, err := Open(s.dir); !errors.Is(err, werk.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
