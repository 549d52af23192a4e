package server_test

import (
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/yamledit"
)

// An accessCase calls one route. In call and body, THREAD, RUN, REQUEST, FILE
// and TOKEN stand for the IDs of things that Ada owns, USER for a spare
// account, and VERSION for that of the agent's file.
type accessCase struct {
	call string // empty means the pattern itself
	body any
	// The statuses for nobody, another member, the owner, and an admin who is not the owner.
	nobody, member, owner, admin int
}

func forMembers(call string, body any, status int) accessCase {
	return accessCase{call, body, 401, status, status, status}
}

func forAdmins(call string, body any, status int) accessCase {
	return accessCase{call, body, 401, 403, 403, status}
}

func forOwner(call string, body any, status int) accessCase {
	return accessCase{call, body, 401, 404, status, 404}
}

func forAnyone(call string, body any, status int) accessCase {
	return accessCase{call, body, status, status, status, status}
}

// accessFiles is the project in which the cases run.
var accessFiles = map[string]string{
	"werk.yaml":                   "models: {sender: {provider: sender}}\n",
	"agents/desk.yaml":            "model: sender\ntools: {integrations: [desk]}\n",
	"agents/librarian.yaml":       "model: sender\ntools: {knowledge: [handbook]}\n",
	"evals/basics.yaml":           "agent: desk\ncases:\n  - {ask: Hello, calls: []}\n",
	"workflows/round.yaml":        "steps: [{id: sent, tool: desk.send}]\n",
	"workflows/order.yaml":        "trigger: {webhook: {secret: s, signature: github}}\nsteps: [{id: a, tool: desk.look}]\n",
	"knowledge/handbook/leave.md": "Thirty days.",
	"knowledge/handbook/old.md":   "Outdated.",
}

// accessCases has a case for each route's pattern.
var accessCases = map[string]accessCase{
	"GET /session":               forAnyone("", nil, 200),
	"POST /session":              forAnyone("", `{"email":"ada@example.com","password":"not her password"}`, 401),
	"POST /session/link":         forAnyone("", `{"token":"werk_unknown"}`, 401),
	"GET /session/oidc":          forAnyone("", nil, 302),
	"GET /session/oidc/callback": forAnyone("", nil, 302),
	"PUT /session/password":      forMembers("", `{"current":"a long password","password":"a long password"}`, 204),
	"DELETE /session":            forMembers("", nil, 204),

	"GET /users":            forAdmins("", nil, 200),
	"POST /users":           forAdmins("", `{"email":"new@example.com"}`, 201),
	"PATCH /users/{id}":     forAdmins("PATCH /users/USER", `{"role":"admin"}`, 200),
	"POST /users/{id}/link": forAdmins("POST /users/USER/link", nil, 200),
	"DELETE /users/{id}":    forAdmins("DELETE /users/USER", nil, 204),
	"GET /teams":            forAdmins("", nil, 200),
	"GET /tokens":           forMembers("GET /tokens?all=true", nil, 200),
	"POST /tokens":          forMembers("", `{"name":"script"}`, 201),
	"DELETE /tokens/{id}":   {"DELETE /tokens/TOKEN", nil, 401, 404, 204, 204},

	"GET /project":               forMembers("", nil, 200),
	"GET /agents":                forMembers("", nil, 200),
	"GET /agents/{name}":         forMembers("GET /agents/desk", nil, 200),
	"POST /agents":               forAdmins("POST /agents?preview=true", `{"name":"second","copy_of":"desk"}`, 201),
	"POST /agents/{name}/rename": forAdmins("POST /agents/librarian/rename?preview=true", `{"name":"second"}`, 200),
	"DELETE /agents/{name}":      forAdmins("DELETE /agents/librarian?preview=true", nil, 200),
	"GET /runs/totals":           forMembers("", nil, 200),
	"PATCH /agents/{name}":       forAdmins("PATCH /agents/desk", `{"version":"VERSION","description":"New."}`, 200),

	// Package systems and the browser tests have systems that answer.
	"GET /systems":                         forAdmins("", nil, 200),
	"POST /systems/test":                   forAdmins("", `{"kind":"mcp","name":"new"}`, 200),
	"POST /systems":                        forAdmins("", `{"kind":"mcp","name":"new","tools":[]}`, 422),
	"POST /systems/{family}/{name}/test":   forAdmins("POST /systems/mcp/none/test", nil, 404),
	"GET /systems/{family}/{name}/tools":   forAdmins("GET /systems/mcp/none/tools", nil, 404),
	"PUT /systems/{family}/{name}/tools":   forAdmins("PUT /systems/mcp/none/tools", `{"tools":[]}`, 404),
	"PUT /systems/{family}/{name}/agents":  forAdmins("PUT /systems/mcp/none/agents", `{"agents":[]}`, 404),
	"PUT /systems/{family}/{name}/address": forAdmins("PUT /systems/mcp/none/address", `{"url":""}`, 404),
	"DELETE /systems/{family}/{name}":      forAdmins("DELETE /systems/mcp/none", nil, 404),
	"GET /secrets":                         forAdmins("", nil, 200),
	"PUT /secrets/{name}":                  forAdmins("PUT /secrets/UNUSED", `{"value":"secret"}`, 422),

	"GET /threads":                   forMembers("", nil, 200),
	"GET /threads/{id}":              forOwner("GET /threads/THREAD", nil, 200),
	"GET /threads/{id}/log":          forOwner("GET /threads/THREAD/log", nil, 200),
	"GET /threads/{id}/events":       forOwner("GET /threads/THREAD/events", nil, 200),
	"GET /threads/{id}/events/{seq}": forOwner("GET /threads/THREAD/events/1", nil, 200),
	"PATCH /threads/{id}":            forOwner("PATCH /threads/THREAD", `{"title":"Mine"}`, 200),
	"POST /threads/{id}/fork":        forOwner("POST /threads/THREAD/fork", `{"before":"RUN"}`, 201),
	"DELETE /threads/{id}":           {"DELETE /threads/THREAD", nil, 401, 404, 204, 204},
	"POST /runs":                     forOwner("", `{"agent":"desk","message":"Hello","thread":"THREAD","interrupt":true}`, 201),
	"GET /runs/{id}":                 forOwner("GET /runs/RUN", nil, 200),
	"POST /runs/{id}/cancel":         {"POST /runs/RUN/cancel", nil, 401, 404, 200, 200},
	"POST /uploads":                  forMembers("", apitest.File("a.txt", "text"), 201),
	"GET /files/{id}":                forOwner("GET /files/FILE", nil, 200),

	// TestNotesAreTheirUsersAlone in package app has notes.
	"GET /memory":         forMembers("", nil, 200),
	"PATCH /memory/{id}":  forMembers("PATCH /memory/none", `{"text":"New."}`, 404),
	"DELETE /memory/{id}": forMembers("DELETE /memory/none", nil, 404),

	// The tests of personal accounts in package app have connections.
	"GET /connections":                   forMembers("", nil, 200),
	"PUT /connections/{name}":            forMembers("PUT /connections/desk", `{"token":"secret"}`, 404),
	"DELETE /connections/{name}":         forMembers("DELETE /connections/desk", nil, 404),
	"POST /connections/{name}/authorize": forMembers("POST /connections/desk/authorize", `{}`, 404),
	"GET /connections/oauth/callback":    forAnyone("", nil, 302),

	"GET /requests":                forMembers("GET /requests?thread=THREAD", nil, 200),
	"GET /requests/{id}":           forOwner("GET /requests/REQUEST", nil, 200),
	"POST /requests/{id}/preview":  forOwner("POST /requests/REQUEST/preview", `{"input":{"to":"x"}}`, 200),
	"POST /requests/{id}/decision": forOwner("POST /requests/REQUEST/decision", `{"decision":"deny"}`, 200),
	"GET /inbox":                   forMembers("", nil, 200),
	"GET /inbox/events":            forMembers("", nil, 200),
	"POST /requests/{id}/seen":     forOwner("POST /requests/REQUEST/seen", nil, 204),
	// TestTheApproversDesk has a request with files.
	"GET /requests/{id}/files/{n}":              forOwner("GET /requests/REQUEST/files/0", nil, 404),
	"GET /requests/{id}/files/{n}/text":         forOwner("GET /requests/REQUEST/files/0/text", nil, 404),
	"GET /requests/{id}/files/{n}/parts/{part}": forOwner("GET /requests/REQUEST/files/0/parts/0", nil, 404),
	"POST /decisions":                           forMembers("", `{"decisions":[{"request":"REQUEST","decision":"deny"}]}`, 200),

	"GET /runs":               forMembers("GET /runs?thread=THREAD", nil, 200),
	"GET /runs/{id}/timeline": {"GET /runs/RUN/timeline", nil, 401, 404, 200, 200},
	"GET /export":             forMembers("GET /export?format=jsonl&thread=THREAD", nil, 200),
	"GET /spend":              forMembers("", nil, 200),

	"GET /workbench/{name}":             forAdmins("GET /workbench/desk", nil, 200),
	"POST /workbench/{name}/lint":       forAdmins("POST /workbench/desk/lint", `{"edits":[]}`, 200),
	"PATCH /workbench/{name}":           forAdmins("PATCH /workbench/desk", `{"edits":[]}`, 200),
	"GET /evals/jobs/{id}":              forAdmins("GET /evals/jobs/none", nil, 404),
	"GET /evals/suites/{suite}":         forAdmins("GET /evals/suites/basics", nil, 200),
	"POST /evals/suites/{suite}/cases":  forAdmins("POST /evals/suites/new/cases", `{"agent":"desk","text":"{ask: A, calls: []}"}`, 200),
	"PATCH /evals/suites/{suite}/cases": forAdmins("PATCH /evals/suites/basics/cases", `{"before":"gone","text":""}`, 409),

	"GET /evals/suites":            forAdmins("", nil, 200),
	"POST /evals/jobs":             forAdmins("", `{"suite":"basics"}`, 201),
	"GET /evals/jobs":              forAdmins("", nil, 200),
	"POST /evals/jobs/{id}/cancel": forAdmins("POST /evals/jobs/none/cancel", nil, 404),
	"GET /evals/results":           forAdmins("", nil, 200),
	"GET /evals/results/{id}":      forAdmins("GET /evals/results/none", nil, 404),
	"GET /evals/compare":           forAdmins("GET /evals/compare?before=a&after=b", nil, 404),
	"POST /evals/cases":            forAdmins("", `{"run":"RUN"}`, 404),

	// TestACorrectionBecomesACase… in app follows an offer from its owner to an admin.
	"GET /evals/draft":                 forOwner("GET /evals/draft?run=RUN", nil, 200),
	"POST /evals/offers":               forOwner("", `{"run":"RUN"}`, 201),
	"GET /evals/offers":                forMembers("", nil, 200),
	"GET /evals/offers/{id}":           forMembers("GET /evals/offers/none", nil, 404),
	"GET /evals/offers/{id}/files/{n}": forMembers("GET /evals/offers/none/files/0", nil, 404),
	"DELETE /evals/offers/{id}":        forMembers("DELETE /evals/offers/none", nil, 404),

	"POST /agui/{agent}": forMembers("POST /agui/desk", `{"threadId":"THREAD","runId":"1","messages":[{"id":"1","role":"user","content":"Hello"}]}`, 200),

	// Without MCP's Accept header, a request that is let in gets a 400.
	"POST /mcp/{agent}": forMembers("POST /mcp/desk", `{}`, 400),
	"GET /mcp/{agent}":  forMembers("GET /mcp/desk", nil, 405),

	"GET /policies/run-code": forAdmins("", nil, 200),
	"PUT /policies/run-code": forAdmins("", `{"enabled":false,"languages":["shell"]}`, 200),

	"GET /workflows":              forMembers("", nil, 200),
	"POST /workflows":             forAdmins("", `{"run":"RUN","name":"saved"}`, 404),
	"GET /workflows/{name}/runs":  forMembers("GET /workflows/round/runs", nil, 200),
	"POST /workflows/{name}/runs": forMembers("POST /workflows/round/runs", `{}`, 201),

	"POST /hooks/{workflow}":                       forAnyone("POST /hooks/order", `{}`, 401),
	"GET /triggers":                                forAdmins("", nil, 200),
	"PATCH /triggers/{workflow}/{origin}":          forAdmins("PATCH /triggers/order/webhook", `{"paused":true}`, 204),
	"GET /triggers/{workflow}/{origin}/deliveries": forAdmins("GET /triggers/order/webhook/deliveries", nil, 200),
	"POST /deliveries/{id}/run":                    forAdmins("POST /deliveries/none/run", nil, 404),
	"POST /deliveries/{id}/discard":                forAdmins("POST /deliveries/none/discard", nil, 404),
	"GET /alerts":                                  forAdmins("", nil, 200),
	"DELETE /alerts":                               forAdmins("DELETE /alerts?until=2027-01-01T00:00:00Z", nil, 204),
	"DELETE /alerts/{id}":                          forAdmins("DELETE /alerts/none", nil, 204),

	"GET /knowledge":                       forMembers("", nil, 200),
	"POST /knowledge":                      forAdmins("", `{"name":"wiki"}`, 201),
	"GET /knowledge/{source}":              forMembers("GET /knowledge/handbook", nil, 200),
	"POST /knowledge/{source}/index":       forAdmins("POST /knowledge/handbook/index", nil, 202),
	"GET /knowledge/{source}/search":       forMembers("GET /knowledge/handbook/search?query=days", nil, 200),
	"POST /knowledge/{source}/documents":   forAdmins("POST /knowledge/handbook/documents", apitest.File("new.md", "New."), 201),
	"DELETE /knowledge/{source}/documents": forAdmins("DELETE /knowledge/handbook/documents?path=old.md", nil, 204),
	"GET /knowledge/{source}/file":         forMembers("GET /knowledge/handbook/file?path=leave.md", nil, 200),
	"GET /threads/{id}/sources/{n}":        forOwner("GET /threads/THREAD/sources/1", nil, 404), // TestACitationOpens… has a thread with sources
}

func TestEveryRouteAsNobodyAnotherMemberTheOwnerAndAnAdmin(t *testing.T) {
	t.Parallel()
	s := newSite(t, accessFiles)
	unused := maps.Clone(accessCases)
	ids := s.adasThings()
	for _, route := range s.Routes() {
		c, known := accessCases[route.Pattern]
		if delete(unused, route.Pattern); !known {
			t.Errorf("%s has no entry in accessCases", route.Pattern)
			continue
		}
		if c.call == "" {
			c.call = route.Pattern
		}
		for i, want := range []int{c.nobody, c.member, c.owner, c.admin} {
			caller := []*visitor{s.nobody, s.bob, s.ada, s.root}[i]
			body := c.body
			if text, ok := body.(string); ok {
				body = ids.Replace(text)
			}
			response := caller.open(ids.Replace(c.call), body)
			var text []byte
			if response.Header.Get("Content-Type") != "text/event-stream" {
				text, _ = io.ReadAll(response.Body)
			}
			if response.Body.Close(); response.StatusCode != want {
				t.Errorf("%s as %q: status %d, want %d: %s", c.call, caller.id, response.StatusCode, want, text)
			}
			if caller != s.ada && strings.Contains(string(text), "confidential") || caller == s.bob && strings.Contains(string(text), adaID) {
				t.Errorf("%s shows Ada's things to %q: %s", c.call, caller.id, text)
			}
			if !strings.HasPrefix(c.call, "GET") && response.StatusCode < 300 {
				if ids = s.adasThings(); caller != s.nobody {
					*caller = *s.logIn(caller.id)
				}
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("no route has the patterns %v", slices.Sorted(maps.Keys(unused)))
	}
	if s.writes.Load() > 0 {
		t.Error("a write ran")
	}
}

func (s *site) adasThings() *strings.Replacer {
	ada := s.logIn(adaID)
	run := ada.ask("This is confidential; send it.")
	file := call[werk.File](ada, "POST /uploads", apitest.File("confidential.txt", "confidential"))
	token, err := s.Accounts.Issue(s.Context(), accounts.Token, adaID, "hers")
	s.check(err)
	spare, err := s.Accounts.Create(s.Context(), accounts.Account{Email: token.ID + "@example.com"}, "")
	s.check(err)
	agent, err := yamledit.Read(s.dir, "agents/desk.yaml")
	s.check(err)
	return strings.NewReplacer("THREAD", run.Thread, "RUN", run.ID, "REQUEST", run.Pending[0].ID, "FILE", file.ID, "TOKEN", token.ID, "USER", spare.ID, "VERSION", agent.Version)
}
