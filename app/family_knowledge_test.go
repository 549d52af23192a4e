package app

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/knowledge"
)

func TestAHostedEmbeddingsEndpointNeedsAPrice(t *testing.T) {
	for settings, refused := range map[string]bool{
		"{base_url: 'https://a.example/v1'}":           true,
		"{base_url: 'https://a.example/v1', price: 0}": false,
		"{base_url: 'http://127.0.0.1:11434/v1'}":      false,
	} {
		_, err := openWebProject(t, "knowledge:\n  embeddings: "+settings, "")
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "werk.yaml:2: give the endpoint's price") {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func TestEmbeddingDocumentsStopsAtTheDailyBudget(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		items := slices.Repeat([]string{`{"embedding":[1]}`}, len(request.Input))
		fmt.Fprintf(w, `{"data":[%s],"usage":{"total_tokens":1000000}}`, strings.Join(items, ","))
	}))
	defer server.Close()
	dir, batch := t.TempDir(), []byte(strings.Repeat("# Part\ntext\n", 40))
	if err := os.CopyFS(dir, fstest.MapFS{
		"werk.yaml":           {Data: fmt.Appendf(nil, "daily_budget: {project_usd: 2}\nknowledge:\n  embeddings: {base_url: %q, price: 1}", server.URL)},
		"knowledge/docs/a.md": {Data: batch},
		"knowledge/docs/b.md": {Data: batch},
	}); err != nil {
		t.Fatal(err)
	}
	a, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for _, embedded := range []int{1, 0} { // it is used up in the middle of the first document, which is finished
		report, err := a.Project().Knowledge.Sync(t.Context(), a.Project().Knowledge.Sources[0], knowledge.SyncOptions{})
		if err == nil || !strings.Contains(err.Error(), "daily budget of $2") || report.Embedded != embedded || report.Passages != 80 {
			t.Fatalf("got %+v, %v", report, err)
		}
	}
	spent, err := a.journal.Spend(t.Context(), werk.SpendFilter{})
	if err != nil || len(spent) != 1 || spent[0].Agent != "knowledge:docs" || spent[0].Usage.CostUSD != 3 {
		t.Errorf("got %+v, %v", spent, err)
	}
}
