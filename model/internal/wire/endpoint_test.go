package wire

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
)

func TestSilenceWhileCredentialsAreFetchedIsRetried(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request went out without credentials") }))
	defer server.Close()
	endpoint, _ := NewEndpoint(server.URL, "v1", model.Config{IdleTimeout: time.Millisecond})
	endpoint.Authorize = func(r *http.Request, _ Body) error {
		<-r.Context().Done()
		return r.Context().Err()
	}
	err := endpoint.Post(t.Context(), Body{}.With([]byte("{}")), &LiveText{}, nil)
	if failure, ok := errors.AsType[*werk.ModelError](err); !ok || failure.Remedy != werk.TryAgain {
		t.Errorf("got %v", err)
	}
}
