package server_test

import (
	"context"
	"encoding/csv"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
)

func TestNoCellOfTheExportIsAFormula(t *testing.T) {
	t.Parallel()
	s := newSite(t, accessFiles)
	for _, message := range []string{"=1+1", "Total;=1+1;", "a\t@SUM(1)", "a,b\n=1+1", `a;"=1+1"`} {
		s.ada.ask(message)
	}
	export := s.ada.text("GET /export?format=csv", nil)
	for _, separator := range ",;\t" {
		table := csv.NewReader(strings.NewReader(export))
		table.Comma, table.LazyQuotes, table.FieldsPerRecord = separator, true, -1
		rows, err := table.ReadAll()
		s.check(err)
		for _, cell := range slices.Concat(rows...) {
			if strings.HasPrefix(cell, "=") || strings.HasPrefix(cell, "@") {
				t.Errorf("split at %q, there is the cell %q", separator, cell)
			}
		}
	}
}

func TestAServerThatCannotStoreIsNotReady(t *testing.T) {
	t.Parallel()
	for want, full := range map[int]bool{200: false, 503: true} {
		s := newSite(t, accessFiles)
		if full { // reading still works, as it does on a full disk
			_, err := s.Store.DB().Exec(`CREATE TRIGGER no_room BEFORE UPDATE ON werk_readiness
				BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`)
			s.check(err)
		}
		response := s.nobody.open("GET "+s.url+"/readyz", nil)
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("with a full disk %v: %s", full, response.Status)
		}
	}
}

func TestADatabaseThatIsDownTakesOnlyItsOwnToolsAway(t *testing.T) {
	t.Parallel()
	files := maps.Clone(accessFiles)
	files["agents/desk.yaml"] = "model: sender\ntools: {integrations: [desk, shop]}"
	files["integrations/shop.yaml"] = "type: sql\ndsn: sqlite:gone/shop.db\ntools: {ask_shop: {free_query: true}}"
	s := newSite(t, files)
	if run := s.ada.ask("Hello"); run.Status != werk.Completed {
		t.Errorf("the run is %s: %s", run.Status, run.Text)
	}
	agent, err := s.Folder.Agent(t.Context(), "desk", werk.User{ID: adaID})
	s.check(err)
	if len(agent.Tools) != 2 || len(agent.Unavailable) != 1 || !strings.Contains(agent.Unavailable[0], "shop") {
		t.Errorf("the agent has %d tools, and is told %q", len(agent.Tools), agent.Unavailable)
	}
	options := gjson.Get(s.root.text("GET /agents/desk", nil), `families.#(name=="integrations").options`)
	if options.Get(`#(name=="shop").problem`).Str == "" || options.Get(`#(name=="desk").problem`).Exists() {
		t.Errorf("the Tools tab shows %s", options)
	}
}

func TestARunStillWaitsAfterAPreview(t *testing.T) {
	t.Parallel()
	s := newSite(t, accessFiles)
	run := s.ada.ask("Please send it.")
	s.ada.text("POST /requests/"+run.Pending[0].ID+"/preview", `{"input":{"to":"x"}}`)
	request := httptest.NewRequest(http.MethodGet, "http://localhost/api/v1/runs/"+run.ID+"?wait=60", nil)
	request.AddCookie(&http.Cookie{Name: "werk_session", Value: s.ada.cookie})
	// The deadline only ends a call that would wait for its whole minute.
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
	defer cancel()
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request.WithContext(ctx))
	if ctx.Err() != nil || !strings.Contains(response.Body.String(), `"status":"waiting"`) {
		t.Errorf("got %v and %s", ctx.Err(), response.Body)
	}
}
