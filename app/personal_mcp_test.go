package app

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/oauthtest"
)

// newTrackerSite serves the agents desk and helper, which have an MCP server with OAuth.
func newTrackerSite(t *testing.T) (*testSite, *oauthtest.Server, *tracker) {
	provider := oauthtest.Start(t)
	server := newTracker(t, provider)
	const entry = "mcp: {tracker: {url: %q, personal: true, reads: [tickets]}}"
	s := newTestSite(t, map[string]string{
		"werk.yaml":          siteSettings + fmt.Sprintf(entry, server.url),
		"agents/desk.yaml":   "model: obedient\ntools: {mcp: [tracker], agents: [helper]}",
		"agents/helper.yaml": "model: obedient\ndescription: Helps.\ncallable: true\ntools: {mcp: [tracker]}",
	})
	return s, provider, server
}

func TestARunGetsTheToolsOfAServerOnceItIsConnected(t *testing.T) {
	s, provider, _ := newTrackerSite(t)
	isTickets := func(tool werk.Definition) bool { return tool.Name == "tracker_tickets" }
	for v, message := range map[*visitor]string{
		s.ada: "call tracker_connect {}",
		s.bob: `call delegate {"agent":"helper","task":"call tracker_connect {}"}`,
	} {
		run := v.begin(message)
		v.waitsFor(run, werk.KindConnect)
		before := len(s.model.Prompts())
		if slices.ContainsFunc(s.model.Prompts()[before-1].Tools, isTickets) {
			t.Errorf("%s has the server's tools without an account", v.id)
		}
		v.logInTo("tracker", provider)
		v.finishes(run, "is connected")
		if next := s.model.Prompts()[before]; !slices.ContainsFunc(next.Tools, isTickets) {
			t.Errorf("after %q, the next step has only %v", message, next.Tools)
		}
	}
}

func TestAWriteThatAServerRefusesForItsTokenRunsOnce(t *testing.T) {
	s, provider, server := newTrackerSite(t)
	s.ada.logInTo("tracker", provider)
	run := s.ada.begin(`call tracker_close {"id":1}`)
	approval := s.ada.waitsFor(run, werk.KindApproval)
	provider.RevokeAccess(adaID)
	s.ada.say(werk.Approve, approval)
	s.ada.finishes(run, "closed")

	// The whole login ends, and the session that is still open learns of it only from the write.
	run = s.ada.begin(`call tracker_close {"id":2}`)
	approval = s.ada.waitsFor(run, werk.KindApproval)
	provider.Revoke(adaID)
	s.ada.say(werk.Approve, approval)
	s.ada.waitsFor(run, werk.KindConnect)
	s.ada.logInTo("tracker", provider)
	s.ada.finishes(run, "closed")

	// The yes was for Ada's account, and not for the one with which she logs in meanwhile.
	run = s.ada.begin(`call tracker_close {"id":3}`)
	approval = s.ada.waitsFor(run, werk.KindApproval)
	s.ada.comeBack(s.ada.leaveFor("tracker", provider, "boss@example.com"), "/settings?connected=tracker")
	s.ada.say(werk.Approve, approval)
	approval = s.ada.waitsFor(run, werk.KindApproval)
	s.ada.say(werk.Approve, approval)
	s.ada.finishes(run, "closed")
	if want := adaID + " " + adaID + " " + approval.Action.Account.Name; server.closedBy() != want {
		t.Errorf("the tickets were closed by %s, want %s", server.closedBy(), want)
	}
	s.expectNowhere(provider.Issued()...)
}

func TestAWaitingWriteAsksAgainOnceItsServerHasMoved(t *testing.T) {
	s, provider, old := newTrackerSite(t)
	s.ada.logInTo("tracker", provider)
	run := s.ada.begin(`call tracker_close {"id":1}`)
	approval := s.ada.waitsFor(run, werk.KindApproval)
	moved := newTracker(t, provider) // It would accept the old token.
	s.write("werk.yaml", strings.Replace(s.read("werk.yaml"), old.url, moved.url, 1))
	s.check(s.app.Reload())
	s.ada.say(werk.Approve, approval)
	s.ada.waitsFor(run, werk.KindConnect)
	s.ada.logInTo("tracker", provider)
	s.ada.say(werk.Approve, s.ada.waitsFor(run, werk.KindApproval))
	s.ada.finishes(run, "closed")
	if old.closedBy() != "" || moved.closedBy() != adaID {
		t.Errorf("it was closed by %q at the old address, and by %q at the new", old.closedBy(), moved.closedBy())
	}
}

func TestAnMCPServerTakesEachUsersToken(t *testing.T) {
	provider := oauthtest.Start(t)
	api := newCRM(t)
	api.provider = provider
	files := api.files(oauthOf(provider))
	files["agents/desk.yaml"] = "model: obedient\ntools: {mcp: [tracker]}"
	files["werk.yaml"] = siteSettings +
		fmt.Sprintf("mcp: {tracker: {url: %q, personal: bearer, reads: [tickets]}}", newTracker(t, provider).url)
	s := newTestSite(t, files)
	s.ada.logInTo("crm", provider) // for a token to paste
	token := provider.Issued()[0]
	s.ada.expect(422, "PUT /connections/tracker", `{"token":"made-up"}`).has("credentials_refused")
	s.ada.expect(200, "PUT /connections/tracker", jsonObject{"token": "Bearer " + token + "\n"})
	s.ada.finishes(s.ada.begin("call tracker_tickets {}"), "tickets of "+adaID, "[secret]")
	approval := s.ada.waitsFor(s.ada.begin(`call tracker_close {"id":1}`), werk.KindApproval)
	if account := approval.Action.Account; !account.Unnamed || account.Name != adaID {
		t.Errorf("the approval names %+v", account)
	}
	provider.Revoke(adaID)
	s.ada.waitsFor(s.ada.begin("call tracker_tickets {}"), werk.KindConnect)
	s.expectNowhere(token)
}
