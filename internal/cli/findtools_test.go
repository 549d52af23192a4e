package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/werk/werk/werktest"
)

func TestFindToolsUsesTheProjectsEmbeddings(t *testing.T) {
	var embedded atomic.Int64
	embeddings := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		var items []string
		for _, text := range request.Input {
			vector := "[1,0]"
			if text == "money owed" || strings.Contains(text, "billing") {
				vector = "[0,1]"
			}
			if strings.HasPrefix(text, "get ") {
				embedded.Add(1)
			}
			items = append(items, `{"embedding":`+vector+`}`)
		}
		fmt.Fprintf(w, `{"data":[%s],"usage":{"total_tokens":250000}}`, strings.Join(items, ","))
	}))
	defer embeddings.Close()
	m := newMeridian(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if r.Step > 0 {
			return werktest.ServerReply{Text: fmt.Sprint(r.Tools, r.Results)}
		}
		return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "find_tools", Input: `{"query":"money owed"}`}}}
	})
	m.write("agents/thin.yaml", "model: claude-sonnet-5\nlimits: {tool_tokens: 10}\ntools: {integrations: [thin]}\n")
	m.write("werk.yaml", fmt.Sprintf("knowledge:\n  embeddings: {base_url: %q, price: 1}\n", embeddings.URL))
	m.werk(0, "tools thin")
	if embedded.Load() != 0 {
		t.Error("tools were embedded before any search")
	}
	m.werk(0, "run thin Debts? --json", "get_billing_summary", `"cost_usd":0.5`)
	m.werk(0, "run thin Debts? --json", "get_billing_summary", `"cost_usd":0.25`)
	if embedded.Load() != 6 {
		t.Errorf("%d vectors were made for 6 tools", embedded.Load())
	}
	embeddings.Close()
	m.werk(0, "run thin Debts?", "by words alone")
}
