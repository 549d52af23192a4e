package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/werktest"
)

func TestARefundWaitsAcrossARestartAndIsPaidOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.db")
	model := werktest.Script(werktest.Call("refund_order", `{"number":1001,"reason":"broken"}`), werktest.Say("Done."))
	// Each request meets a service that has just started.
	post := func(target string, wantStatus, wantRefunds int) (run werk.Summary) {
		t.Helper()
		s, err := open(t.Context(), path, model)
		if err != nil {
			t.Fatal(err)
		}
		defer s.store.Close()
		response, refunds := httptest.NewRecorder(), 0
		s.routes().ServeHTTP(response, httptest.NewRequest(http.MethodPost, target, strings.NewReader("Refund order 1001.")))
		if err := s.store.DB().QueryRow(`SELECT count(*) FROM refunds`).Scan(&refunds); err != nil || response.Code != wantStatus || refunds != wantRefunds {
			t.Fatalf("%s: status %d, %d refunds, %v: %s", target, response.Code, refunds, err, response.Body)
		}
		_ = json.Unmarshal(response.Body.Bytes(), &run)
		return run
	}
	request := post("/ask", http.StatusOK, 0).Pending[0]
	if request.Action.Title != "Refund 129.00 EUR to Meyer GmbH" {
		t.Errorf("the approval shows %q", request.Action.Title)
	}
	post("/requests/"+request.ID+"/approve", http.StatusOK, 1)
	post("/requests/"+request.ID+"/approve", http.StatusConflict, 1)
	if again := post("/ask", http.StatusOK, 1); again.Status != werk.Completed {
		t.Errorf("asked again, the run is %s", again.Status)
	}
}

func TestTheToolsPassLint(t *testing.T) { lint.Test(t, tools(nil)...) }
