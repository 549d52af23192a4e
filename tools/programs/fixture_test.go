package programs_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/programs"
	"github.com/werk/werk/werktest"
)

// An office is an agent with a few tools, and a record of what its writes did.
type office struct {
	t       *testing.T
	agent   *werk.Agent
	model   *werktest.Model
	journal werk.Journal
	run     string

	mu     sync.Mutex
	sent   []string
	onSend func(number string) error // runs after the effect
}

type invoice struct {
	Number string      `json:"number"`
	Total  json.Number `json:"total"`
}

type mail struct {
	Number string `json:"number"`
}

func program(code string) werk.Reply {
	input, _ := json.Marshal(map[string]string{"code": code})
	return werktest.Call(programs.Name, string(input))
}

// newOffice scripts the model with these replies, and then an answer.
func newOffice(t *testing.T, replies ...werk.Reply) *office {
	o := &office{t: t, journal: werk.NewMemoryJournal()}
	o.model = werktest.Script(append(replies, werktest.Say("Done."))...)
	find := werk.NewTool("find", "Finds invoices.", werk.Read, func(_ context.Context, in struct {
		Count int `json:"count"`
	}) (out struct {
		Rows []invoice `json:"rows"`
	}, _ error) {
		for i := range in.Count {
			out.Rows = append(out.Rows, invoice{fmt.Sprintf("R-%d", i+1), "0.10"})
		}
		return out, nil
	})
	echo := werk.Tool{
		Definition: werk.Definition{Name: "echo", InputSchema: json.RawMessage(`{"type":"object"}`)}, Effect: werk.Read,
		Run: func(_ context.Context, call *werk.Call) (werk.Result, error) {
			return werk.Result{Value: call.Input}, nil
		},
	}
	send := werk.NewTool("send", "Sends a reminder.", werk.Write, o.send)
	note := werk.NewTool("note", "Takes a note.", werk.Write, o.send)
	note.Approval.Waived = true
	o.agent = &werk.Agent{Model: o.model, Tools: []werk.Tool{programs.Tool(), find, echo, send, note}}
	return o
}

func (o *office) send(_ context.Context, in mail) (map[string]string, error) {
	if in.Number == "bounces" {
		return nil, errors.New("no such mailbox")
	}
	o.mu.Lock()
	o.sent = append(o.sent, in.Number)
	o.mu.Unlock()
	var err error
	if o.onSend != nil {
		err = o.onSend(in.Number)
	}
	return map[string]string{"id": "mail-" + in.Number}, err
}

func (o *office) tool(name string) *werk.Tool {
	return &o.agent.Tools[slices.IndexFunc(o.agent.Tools, func(tool werk.Tool) bool { return tool.Name == name })]
}

// runner returns a new one each time, as after a restart.
func (o *office) runner() *werk.Runner {
	return werk.NewRunner(werk.Config{Agents: werk.Agents(o.agent), Journal: o.journal})
}

func (o *office) start(task werk.Task) werk.Summary {
	o.t.Helper()
	task.Message = "Go."
	summary, err := o.runner().Start(o.t.Context(), task)
	if err != nil {
		o.t.Fatal(err)
	}
	o.run = summary.ID
	return o.advance()
}

func (o *office) advance() werk.Summary {
	o.t.Helper()
	summary, err := o.runner().Advance(o.t.Context(), o.run)
	if err != nil {
		o.t.Fatal(err)
	}
	return summary
}

func (o *office) decide(request werk.Request, decision werk.Decision) {
	o.t.Helper()
	if _, err := o.runner().Decide(o.t.Context(), request.ID, decision); err != nil {
		o.t.Fatal(err)
	}
}

// settle approves what waits, except for the denied numbers, and carries on.
func (o *office) settle(summary werk.Summary, denied ...string) werk.Summary {
	o.t.Helper()
	for _, request := range summary.Pending {
		verdict := werk.Approve
		if slices.Contains(denied, numberOf(request)) {
			verdict = werk.Deny
		}
		o.decide(request, werk.Decision{Verdict: verdict})
	}
	return o.advance()
}

func numberOf(request werk.Request) string {
	var in mail
	_ = json.Unmarshal(request.Input, &in)
	return in.Number
}

func (o *office) wantPending(summary werk.Summary, want string) {
	o.t.Helper()
	var numbers []string
	for _, request := range summary.Pending {
		numbers = append(numbers, numberOf(request))
	}
	if got := strings.Join(numbers, " "); got != want {
		o.t.Fatalf("pending: %q, want %q; the run is %s, and the model got %v", got, want, summary.Status, o.model.Results())
	}
}

func (o *office) wantSent(want string) {
	o.t.Helper()
	if got := strings.Join(o.sent, " "); got != want {
		o.t.Errorf("sent %q, want %q", got, want)
	}
}

// wantTold checks the last result that the model got.
func (o *office) wantTold(isError bool, parts ...string) {
	o.t.Helper()
	results := o.model.Results()
	if len(results) == 0 {
		o.t.Fatal("the model got no result")
	}
	last := results[len(results)-1]
	for _, part := range parts {
		if !strings.Contains(last.Text, part) || last.IsError != isError {
			o.t.Errorf("want %q and error %v, got error %v:\n%s", part, isError, last.IsError, last.Text)
		}
	}
}

func (o *office) events() []werk.Event {
	summary, _ := o.runner().Summary(o.t.Context(), o.run)
	events, err := o.journal.Events(o.t.Context(), summary.Thread, 0)
	if err != nil {
		o.t.Fatal(err)
	}
	return events
}
