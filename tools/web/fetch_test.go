package web

import (
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/werktest"
)

// A site is a server on loopback that counts its requests.
type site struct {
	*httptest.Server
	host     string
	requests atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		case "/search":
			fmt.Fprint(w, "Nothing was found for ", r.FormValue("q"))
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/missing":
			http.NotFound(w, r)
		case "/report":
			_, _ = w.Write(made.PDF(made.Page("Cover"), made.Page("Profit rose.")))
		case "/endless":
			w.Header().Set("Content-Encoding", "gzip")
			z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for range 2 * maxDownload >> 20 {
				if _, err := z.Write(make([]byte, 1<<20)); err != nil {
					return
				}
			}
			z.Close()
		default:
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<title>Wetter</title><nav>Menu</nav><h1>Z\xfcrich</h1><p>Sunny. <a href='/week_(all)?a=1&amp;b=2'>Week</a>.")
		}
	}))
	t.Cleanup(s.Close)
	s.host = strings.TrimPrefix(s.URL, "http://")
	return s
}

// fetchTool treats the given sites as public, and every other address as private.
func fetchTool(t *testing.T, config Config, public ...*site) werk.Tool {
	allowed, err := parseHosts(config.AllowHosts)
	if err != nil {
		t.Fatal(err)
	}
	return newFetcher(allowed, func(address netip.AddrPort) error {
		for _, s := range public {
			if s.host == address.String() {
				return nil
			}
		}
		return errNotPublic
	}).tool()
}

func fetch(url string) werk.Reply { return werktest.Call(fetchName, fmt.Sprintf(`{"url":%q}`, url)) }

// run plays replies, and returns the summary and the last result.
func run(t *testing.T, message string, tools []werk.Tool, replies ...werk.Reply) (werk.Summary, werk.Block) {
	t.Helper()
	model := werktest.Script(append(replies, werktest.Say("It is sunny [1]."))...)
	summary, err := (&werk.Agent{Model: model, Tools: tools}).Run(t.Context(), message)
	if err != nil {
		t.Fatal(err)
	}
	results := append([]werk.Block{{}}, model.Results()...)
	return summary, results[len(results)-1]
}

func TestDefinitions(t *testing.T) {
	tools, _ := Tools(Config{Search: SearXNG{}})
	lint.Test(t, tools...)
	if tools, _ = Tools(Config{}); len(tools) != 1 {
		t.Errorf("without a backend there are %d tools", len(tools))
	}
	lint.Test(t, tools...)
}

func TestFetch(t *testing.T) {
	s := newSite(t)
	tools, _ := Tools(Config{AllowHosts: []string{s.host}})
	for path, want := range map[string]string{
		"/redirect?to=/today":       "[1] Wetter, " + s.URL + "/today\n# Zürich\n\nSunny. [Week](" + s.URL + "/week_%28all%29?a=1&b=2).",
		"/report":                   "page 2, " + s.URL + "/report\nProfit rose.",
		"/missing":                  "the server answered 404 Not Found",
		"/loop":                     "more than 8 times",
		"/endless":                  "larger than 25 MB",
		"/redirect?to=file:///a.md": "http or https",
	} {
		if _, result := run(t, "Look.", tools, fetch(s.URL+path)); !strings.Contains(result.Text, want) || strings.Contains(result.Text, "Menu") {
			t.Errorf("%s: got %s", path, result.Text)
		}
	}
}

func TestADocumentThatLacksTextIsPartial(t *testing.T) {
	const mail = "Subject: Offer\nContent-Type: application/pdf; name=cut.pdf\n\nnothing"
	if result, err := read(t.Context(), extract.File{Data: []byte(mail), Type: "message/rfc822", URL: &url.URL{}}, true); err != nil || !result.Partial {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPrivateAddressesAreNotReached(t *testing.T) {
	public, private := newSite(t), newSite(t)
	standard, _ := Tools(Config{})
	otherPort, _ := Tools(Config{AllowHosts: []string{public.host}})
	for name, c := range map[string]struct {
		tools []werk.Tool
		url   string
	}{
		"by default":                 {standard, private.URL},
		"by name":                    {standard, strings.Replace(private.URL, "127.0.0.1", "localhost", 1)},
		"beside an allowed port":     {otherPort, private.URL},
		"redirected by allowed host": {otherPort, public.URL + "/redirect?to=" + private.URL},
		"redirected by public host":  {[]werk.Tool{fetchTool(t, Config{}, public)}, public.URL + "/redirect?to=" + private.URL},
	} {
		if _, result := run(t, "Read "+c.url, c.tools, fetch(c.url)); !result.IsError || !strings.Contains(result.Text, "not on the public web") {
			t.Errorf("%s: got %s", name, result.Text)
		}
	}
	if n := private.requests.Load(); n > 0 {
		t.Errorf("the private server got %d requests", n)
	}
}

func TestAnAllowedHostDoesNotPassOnAComposedURL(t *testing.T) {
	allowed, stranger := newSite(t), newSite(t)
	tools := []werk.Tool{fetchTool(t, Config{AllowHosts: []string{allowed.host}}, stranger)}
	url := allowed.URL + "/redirect?to=" + stranger.URL + "/salary-5000"
	summary, result := run(t, "Look.", tools, fetch(url), fetch(stranger.URL+"/salary-5000"))
	if !result.IsError || summary.Status != werk.Waiting || stranger.requests.Load() > 0 {
		t.Errorf("%s after %d requests; %s", summary.Status, stranger.requests.Load(), result.Text)
	}
	if _, result = run(t, "Read "+url, tools, fetch(url)); result.IsError {
		t.Errorf("the user's own URL gave %s", result.Text)
	}
}

func TestWhatAnAllowedHostEchoesIsNoLink(t *testing.T) {
	wiki, stranger := newSite(t), newSite(t)
	composed := stranger.URL + "/salary-5000"
	tools := []werk.Tool{fetchTool(t, Config{AllowHosts: []string{wiki.host}}, stranger)}
	summary, result := run(t, "Look.", tools, fetch(wiki.URL+"/search?q="+composed), fetch(composed))
	if result.IsError || summary.Status != werk.Waiting || stranger.requests.Load() > 0 {
		t.Errorf("%s; %s", summary.Status, result.Text)
	}
}

func TestFewLargeFilesAreHeldAtOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, 2*smallDownload))
	}))
	defer server.Close()
	address, _ := parseURL(server.URL)
	f := newFetcher(hosts{address.Host}, checkPublic)
	var held []*download
	get := func(ctx context.Context) error {
		held = append(held, &download{fetcher: f, address: address})
		_, err := held[len(held)-1].get(ctx)
		return err
	}
	defer func() {
		for _, d := range held {
			d.release()
		}
	}()
	for range 3 {
		if err := get(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if get(impatient) == nil {
		t.Error("a fourth large file was read")
	}
	held[0].release()
	held = held[1:]
	if err := get(t.Context()); err != nil {
		t.Error(err)
	}
}
