//go:build linux

package campaign

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/werk/werk/werktest"
)

// The world is all that is outside werk: a model that refuses any invalid
// request, and a service and mail servers that count each side effect.
type world struct {
	campaign    *campaign
	model       *werktest.Server
	service     *httptest.Server
	modelFaults chan werktest.Fault
	// These faults wait for a decision, a write and a mail.
	races, hangUps, mailFreezes atomic.Int32
	hold                        chan chan struct{}

	mu       sync.Mutex
	effects  map[string]map[string]bool // the keys that took effect, by their job's number
	approved map[string]bool            // keys for which a yes has been sent
}

func newWorld(c *campaign) *world {
	w := &world{
		campaign: c, modelFaults: make(chan werktest.Fault, *faults), hold: make(chan chan struct{}),
		effects: map[string]map[string]bool{}, approved: map[string]bool{},
	}
	w.model = werktest.NewServer(c, werktest.ServerConfig{Think: true, Reply: w.reply})
	w.service = httptest.NewServer(http.HandlerFunc(w.serve))
	c.Cleanup(w.service.Close)
	return w
}

var modelFaultNames = map[werktest.Fault]string{
	werktest.CutStream:      "model cut its stream",
	werktest.Stall:          "model stalled",
	werktest.DropConnection: "model dropped the connection",
}

// reply plays the job that the first message names.
func (w *world) reply(r *werktest.ServerRequest) werktest.ServerReply {
	job := jobName.FindSubmatch(r.Body)
	turns := script(string(job[1]), string(job[2]), r)
	reply := werktest.ServerReply{Text: "Working on it."}
	if r.Step < len(turns) {
		reply.Calls = turns[r.Step]
	}
	select {
	case reply.Fault = <-w.modelFaults:
		w.campaign.count("fault: " + modelFaultNames[reply.Fault])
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
	if strings.HasPrefix(r.URL.Path, "/dump/") {
		serveDump(response, r)
		return
	}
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

var jobNumber = regexp.MustCompile(`\d+`)

// record notes that the write with a key, such as /pay/12a, has taken effect.
func (w *world) record(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	job := jobNumber.FindString(key)
	if w.effects[job] == nil {
		w.effects[job] = map[string]bool{}
	}
	if w.effects[job][key] {
		w.campaign.breaks("the write %s ran twice", key)
	}
	w.effects[job][key] = true
	if needsApproval(key) && !w.approved[key] {
		w.campaign.breaks("the write %s ran before anyone said yes", key)
	}
}

func needsApproval(key string) bool { return strings.HasPrefix(key, "/pay/") }

func (w *world) approve(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.approved[key] = true
}

func (w *world) happened(key string) bool { return slices.Contains(w.effectsOf(key), key) }

// effectsOf returns the writes that took effect in the job whose number is in name.
func (w *world) effectsOf(name string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(maps.Keys(w.effects[jobNumber.FindString(name)]))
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
