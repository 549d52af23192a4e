package gatetest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// MockAPI records the requests that reach its handler.
type MockAPI struct {
	*httptest.Server
	mu       sync.Mutex
	requests []SeenRequest
}

// SeenRequest is a request as it arrived.
type SeenRequest struct {
	Line   string // the method, the target and the body
	Header http.Header
}

func NewMockAPI(t testing.TB, handler func(w http.ResponseWriter, r *http.Request, number int)) *MockAPI {
	m := &MockAPI{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		m.mu.Lock()
		m.requests = append(m.requests,
			SeenRequest{strings.TrimSpace(r.Method + " " + r.RequestURI + " " + string(body)), r.Header})
		number := len(m.requests)
		m.mu.Unlock()
		handler(w, r, number)
	}))
	t.Cleanup(m.Close)
	return m
}

func Replying(status int, body string) func(http.ResponseWriter, *http.Request, int) {
	return func(w http.ResponseWriter, _ *http.Request, _ int) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (m *MockAPI) Seen() []SeenRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]SeenRequest{}, m.requests...)
}

func (m *MockAPI) Last() SeenRequest { return m.Seen()[len(m.Seen())-1] }

func (m *MockAPI) Expect(t *testing.T, lines ...string) {
	t.Helper()
	var got []string
	for _, request := range m.Seen() {
		got = append(got, request.Line)
	}
	if strings.Join(got, "\n") != strings.Join(lines, "\n") {
		t.Errorf("requests:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}
