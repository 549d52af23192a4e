package http

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

func TestAnswersThatWouldFillTheMemoryAreRefused(t *testing.T) {
	bodies := map[string]string{
		"deep": strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"many": "[" + strings.Repeat("0,", 2_000_000) + "0]",
		"long": strings.Repeat(" ", rest.MaxResponseBytes+1),
	}
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		w.Header().Set("Content-Encoding", "gzip")
		packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer packer.Close()
		_, _ = io.WriteString(packer, bodies[path.Base(r.URL.Path)])
	})
	g := httpGate(t, m.URL, orderTools+`  size: {effect: read, path: "/{id}", input_schema: *id, result: "{{ size(response) }}"}`)
	g.Fails("get", `{"id":"long"}`, "larger than 32 MiB")
	g.Fails("get", `{"id":"deep"}`, "more than 100 levels")
	g.Fails("size", `{"id":"deep"}`, "more than 100 levels")
	g.Fails("size", `{"id":"many"}`, "more than 2000000 values")
}

func TestATemplateIsRefusedWhereItWouldBeSentAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		"auth: {bearer: '{{ user.token }}'}\ntools: {}":                                                                         "auth.bearer: it takes no {{ }}",
		"auth: {basic: {username: '{{user.email}}'}}\ntools: {}":                                                                "auth.basic.username: it takes no",
		"headers: {X-Key: 'Key {{ KEY }}'}\ntools: {}":                                                                          "headers.X-Key: it takes no",
		"tools: {a: {description: 'For {{ user.email }}.'}}":                                                                    "tools.a.description: it takes no",
		"tools: {a: {method: POST, body: {'{{ user.id }}': 1}}}":                                                                "a key takes no",
		"tools: {a: {lookup: [{id: x, tool: b.c, else: '{{ now }}'}]}}":                                                         "else: it takes no",
		"tools: {a: {description: 'Fills {{1}} and {{name}}.', summary: '{{ now }}', path: '/{{ user.id }}/{{ user.email }}'}}": "<nil>",
	} {
		_, err := gatetest.FromYAML(t, New, integrations.Env{}, "base_url: http://127.0.0.1\n"+text)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAWriteIsNotSentOrFinishedWithoutTheLease(t *testing.T) {
	t.Parallel()
	issuer := gatetest.NewMockAPI(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
		time.Sleep(gatetest.Stall)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"access-token"}`)
	})
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, "true"))
	auth := "auth: {oauth2: {token_url: " + issuer.URL + ", client_id: c, client_secret: s3cret}}\n"
	httpGate(t, m.URL, auth+"tools: {pay: {method: POST, approval: none}}").CallWithoutRenewal("pay", `{}`)
	m.Expect(t)

	var whole atomic.Bool
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		time.Sleep(gatetest.Stall)
		_, err := io.Copy(io.Discard, r.Body)
		whole.Store(err == nil)
	}))
	defer slow.Close()
	dir := t.TempDir()
	scan := fstest.MapFS{"files/scan": {Data: make([]byte, 20<<20)}} // It is more than the sockets hold.
	if err := os.CopyFS(dir, scan); err != nil {
		t.Fatal(err)
	}
	tools := "\ntools: {upload: {method: POST, approval: none, files: {f: files/scan}}}"
	gatetest.New(t, New, integrations.Env{Dir: dir}, "base_url: "+slow.URL+tools).CallWithoutRenewal("upload", `{}`)
	if whole.Load() {
		t.Error("the upload was finished")
	}
}
