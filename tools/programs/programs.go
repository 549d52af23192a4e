// Package programs gives an agent run_program: JavaScript that calls the agent's
// own tools, so that bulk work does not pass through the model.
//
// A program is the plan of a child run. Each of its calls passes the gate, and it
// waits and resumes like any run, by being replayed on the outcomes so far. It has
// no files, network or secrets, and its clock stands still.
//
// Each program runs in a process of its own, which is this executable started again
// with no environment. That process never reaches main, but packages that Go
// initialises before werk's run their init functions in it.
package programs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/jsengine"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/rowtable"
	"github.com/werk/werk/internal/toolschema"
)

const (
	// Name is the name of the tool.
	Name   = "run_program"
	family = "programs"
	// modelsProgram is the agent of a program that a model has written.
	modelsProgram = "program"
	// maxCalls is how many calls one program may make.
	maxCalls = 20_000
	// shortLogBytes is the size of a log that always leaves room for the value after it.
	shortLogBytes = 2000
)

const description = `Runs JavaScript that calls your other tools. ` +
	`It does not return their results, only its value and log. ` +
	`Use it for work on many rows: loops, joins, totals, tables and charts. ` +
	`Do not use it for a few calls, or where you must judge each result: call those directly.
await tools.NAME(args): the whole result (tables have rows, with numbers parsed and ISO dates); throws {status, message} if not done.
await result(id or tool name): an earlier result, whole.
await save("a.xlsx", rows): a download; or .csv, .json, .md.
chart({type: "bar" or "line", title, x, y, rows}); x and y name fields.
sum(values), round(x, digits): exact; use for money.
Do all reads first, then one loop of writes, which is approved as a batch; catch there to go on after a denial. ` +
	`No imports, Intl or timers; variables do not last.`

const inputSchema = `{"type":"object","properties":{` +
	`"code":{"type":"string","minLength":1,"description":"The body of an async function."}},` +
	`"required":["code"],"additionalProperties":false}`

// Tool returns run_program. Its programs can call every other tool of the agent that has it.
func Tool() werk.Tool {
	tool := newTool(modelsProgram, planner{}, func(*werk.Tool) bool { return true })
	tool.Definition = werk.Definition{Name: Name, Description: description, InputSchema: json.RawMessage(inputSchema)}
	return tool
}

// Step returns the tool behind a workflow's step, for workflows.Resources.Program. Its input
// is {"code": CODE, "variables": {NAME: VALUE}}, and its value the program's. The program can
// call the given tools, which the workflow must have too, by their names or their qualified names.
func Step(id string, tools []werk.Tool) werk.Tool {
	p := planner{qualified: map[string]string{}}
	granted := map[string]bool{}
	for _, tool := range tools {
		granted[tool.QualifiedName()] = true
		// The second name is the one by which a model knows an MCP server's tool.
		for _, name := range []string{tool.Name, toolschema.LegalName(tool.Source + "_" + tool.Name)} {
			other, taken := p.qualified[name]
			p.qualified[name] = tool.QualifiedName()
			if taken && other != tool.QualifiedName() { // The name then leads to neither.
				p.qualified[name] = name
			}
		}
	}
	tool := newTool("program:"+id, p, func(tool *werk.Tool) bool { return granted[tool.QualifiedName()] })
	tool.Definition = werk.Definition{Name: "program_" + id, InputSchema: json.RawMessage(`{"type":"object"}`)}
	tool.Internal = true
	return tool
}

// Check returns the syntax error in a program, with its line. It runs nothing.
func Check(ctx context.Context, code string) error { return jsengine.Check(ctx, code) }

func newTool(agentName string, p planner, borrows func(*werk.Tool) bool) werk.Tool {
	agent := &werk.Agent{
		Name: agentName, Plan: p.move, Foresee: p.foresee, Borrows: borrows,
		Tools: []werk.Tool{saveTool()}, Limits: werk.Limits{PlanCalls: maxCalls},
	}
	return werk.Tool{
		Effect: werk.Read, Family: family, Untimed: true, Agents: []*werk.Agent{agent},
		Public: true, Trusted: true, // The program's calls count for themselves.
		Run: func(ctx context.Context, call *werk.Call) (werk.Result, error) { return run(ctx, call, agentName) },
	}
}

// An output is that of a program's run. A card takes the charts from there.
type output struct {
	Value  json.RawMessage  `json:"value,omitempty"`
	Log    string           `json:"log,omitempty"`
	Charts []jsengine.Chart `json:"charts,omitempty"`
	Error  string           `json:"error,omitempty"`
	Line   int              `json:"line,omitempty"` // of the error
}

// run takes a call's program as far as it can go. The engine lasts until it ends or waits.
func run(ctx context.Context, call *werk.Call, agent string) (werk.Result, error) {
	current := &execution{call: call}
	defer current.close()
	ctx = context.WithValue(ctx, executionKey{}, current)
	child, err := call.Child(ctx, werk.Child{Agent: agent})
	if err != nil {
		return werk.Result{}, err
	}
	var out output
	if len(child.Output) > 0 {
		if err := json.Unmarshal(child.Output, &out); err != nil {
			return werk.Result{}, fmt.Errorf("the program ran, but its output cannot be read: %w", err)
		}
	}
	calls := ledgerOf(call.History(), child.ID)
	result := werk.Result{Value: out.Value, Files: calls.files}
	if child.Status == werk.Completed {
		first, second := logText(out.Log), valueText(out.Value)
		if len(first) > max(len(second), shortLogBytes) { // A long result is cut at its end.
			first, second = second, first
		}
		result.Text = joinParts(calls.summary(), chartNote(out.Charts), first, second)
		return result, nil
	}
	cause := cmp.Or(out.Error, child.Text)
	result.Value, err = calls.record(cause)
	advice := ""
	if agent == modelsProgram { // A step's failure is read by a person, who runs it again in another way.
		advice = calls.advice()
	}
	result.Text = joinParts(calls.summary(), advice, logText(out.Log))
	var where []string
	if out.Line > 0 {
		where = []string{"line", strconv.Itoa(out.Line)}
	}
	return result, reason.With(errors.Join(errors.New(cause), err), "program_failed", where...)
}

func chartNote(charts []jsengine.Chart) string {
	if len(charts) == 0 {
		return ""
	}
	return fmt.Sprintf("Charts shown to the user: %d.", len(charts))
}

func logText(log string) string {
	if log == "" {
		return ""
	}
	return "Log:\n" + log
}

func valueText(value json.RawMessage) string {
	parsed := gjson.ParseBytes(value)
	if parsed.Type == gjson.Null {
		return "It returned nothing."
	}
	if table, ok := rowtable.Of(value); ok {
		return "It returned:\n" + table.Text
	}
	return "It returned:\n" + cmp.Or(parsed.Str, parsed.Raw)
}
