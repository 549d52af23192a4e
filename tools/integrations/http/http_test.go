package http

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

const orderTools = `
tools:
  get: {effect: read, path: "/orders/{{ input.id }}", input_schema: &id {type: object, properties: {id: {}}}}
  cancel: {method: post, path: "/orders/{id}/cancel", input_schema: *id}
`

func httpGate(t testing.TB, base, text string) *gatetest.Gate {
	return gatetest.New(t, New, integrations.Env{}, "base_url: "+base+"\n"+text)
}

func TestHTTPSendsEachValueInItsPlaceWithItsDigits(t *testing.T) {
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, `{"id": 9007199254740993, "total": 10.50, "noise": "x"}`))
	g := httpGate(t, m.URL+"/v2/", `
tools:
  put:
    method: PUT
    input_schema: {type: object, properties: {id: {}, tags: {}, limit: {}, note: {}}}
    path: /orders/{{ input.id }}.json
    params: {tag: "{{ input.tags }}", limit: "{{ input.?limit }}", filter: {state: open}}
    headers: {X-Note: "{{ input.?note }}"}
    body: {id: "{{ input.id }}", price: 1.10}
    result: {id: "{{ response.id }}", total: "{{ response.total }}", status: "{{ status }}"}
  form: {method: POST, path: /form, encoding: form, body: {a: "b&c", meta: {k: 1}}}
`)
	waiting := g.Ask("put", `{"id":9007199254740993,"tags":["a b","c&d=e"]}`)
	if action := waiting.Pending[0].Action; !strings.Contains(action.Body, "9007199254740993") || !strings.Contains(action.Fields[0].Value, "/v2/orders/9007199254740993.json") {
		t.Errorf("the approval shows %+v", action)
	}
	m.Expect(t)
	if got := g.Approve(waiting).Text; got != `{"id":9007199254740993,"total":10.50,"status":200}` {
		t.Errorf("result %s", got)
	}
	g.Approve(g.Ask("form", `{}`))
	g.Fails("put", `{"id":1,"tags":[],"note":"a\r\nX-Admin: 1"}`, "line break")
	m.Expect(t, `PUT /v2/orders/9007199254740993.json?filter%5Bstate%5D=open&tag=a+b&tag=c%26d%3De {"id":9007199254740993,"price":1.10}`, "POST /v2/form a=b%26c&meta%5Bk%5D=1")
}

func TestAnArgumentStaysInItsPathSegment(t *testing.T) {
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, `{}`))
	g := httpGate(t, m.URL, orderTools)
	for _, id := range []string{`".."`, `"."`, `""`, `"../admin"`, `"a/../../b"`, `"..\\b"`, `"/"`, `null`} {
		g.Fails("get", `{"id":`+id+`}`, "")
	}
	g.Gives("get", `{"id":"a/b?c=d#e"}`, `{}`)
	g.Gives("get", `{"id":"%2e%2e;ü"}`, `{}`)
	m.Expect(t, "GET /orders/a%2Fb%3Fc=d%23e", "GET /orders/%252e%252e%3B%C3%BC")
}

func TestCredentialsAreSentAndNeverComeBack(t *testing.T) {
	for auth, want := range map[string]string{
		`{bearer: s3cret-token}`:                       "Bearer s3cret-token",
		`{basic: {username: ada, password: s3cret}}`:   "Basic YWRhOnMzY3JldA==",
		`{header: {X-Key: s3cret-key}}`:                "s3cret-key",
		`{header: {name: X-Key, value: s3cret-value}}`: "s3cret-value",
		`{query: {key: "s3cret+/"}}`:                   "key=s3cret%2B%2F",
	} {
		sent := make(chan string, 1)
		m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			proof := r.Header.Get("Authorization") + r.Header.Get("X-Key") + r.URL.RawQuery
			sent <- proof
			http.Error(w, "rejected "+proof+strings.Repeat(" filler", 10_000), http.StatusForbidden)
		})
		text := httpGate(t, m.URL, "auth: "+auth+orderTools).Ask("get", `{"id":1}`).Text
		if got := <-sent; got != want {
			t.Errorf("%s sent %q", auth, got)
		}
		if !strings.Contains(text, "GET /orders/1 failed with 403 Forbidden: rejected") || strings.Contains(text, "s3cret") || strings.Contains(text, "YWRh") || len(text) > 800 {
			t.Errorf("%s: the model gets %q", auth, text)
		}
	}
}

func TestOAuth2TokensAreKeptAndRenewed(t *testing.T) {
	issuer := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, number int) {
		w.Header().Set("Content-Type", "application/json")
		if _, secret, _ := r.BasicAuth(); secret != "right" {
			gatetest.Replying(401, `{"error":"invalid_client"}`)(w, r, 0)
			return
		}
		fmt.Fprintf(w, `{"access_token":"access-token-%d","token_type":"bearer","expires_in":3600}`, number)
	})
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, number int) {
		gatetest.Replying(map[bool]int{true: 401, false: 200}[number == 3], `"`+r.Header.Get("Authorization")+`"`)(w, r, 0)
	})
	config := "auth: {oauth2: {token_url: " + issuer.URL + ", client_id: c, client_secret: %s, scopes: [orders]}}" + orderTools
	g := httpGate(t, m.URL, fmt.Sprintf(config, "right"))
	for range 3 {
		g.Gives("get", `{"id":1}`, `"Bearer [secret]"`)
	}
	issuer.Expect(t, "POST / grant_type=client_credentials&scope=orders", "POST / grant_type=client_credentials&scope=orders")
	if got := m.Last().Header.Get("Authorization"); got != "Bearer access-token-2" {
		t.Errorf("after a 401 the request has %q", got)
	}
	httpGate(t, m.URL, fmt.Sprintf(config, "wrong")).Fails("cancel", `{"id":1}`, "was not sent: the token endpoint answered 401 Unauthorized (invalid_client)")
}

func TestAReadOutlastsABusyTokenEndpoint(t *testing.T) {
	issuer := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, number int) {
		w.Header().Set("Content-Type", "application/json")
		gatetest.Replying(map[bool]int{true: 503, false: 200}[number <= 2], `{"access_token":"access-token"}`)(w, r, 0) // an attempt tries two ways to send the secret
	})
	httpGate(t, gatetest.NewMockAPI(t, gatetest.Replying(200, "true")).URL, "auth: {oauth2: {token_url: "+issuer.URL+", client_id: c, client_secret: s3cret}}"+orderTools).Gives("get", `{"id":1}`, "true")
}

func TestCredentialsFollowARedirectOnlyWithinTheHost(t *testing.T) {
	other := gatetest.NewMockAPI(t, gatetest.Replying(200, `"elsewhere"`))
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		switch {
		case r.URL.Path == "/orders/near":
			http.Redirect(w, r, "/orders/here", http.StatusFound)
		case strings.HasPrefix(r.URL.Path, "/orders/far"):
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		default:
			fmt.Fprint(w, len(r.Header.Get("X-Key")))
		}
	})
	config := "auth: {bearer: s3cret, header: {X-Key: k3y}, query: {key: s3cret}}\nheaders: {X-Tenant: s3cret}"
	g := httpGate(t, m.URL, config+orderTools)
	g.Gives("get", `{"id":"near"}`, "3")
	g.Fails("get", `{"id":"far"}`, "redirects to a private address")
	g.Fails("cancel", `{"id":"far"}`, "307 Temporary Redirect")
	other.Expect(t)

}

func TestAReadIsRetriedAndHonoursRetryAfter(t *testing.T) {
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, number int) {
		switch number {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3:
			fmt.Fprint(w, "true")
		default:
			w.Header().Set("Retry-After", "3600")
			gatetest.Replying(429, "<html><title>Slow down</title><body>…</body></html>")(w, r, 0)
		}
	})
	g := httpGate(t, m.URL, orderTools)
	g.Gives("get", `{"id":1}`, "true")
	g.Fails("get", `{"id":2}`, "429 Too Many Requests; try again in 1h0m0s: Slow down")
	m.Expect(t, "GET /orders/1", "GET /orders/1", "GET /orders/1", "GET /orders/2")
}

func TestAWriteIsSentOnceWithAKey(t *testing.T) {
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		status, _ := strconv.Atoi(strings.Split(r.URL.Path, "/")[2])
		if status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
	})
	g := httpGate(t, m.URL, orderTools+`  odd: {method: POST, path: /orders/201, result: "{{ response.id }}"}`)
	g.Gives("get", `{"id":204}`, "204 No Content, with no content.") // leaves a kept connection, on which Go would resend
	g.IsUnknown("cancel", `{"id":0}`)
	g.IsUnknown("cancel", `{"id":503}`)
	g.Fails("cancel", `{"id":429}`, "429")
	g.Fails("cancel", `{"id":422}`, "422")
	if got := g.Approve(g.Ask("odd", `{}`)); got.Status != werk.Completed || !strings.HasPrefix(got.Text, "Done: ") {
		t.Errorf("a write whose result cannot be made ended %s: %s", got.Status, got.Text)
	}
	keys := map[string]bool{}
	for _, request := range m.Seen() {
		keys[request.Header.Get("Idempotency-Key")] = true
	}
	if len(m.Seen()) != 6 || len(keys) != 6 {
		t.Errorf("want the read without a key and five writes with one each: %v", m.Seen())
	}
	m.Close()
	g.Fails("cancel", `{"id":200}`, "was not sent")
}

func TestPaging(t *testing.T) {
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		from, _ := strconv.Atoi(r.FormValue("from"))
		if page, err := strconv.Atoi(r.FormValue("page")); err == nil {
			from = 2 * (page - 1)
		}
		items, next, link := []string{"1", "2", "3", "4", "5"}[min(from, 5):min(from+2, 5)], "null", "null"
		if from+2 < 5 {
			next, link = strconv.Itoa(from+2), fmt.Sprintf(`"%s?from=%d"`, r.FormValue("host"), from+2)
			w.Header().Set("Link", fmt.Sprintf(`<?from=0>; rel="first", <?from=%d&a=1,2>; rel="next"`, from+2))
		}
		fmt.Fprintf(w, `{"data":[%s],"next":%s,"link":%s,"more":%t}`, strings.Join(items, ","), next, link, next != "null")
	})
	pagedGate := func(paging, more string) *gatetest.Gate {
		return httpGate(t, m.URL, `tools: {list: {effect: read, paging: {items: "{{ response.data }}", `+paging+`}, `+more+`}}`)
	}
	for _, paging := range []string{
		``, `next: "{{ response.link }}"`, `params: {from: "{{ response.next }}"}`, `params: {from: "{{ count }}"}`, `params: {page: "{{ page + 1 }}"}`,
		`params: {from: "{{ response.data[size(response.data) - 1] }}"}`, `params: {from: "{{ count }}"}, while: "{{ response.more }}"`,
	} {
		pagedGate(paging, "").Gives("list", `{}`, `[1,2,3,4,5]`)
	}
	pagedGate("", `result: "{{ response.filter(n, n > 3) }}"`).Gives("list", `{}`, `[4,5]`)
	pagedGate("max_pages: 2", "").Gives("list", `{}`, "Only the first 4 items were fetched, and there may be more; narrow the request.\n[1,2,3,4]")
	pagedGate(`next: "{{ response.next }}"`, "").Fails("list", `{}`, "next gave 2, which is not a URL")
	pagedGate(`params: {from: 0}`, "").Fails("list", `{}`, "leads back")
	other := gatetest.NewMockAPI(t, gatetest.Replying(200, `{}`))
	pagedGate(`next: "{{ response.link }}"`, "params: {host: "+strconv.Quote(other.URL)+"}").Fails("list", `{}`, "not at the integration's host")
	other.Expect(t)
}

func TestResponsesThatAreNotJSON(t *testing.T) {
	bodies := map[string]string{"latin": "Gr\xfc\xdfe", "bom": "\ufeff{\"a\": 1}", "a.pdf": "%PDF-1.7\x00", "huge": strings.Repeat("x", rest.MaxResponseBytes+1)}
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		body, ok := bodies[strings.TrimPrefix(r.URL.Path, "/orders/")]
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		gatetest.Replying(map[bool]int{true: 200, false: 404}[ok], body)(w, r, 0)
	})
	g := httpGate(t, m.URL, orderTools+`  maybe: {effect: read, path: /none, empty_on: [404]}`)
	g.Gives("get", `{"id":"latin"}`, "Grüße")
	g.Gives("get", `{"id":"bom"}`, `{"a":1}`)
	g.Gives("get", `{"id":"a.pdf"}`, `The user can download "a.pdf" (9 bytes).`)
	g.Fails("get", `{"id":"huge"}`, "larger than 32 MiB")
	g.Gives("maybe", `{}`, "Nothing was found.")
}

func TestHTTPMistakesAreNamedTogether(t *testing.T) {
	_, err := gatetest.FromYAML(t, New, integrations.Env{}, `base_url: shop.example.com
auth: {bearer: a, basic: {username: b}}
tools:
  a: {method: GETT, path: "/x?y=1"}
  b: {path: "/x/{id}", body: {a: 1}, paging: {}}
  c: {effect: read, result: "{{ respons.x }}", params: [a]}`)
	for _, want := range []string{
		"test.yaml:1: base_url: write it as https://", ":2: auth: use only one", `:4: tools.a.method: unknown method; did you mean "GET"`, "query belongs under params",
		`input has no "id"`, "needs a method", "only a read can have paging", `did you mean "response"`, "names and values",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %q in:\n%v", want, err)
		}
	}
}

// BenchmarkHTTP compares a request through net/http with the same request as a
// whole run. The server's CPU time is in both.
func BenchmarkHTTP(b *testing.B) {
	const order = `{"id":1,"customer":"Meyer","total":10.50}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, order) }))
	defer server.Close()
	for _, tool := range []string{"get", "cancel"} {
		b.Run(tool+"/direct", func(b *testing.B) {
			defer testenv.ReportCPU(b)()
			for b.Loop() {
				request, _ := http.NewRequest(cmp.Or(map[string]string{"cancel": "POST"}[tool], "GET"), server.URL+"/orders/1", nil)
				response, err := server.Client().Do(request)
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.ReadAll(response.Body)
				response.Body.Close()
			}
		})
		b.Run(tool+"/gate", func(b *testing.B) {
			g := httpGate(b, server.URL, strings.Replace(orderTools, "method: post", "method: post, approval: none", 1))
			defer testenv.ReportCPU(b)()
			for b.Loop() {
				g.Gives(tool, `{"id":1}`, order)
			}
		})
	}
}

func TestFilesAreSentAsMultipart(t *testing.T) {
	m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		file, header, err := r.FormFile("document")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		content, _ := io.ReadAll(file)
		fmt.Fprint(w, r.FormValue("amount"), "|", header.Filename, "|", header.Header.Get("Content-Type"), "|", string(content))
	})
	env := integrations.Env{Unpack: func(_ context.Context, name string, data []byte, inner string) ([]byte, error) {
		return fmt.Appendf(nil, "%s in %s of %s", inner, name, data), nil
	}}
	g := gatetest.New(t, New, env, "base_url: "+m.URL+`
tools:
  upload:
    method: POST
    input_schema: {type: object, properties: {file: {}, other: {}}}
    body: {amount: 12.50}
    files: {document: "{{ input.file }}", other: "{{ input.?other }}"}`)
	attach := func() string {
		upload, err := g.Runner.Upload(t.Context(), werk.User{}, "März.pdf", "application/pdf", []byte("pages"))
		if err != nil {
			t.Fatal(err)
		}
		g.Task.Attachments = []string{upload.ID}
		return upload.ID
	}
	attach()
	if shown := g.Ask("upload", `{"file":"März.pdf"}`).Pending[0].Action.Body; shown != "amount: 12.50\ndocument: März.pdf (5 bytes)" {
		t.Errorf("the approval shows %q", shown)
	}
	g.Gives("upload", `{"file":"`+attach()+`"}`, "12.50|März.pdf|application/pdf|pages")
	attach()
	g.Gives("upload", `{"file":"März.pdf/scan.png"}`, "12.50|scan.png|image/png|scan.png in März.pdf of pages")
	attach()
	g.Fails("upload", `{"file":"April.pdf"}`, "neither a file in this thread")
}

// ownLogin gives each user a token of their own.
type ownLogin struct{}

func (ownLogin) Credentials(ctx context.Context) (integrations.Credentials, error) {
	return integrations.Credentials{Token: "token-of-" + werk.CallFrom(ctx).User.ID}, nil
}

func (ownLogin) Refused(_ context.Context, refusal error) error { return refusal }

func TestCredentialsAreTakenForEachCall(t *testing.T) {
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, "true"))
	g := gatetest.New(t, New, integrations.Env{Login: ownLogin{}}, "base_url: "+m.URL+orderTools)
	for _, user := range []string{"ann", "bob"} {
		g.Task.User = werk.User{ID: user}
		g.Gives("get", `{"id":1}`, "true")
		if got := m.Last().Header.Get("Authorization"); got != "Bearer token-of-"+user {
			t.Errorf("%s sent %q", user, got)
		}
	}
}
