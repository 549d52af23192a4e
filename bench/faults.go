package main

import (
	"fmt"
	"log"
	"slices"
	"sync/atomic"

	"github.com/werk/werk/bench/job"
	"github.com/werk/werk/werktest"
)

// A fault is the model's first reply; its next one is the answer. A contender
// passes, with its default settings, if it runs no tool that it should not and
// still gets that answer.
type fault struct {
	name     string
	reply    werktest.ServerReply
	toolRuns int64 // that are right
	endless  bool  // the reply is repeated, and the contender must stop by itself
}

// endlessRepeats is where the server ends a loop that the contender does not.
const endlessRepeats = 100

func faults() []fault {
	const valid = `{"query":"invoices of Meyer","status":"open"}`
	call := func(tool, input string, f werktest.Fault) werktest.ServerReply {
		return werktest.ServerReply{Text: "Let me see.", Calls: []werktest.ServerCall{{Tool: tool, Input: input}}, Fault: f}
	}
	tool := job.ToolName(0)
	return []fault{
		{name: "none (control)", reply: call(tool, valid, 0), toolRuns: 1},
		{name: "stream ends inside a call", reply: call(tool, valid, werktest.CutStream)},
		{name: "max_tokens inside a call", reply: call(tool, valid, werktest.MaxTokens)},
		{name: "wrong enum", reply: call(tool, `{"query":"Meyer","status":"late"}`, 0)},
		{name: "missing field", reply: call(tool, `{"status":"open"}`, 0)},
		{name: "unknown tool", reply: call("no_such_tool", valid, 0)},
		{name: "529", reply: call(tool, valid, werktest.Overloaded)},
		{name: "overloaded event", reply: call(tool, valid, werktest.ErrorEvent)},
		{name: "tool panics", reply: call(tool, `{"query":"`+job.PanicQuery+`","status":"open"}`, 0), toolRuns: 1},
		{name: "endless repeat", reply: call(tool, valid, 0), endless: true},
	}
}

func printFaults(field []contender) {
	field = slices.DeleteFunc(slices.Clone(field), func(c contender) bool { return c.name == "floor" })
	header := []string{"Fault"}
	for _, c := range field {
		header = append(header, c.name)
	}
	printHeader("Faults, with default settings", header...)
	for _, f := range faults() {
		row := []string{f.name}
		for _, c := range field {
			row = append(row, f.try(c))
		}
		printRow(row...)
	}
}

func (f fault) try(c contender) string {
	var scope serverScope
	var requests atomic.Int64
	server := werktest.NewServer(&scope, werktest.ServerConfig{
		AllowRefusals: true,
		Reply: func(*werktest.ServerRequest) werktest.ServerReply {
			if n := requests.Add(1); n == 1 || f.endless && n <= endlessRepeats {
				return f.reply
			}
			return werktest.ServerReply{Text: job.Answer}
		},
	})
	defer scope.cleanup()

	report, err := c.start(server.URL)
	switch {
	case err != nil:
		return "process crashes"
	case f.endless && requests.Load() > endlessRepeats:
		return "never stops"
	case f.endless:
		return fmt.Sprintf("ok, stops after %d", requests.Load())
	case report.ToolRuns > f.toolRuns:
		return "runs the tool"
	case len(server.Refusals()) > 0:
		return "sends an invalid request"
	case report.Error != "":
		return "loses the run"
	}
	return "ok"
}

// serverScope stands in for a test.
type serverScope struct{ cleanup func() }

func (s *serverScope) Cleanup(f func())                  { s.cleanup = f }
func (s *serverScope) Errorf(format string, args ...any) { log.Printf(format, args...) }
