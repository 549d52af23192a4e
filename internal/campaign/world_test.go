//go:build linux

package campaign

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/werk/werk/werktest"
)

// The world is all that is outside werk: a model that refuses any invalid
// request, and a service that counts each side effect.
type world struct {
	campaign       *campaign
	model          *werktest.Server
	service        *httptest.Server
	modelFaults    chan werktest.Fault
	races, hangUps atomic.Int32 // faults that wait for a decision, and for a write
	hold           chan chan struct{}

	mu       sync.Mutex
	effects  map[string]int
	approved map[string]bool // keys for which a yes has been sent
}

func newWorld(c *campaign) *world {
	w := &world{campaign: c, modelFaults: make(chan werktest.Fault, *faults), hold: make(chan chan struct{}), effects: map[string]int{}, approved: map[string]bool{}}
	w.model = werktest.NewServer(c, werktest.ServerConfig{Think: true, Reply: w.reply})
	w.service = httptest.NewServer(http.HandlerFunc(w.serve))
	c.Cleanup(w.service.Close)
	return w
}

// No tool has a once key, so nothing but the journal keeps a write from running twice.
func (w *world) project() map[string]string {
	tool := func(name, effect, more string) string {
		return fmt.Sprintf("  %s: {effect: %s, %s, path: \"/%s/{{ input.key }}\", description: A tool., input_schema: %s}\n", name, effect, more, name, keySchema)
	}
	return map[string]string{
		"werk.yaml":         fmt.Sprintf("server: {drain: 1s}\nmodels:\n  strict: {provider: anthropic, model: claude-sonnet-5-6, base_url: %q, api_key: not-a-real-key, idle_timeout: 3s}\n", w.model.URL),
		"agents/desk.yaml":  "model: strict\ninstructions: Desk.\nlimits: {time: 1h}\ntools: {integrations: [outside], agents: [clerk], workflows: [batch]}\n",
		"agents/clerk.yaml": "description: Pays.\nmodel: strict\ninstructions: Clerk.\nlimits: {time: 1h}\ncallable: true\ntools: {integrations: [outside]}\n",
		"integrations/outside.yaml": "type: http\nbase_url: " + w.service.URL + "\ntools:\n" +
			tool("look", "read", "method: GET") + tool("note", "write", "method: POST, approval: none") + tool("pay", "write", "method: POST"),
		"workflows/batch.yaml": "description: Notes three, then pays.\ninput_schema: " + keySchema + `
steps:
  - {id: notes, for_each: "{{ ['x', 'y', 'z'] }}", tool: outside.note, input: {key: "{{ input.key }}-{{ item }}"}, on_error: continue}
  - {id: paid, tool: outside.pay, input: {key: "{{ input.key }}"}}
`,
	}
}

const keySchema = `{type: object, properties: {key: {type: string}}, required: [key]}`

var (
	jobKinds = []string{"reads", "write", "approvals", "child", "workflow"}
	jobName  = regexp.MustCompile(`job-(\d+)-([a-z]+)`)
)

// reply plays the job that the first message names. Each write has a key of its own.
func (w *world) reply(r *werktest.ServerRequest) werktest.ServerReply {
	job := jobName.FindSubmatch(r.Body)
	call := func(tool, suffix string) werktest.ServerCall {
		return werktest.ServerCall{Tool: tool, Input: fmt.Sprintf(`{"key":"%s%s"}`, job[1], suffix)}
	}
	script := map[string][][]werktest.ServerCall{
		"reads":     {{call("look", "a"), call("look", "b")}, {call("look", "c")}},
		"write":     {{call("look", "")}, {call("note", "a")}, {call("note", "b")}},
		"approvals": {{call("look", "")}, {call("pay", "a"), call("pay", "b")}},
		"child":     {{{Tool: "delegate", Input: fmt.Sprintf(`{"agent":"clerk","task":"job-%s-approvals"}`, job[1])}, call("note", "c")}},
		"workflow":  {{call("workflow_batch", "")}},
	}[string(job[2])]
	reply := werktest.ServerReply{Text: "Working on it."}
	if r.Step < len(script) {
		reply.Calls = script[r.Step]
	}
	select {
	case reply.Fault = <-w.modelFaults:
		w.campaign.count("fault: " + map[werktest.Fault]string{
			werktest.CutStream: "model cut its stream", werktest.Stall: "model stalled", werktest.DropConnection: "model dropped the connection",
		}[reply.Fault])
	default:
	}
	return reply
}

func (w *world) arm(fault werktest.Fault) { w.modelFaults <- fault }

func take(armed *atomic.Int32) bool {
	n := armed.Load()
	return n > 0 && armed.CompareAndSwap(n, n-1)
}

func (w *world) serve(response http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		w.record(r.URL.Path)
		release := make(chan struct{})
		select {
		case w.hold <- release:
			<-release
		default:
			time.Sleep(20 * time.Millisecond)
		}
		if take(&w.hangUps) {
			w.campaign.count("fault: service hung up after a write")
			panic(http.ErrAbortHandler)
		}
	}
	response.Header().Set("Content-Type", "application/json")
	fmt.Fprint(response, `{"ok":true}`)
}

func (w *world) record(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.effects[key]++; w.effects[key] > 1 {
		w.campaign.breaks("the write %s ran twice", key)
	}
	if key[:5] == "/pay/" && !w.approved[key] {
		w.campaign.breaks("the write %s ran before anyone said yes", key)
	}
}

func (w *world) approve(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.approved[key] = true
}

func (w *world) happened(key string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.effects[key] > 0
}

// holdAWrite keeps the next write, if one comes soon, from getting its answer.
func (w *world) holdAWrite() (release func()) {
	select {
	case held := <-w.hold:
		return func() { close(held) }
	case <-time.After(time.Second):
		return func() {}
	}
}
