package app

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/server"
	"github.com/werk/werk/internal/testenv"
)

func TestOfficialAGUIClient(t *testing.T) {
	t.Parallel()
	node, dir := testenv.Need(t, "node", "see https://nodejs.org"), filepath.Join(os.Getenv("CI_TOOLS"), "agui")
	if _, err := os.Stat(filepath.Join(dir, "node_modules", "@ag-ui", "client")); err != nil && os.Getenv("WERK_TEST_REQUIRE") != "1" {
		t.Skip("needs the AG-UI client: set CI_TOOLS and source .ci/setup.d/agui.sh")
	}
	s := newTestSite(t, map[string]string{"agents/desk.yaml": siteAgent + "  ask_user: true\n"})
	token := func(user string) string {
		issued, err := s.Accounts.Issue(t.Context(), accounts.Token, user, "")
		s.check(err)
		return issued.Secret
	}
	client := exec.CommandContext(t.Context(), node, filepath.Join("testdata", "agui-client.mjs"))
	client.Env = []string{"AGUI_DIR=" + dir, "WERK_URL=" + s.url + server.Prefix, "WERK_TOKEN=" + token(adaID), "APPROVER_TOKEN=" + token(bobID)}
	if output, err := client.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if want := `{"n":9007199254740993} {"n":20} {"n":4}`; s.written() != want {
		t.Errorf("written %s, want %s", s.written(), want)
	}
}

func TestAGUIThreadIDsOpenNobodyElsesThread(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	input := func(thread, id, text string) jsonObject {
		return jsonObject{"threadId": thread, "runId": "r", "state": jsonObject{}, "messages": []jsonObject{{"id": id, "role": "user", "content": text}}}
	}
	s.ada.expect(200, "POST /agui/desk", input("one", "m1", "call send {}")).has(`"reason":"tool_call"`)
	request := bodyOf[[]struct{ ID, Thread string }](s.ada.expect(200, "GET /requests", nil))[0]
	for _, thread := range []string{"one", request.Thread} {
		s.bob.expect(200, "POST /agui/desk", input(thread, "m1", "Hello")).has(`"success"`).lacks(`"thread":"` + request.Thread)
		resume := jsonObject{"threadId": thread, "runId": "r", "resume": []jsonObject{{"interruptId": request.ID, "status": "cancelled"}}}
		s.bob.expect(200, "POST /agui/desk", resume).has(`"code":"not_found"`)
	}
	s.ada.expect(200, "GET /requests", nil).has(request.ID)
	s.ada.expect(404, "POST /agui/dusk", input("one", "m1", "Hello"))

	s.ada.expect(204, "DELETE /threads/"+request.Thread, nil)
	s.ada.expect(200, "POST /agui/desk", input("one", "m2", "Hello")).has(`"success"`)
}

func TestAGUIGivesLargeResultsAsWholeJSON(t *testing.T) {
	t.Parallel()
	type row struct{ Note string }
	list := werk.NewTool("list", "For tests.", werk.Read, func(_ context.Context, in struct{ N int }) ([]row, error) {
		return append(slices.Repeat([]row{{strings.Repeat("x", 1000)}}, in.N), row{"last"}), nil
	})
	agent := "model: obedient\ntools: {integrations: [lists]}\n"
	s := newTestSite(t, map[string]string{"agents/lister.yaml": agent}, WithTools("lists", list))
	ask := func(rows string) jsonObject {
		message := jsonObject{"id": "m1", "role": "user", "content": `call list {"N":` + rows + `}`}
		return jsonObject{"threadId": rows, "runId": "r", "messages": []jsonObject{message}}
	}
	for _, rows := range []string{"2", "100", "100"} { // the last one rejoins its run
		s.ada.expect(200, "POST /agui/lister", ask(rows)).has(`{\"Note\":\"last\"}]`).lacks("only the beginning")
	}
	s.ada.expect(200, "POST /agui/lister", ask("17000")).has("only the beginning")
}
