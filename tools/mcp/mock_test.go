package mcp

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="

const mockPages = `[
  [{"name":"echo","description":"Echoes.","annotations":{"readOnlyHint":true},"inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"z":{"enum":[9007199254740993]},"a":{"type":"object","properties":{"b":{"type":"string"}}}}}},
   {"name":"either","inputSchema":{"oneOf":[{"properties":{"id":{"type":"integer"}},"required":["id"]},{"properties":{"name":{"type":"string"}},"required":["name"]}]}},
   {"name":"bad","inputSchema":{"type":"object","properties":{"a":{"type":"text"}}}},
   {"name":"worse","description":5,"inputSchema":{"type":"object"}}, null],
  [{"name":"get.item"},{"name":"get_item"},{"name":"get/all"},{"name":"large"},{"name":"image"},{"name":"fail"},{"name":"die"},{"name":"hang"},{"name":"env"}]]`

// mockReply answers as a small server of the 2025-06-18 revision, in bytes that no SDK has touched.
func mockReply(request gjson.Result) string {
	result, arguments := "{}", request.Get("params.arguments")
	switch request.Get("method").Str + " " + request.Get("params.name").Str {
	case "initialize ":
		result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"mock","version":"1"}}`
	case "server/discover ":
		return `{"jsonrpc":"2.0","id":` + request.Get("id").Raw + `,"error":{"code":-32601,"message":"unknown method"}}`
	case "tools/list ":
		if result = `{"nextCursor":"2","tools":` + gjson.Get(mockPages, "0|@ugly").Raw + `}`; request.Get("params.cursor").Exists() {
			result = `{"tools":` + gjson.Get(mockPages, "1|@ugly").Raw + `}`
		}
	case "tools/call echo", "tools/call either":
		result = `{"content":[],"structuredContent":` + arguments.Raw + `}`
	case "tools/call large":
		result = `{"content":[{"type":"text","text":"` + strings.Repeat("x", int(arguments.Get("size").Int())) + `"}]}`
		if depth := int(arguments.Get("depth").Int()); depth > 0 {
			result = `{"content":[],"structuredContent":{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `}}`
		}
	case "tools/call image":
		result = `{"content":[{"type":"image","mimeType":"image/jpeg","data":"` + onePixel + `"},{"type":"hologram"}]}`
	case "tools/call fail":
		result = `{"isError":true,"content":[{"type":"text","text":` + cmp.Or(arguments.Get("with").Raw, `"No such ticket."`) + `}]}`
	case "tools/call env":
		names, _ := json.Marshal(os.Environ())
		result = `{"content":[],"structuredContent":{"env":` + string(names) + `}}`
	}
	return `{"jsonrpc":"2.0","id":` + request.Get("id").Raw + `,"result":` + result + `}`
}

// TestMain lets the test binary stand in for a server on stdio, and for the conformance suite's client.
func TestMain(m *testing.M) {
	switch os.Getenv("WERK_TEST_ROLE") {
	case "server":
		if os.Getenv("QUIET") == "" {
			fmt.Println("Listening on stdio")
		}
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			request := gjson.Parse(lines.Text())
			switch name := request.Get("params.name").Str; {
			case name == "die":
				fmt.Fprintln(os.Stderr, "out of luck")
				os.Exit(7)
			case request.Get("params.arguments.deaf").Bool():
				time.Sleep(time.Hour)
			case request.Get("params.arguments.chatter").Bool():
				for line := strings.Repeat("working ", 8000); ; {
					fmt.Println(line)
				}
			case name == "hang", os.Getenv("IGNORE") == request.Get("method").Str:
			case request.Get("id").Exists():
				fmt.Println(mockReply(request))
			}
		}
	case "client":
		if err := conformanceClient(os.Args[len(os.Args)-1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		m.Run()
	}
}

func stdioMock() Config {
	// The race detector would hold up the mock's exit by a second.
	return Config{Command: []string{os.Args[0]}, Env: map[string]string{"WERK_TEST_ROLE": "server", "GORACE": "atexit_sleep_ms=0"}}
}

// httpMock is the same server with sessions, answering in server-sent events.
type httpMock struct {
	*httptest.Server
	mu      sync.Mutex
	session int // the only one that it knows
	opened  int
	calls   []string
}

func newHTTPMock(t testing.TB) *httpMock {
	m := &httpMock{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := gjson.ParseBytes(body)
		m.mu.Lock()
		defer m.mu.Unlock()
		switch method, name := request.Get("method").Str, request.Get("params.name").Str; {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		case method == "initialize":
			m.opened++
			m.session = m.opened
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(m.session))
		case r.Header.Get("Mcp-Session-Id") != fmt.Sprint(m.session):
			http.NotFound(w, r)
			return
		case !request.Get("id").Exists():
			w.WriteHeader(http.StatusAccepted)
			return
		case name != "":
			if m.calls = append(m.calls, name+r.Header.Get("X-Key")); name == "die" {
				panic(http.ErrAbortHandler)
			}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": hello\r\n\r\nevent: message\r\ndata: %s\r\n\r\n", mockReply(request))
	}))
	t.Cleanup(m.Close)
	return m
}

// forget drops the session, and returns the calls so far.
func (m *httpMock) forget() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.session = -1
	return strings.Join(m.calls, " ")
}
