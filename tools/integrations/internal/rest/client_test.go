package rest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

func TestAnotherHostGetsNoCredentials(t *testing.T) {
	other := gatetest.NewMockAPI(t, gatetest.Replying(200, `"elsewhere"`))
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	// The other host stands in for a public one, such as that of a signed download.
	a := Open(integrations.New(integrations.Env{}), integrations.Endpoint{BaseURL: m.URL, Auth: integrations.Auth{Bearer: "s3cret", Query: map[string]string{"key": "s3cret"}}, Headers: map[string]string{"X-Tenant": "s3cret"}}, "")
	a.foreign = a.single
	address, _ := a.Address("/orders/far", nil)
	if _, err := a.Read(t.Context(), &Request{Method: "GET", URL: address, Header: http.Header{"X-Own": {"s3cret"}}}); err != nil || strings.Contains(fmt.Sprint(other.Last()), "s3cret") {
		t.Errorf("error %v; the other host got %v", err, other.Seen())
	}
}
