package programs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/programs"
	"github.com/werk/werk/tools/subagents"
	"github.com/werk/werk/werktest"
)

func TestWhatTheModelIsTold(t *testing.T) {
	for name, c := range map[string]struct {
		code    string
		isError bool
		told    string
	}{
		"a total":      {`return sum((await tools.find({count: 5000})).rows.map(r => r.total))`, false, "It returned:\n500"},
		"a shape":      {`await tools.find({count: 1})`, false, "find: 1 done; gave {rows: [{number: string, total: number}]}"},
		"a table":      {`return (await tools.find({count: 3})).rows`, false, "number|total\nR-1|0.1\n"},
		"a log":        {`console.log("so far", 1); null.a`, true, "Log:\nso far 1"},
		"a line":       {"await tools.note({number: 'a'});\nnull.a", true, "line 2: TypeError"},
		"what is done": {"await tools.note({number: 'a'});\nnull.a", true, "must not be repeated: 1.\n- note {\"number\":\"a\"}"},
		"large numbers": {
			`return tools.echo(await tools.echo(JSON.parse('{"id":9007199254740993,"rate":0.12345678901234567891}')))`,
			false, `{"id":9007199254740993,"rate":0.12345678901234567891}`,
		},
		"a failure throws":       {`return "sent: " + await tools.note({number: "bounces"})`, true, "no such mailbox"},
		"a call without await":   {`tools.note({number: "a"}); return 1`, false, "note: 1 done"},
		"its failure":            {`tools.note({number: "bounces"}); return 1`, true, "line 1: CallError: no such mailbox"},
		"its value":              {`return [tools.note({number: "a"})]`, false, `[{"id":"mail-a"}]`},
		"a call before a throw":  {`tools.note({number: "a"}); throw new Error("stop")`, true, "must not be repeated: none."},
		"invalid arguments":      {`await tools.note({number: 1})`, true, "are invalid, so nothing ran"},
		"arguments of no object": {`await tools.note("a")`, true, "nothing ran"},
		"an unknown tool":        {`await tools.pay()`, true, "Available: echo, find, note, send."},
		"an internal tool":       {`await tools.hidden()`, true, `There is no tool named "hidden"`},
		"a program in a program": {`await tools.run_program({code: "1"})`, true, `There is no tool named "run_program"`},
		"save as a tool":         {`await tools["program.save"]({id: "file_1"})`, true, "There is no such tool"},
		"too many calls":         {`await Promise.all(Array.from({length: 20001}, (_, n) => tools.echo({n})))`, true, "limit of 20000 calls"},
		"too large a value":      {`return "x".repeat(9 << 20)`, true, "more than 8 MiB"},
		"a chart":                {`chart({x: "a", y: "b", rows: [{a: 1, b: 2}]})`, false, "Charts shown to the user: 1."},
		"an unknown format":      {`await save("a.html", "<b>")`, true, "must end in one of .csv, .json, .md, .txt, .xlsx"},
		"an unknown result":      {`await result("find")`, true, "No earlier result"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && strings.HasPrefix(name, "too ") {
				t.Skip("reaching a limit is slow under the race detector")
			}
			o := newOffice(t, program(c.code))
			hidden := *o.tool("echo")
			hidden.Name, hidden.Internal = "hidden", true
			o.agent.Tools = append(o.agent.Tools, hidden)
			if summary := o.start(werk.Task{}); summary.Status != werk.Completed {
				t.Fatal(summary.Status, summary.Text)
			}
			o.wantTold(c.isError, c.told)
		})
	}
}

func TestInnerCallsAreTheUsersAndAreLogged(t *testing.T) {
	o := newOffice(t, program(`return tools.whoami()`))
	o.agent.Secrets = []string{"hunter2hunter2"}
	o.agent.Tools = append(o.agent.Tools, werk.NewTool("whoami", "", werk.Read, func(ctx context.Context, _ struct{}) (string, error) {
		return werk.CallFrom(ctx).User.ID + " hunter2hunter2", nil
	}))
	o.start(werk.Task{User: werk.User{ID: "ada"}})
	o.wantTold(false, "It returned:\nada ")
	events := o.events()
	logged := slices.ContainsFunc(events, func(e werk.Event) bool { return e.Type == werk.EventCallStarted && e.Tool == "whoami" })
	if all, _ := json.Marshal(events); !logged || strings.Contains(string(all), "hunter2") {
		t.Errorf("%s", all)
	}
}

func TestASwitchTakesEffectInAWaitingProgram(t *testing.T) {
	for _, off := range []string{"send", programs.Name} {
		o := newOffice(t, program(remindFour))
		summary := o.start(werk.Task{})
		changed := *o.agent
		changed.Tools = slices.DeleteFunc(slices.Clone(changed.Tools), func(tool werk.Tool) bool { return tool.Name == off })
		o.agent = &changed
		o.wantPending(o.settle(summary), "")
		o.wantSent("")
		o.wantTold(true, "switched off")
	}
}

func TestADryRunWritesNothing(t *testing.T) {
	o := newOffice(t, program(remindFour))
	o.wantPending(o.start(werk.Task{DryRun: true}), "")
	o.wantSent("")
	o.wantTold(false, "send: 4 only shown, since this is a dry run")
}

func TestALongResultShowsItsFirstRowsAndAProgramGetsAll(t *testing.T) {
	o := newOffice(t, werktest.Call("find", `{"count":5000}`),
		program(`const a = await result("call_1"), b = await result("find"); await tools.send({number: a.rows.length + " " + b.rows.length})`))
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	o.journal = store
	o.settle(o.start(werk.Task{}))
	o.wantSent("5000 5000")
	table := o.model.Results()[0].Text
	if !strings.HasPrefix(table, "rows (5000):\nnumber|total\nR-1|0.10\n") || !strings.Contains(table, "|0.10\n[These are the first ") {
		t.Errorf("%.100s … %s", table, table[len(table)-200:])
	}
}

func TestShapesAreShownOnlyToAnAgentWithPrograms(t *testing.T) {
	o := newOffice(t)
	for _, want := range []string{"Finds invoices.\nGives {rows: [{number: string, total: number}]}", "Finds invoices."} {
		definitions, err := o.agent.Definitions()
		if err != nil {
			t.Fatal(err)
		}
		find := definitions[slices.IndexFunc(definitions, func(d werk.Definition) bool { return d.Name == "find" })]
		if find.Description != want {
			t.Errorf("got %q, want %q", find.Description, want)
		}
		o.agent.Tools = o.agent.Tools[1:]
	}
}

func TestAnArgumentForPlansCostsTheModelNothing(t *testing.T) {
	o := newOffice(t, program(`return tools.echo({rare: 1})`))
	echo := o.tool("echo")
	echo.InputSchema = json.RawMessage(`{"type":"object","properties":{"rare":{"type":"integer"}},"additionalProperties":false}`)
	echo.PlanArguments = []string{"rare"}
	o.start(werk.Task{})
	o.wantTold(false, `{"rare":1}`)
	if offered, _ := json.Marshal(o.model.Prompts()[0].Tools); strings.Contains(string(offered), "rare") {
		t.Errorf("%s", offered)
	}
}

func TestDeferredToolsCanBeCalled(t *testing.T) {
	o := newOffice(t, program(`return tools.echo_77({a: 1})`))
	for i := range 100 {
		tool := *o.tool("echo")
		tool.Name, tool.Source, tool.Description = fmt.Sprint("echo_", i), "large", strings.Repeat("Echoes. ", 100)
		o.agent.Tools = append(o.agent.Tools, tool)
	}
	o.start(werk.Task{})
	o.wantTold(false, `{"a":1}`)
	tools := o.model.Prompts()[0].Tools
	if len(tools) > 10 || !slices.ContainsFunc(tools, func(d werk.Definition) bool { return d.Name == programs.Name }) {
		t.Errorf("%d tools are loaded", len(tools))
	}
}

func TestAProgramsDelegationsAreCounted(t *testing.T) {
	o := newOffice(t, program(`for (let n = 0; n < 3; n++) await tools.delegate({agent: "helper", task: "Task " + n})`))
	helper := &werk.Agent{Name: "helper", Model: werktest.Script(program("return 1"), werktest.Say("One.")), Tools: []werk.Tool{programs.Tool()}}
	o.agent.Tools = append(o.agent.Tools, subagents.Tool(subagents.Agent{Use: helper}))
	o.agent.Limits.Children = 2
	o.start(werk.Task{})
	o.wantTold(true, "delegate: 2 done, 1 refused", "already started 2 child runs")
	if results := helper.Model.(*werktest.Model).Results(); results[0].IsError {
		t.Errorf("the helper's program: %s", results[0].Text)
	}
}

func TestASavedFileIsADownloadAndCanBeAttached(t *testing.T) {
	o := newOffice(t, program(`const rows = [{name: "=1+1", zip: "01067", total: -1.5}, {name: "a|b;@c", id: 9007199254740993n}];
		for (const type of ["csv", "md", "json"]) await save("list." + type, rows);
		await tools.send({number: "a"});
		return tools.files()`))
	contents := map[string]string{}
	o.agent.Tools = append(o.agent.Tools, werk.NewTool("files", "", werk.Read, func(ctx context.Context, _ struct{}) (int, error) {
		call := werk.CallFrom(ctx)
		for _, file := range call.Files() {
			data, _ := call.ReadFile(ctx, file.ID)
			contents[file.Name] = string(data)
		}
		return len(call.Files()), nil
	}))
	o.settle(o.start(werk.Task{}))
	o.wantTold(false, "It returned:\n3", `The user can download "list.csv"`)
	for name, want := range map[string]string{
		"list.csv":  "\ufeffname,zip,total,id\n'=1+1,01067,-1.5,\na|b;'@c,,,9007199254740993\n",
		"list.md":   "| name | zip | total | id |\n|---|---|---|---|\n| =1+1 | 01067 | -1.5 |  |\n| a\\|b;@c |  |  | 9007199254740993 |\n",
		"list.json": `"id": 9007199254740993`,
	} {
		if !strings.Contains(contents[name], want) {
			t.Errorf("%s: %q", name, contents[name])
		}
	}
}

func TestALongLogDoesNotHideTheValue(t *testing.T) {
	o := newOffice(t, program(`for (let i = 0; i < 9000; i++) console.log("row", i); return {total: 42}`))
	o.start(werk.Task{})
	o.wantTold(false, `{"total":42}`, "row 1\n")
}

func TestALargeValueIsNotInTheEventsButItsChartIs(t *testing.T) {
	o := newOffice(t,
		program(`const {rows} = await tools.find({count: 9000});
			chart({x: "number", y: "total", rows: rows.slice(0, 2)}); return rows`),
		program(`return (await result("run_program")).at(-1).number`))
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = store.Close() }()
	o.journal = store
	o.start(werk.Task{})
	o.wantTold(false, "R-9000")
	events := o.events()
	end := events[slices.IndexFunc(events, func(e werk.Event) bool { return e.End != nil })].End
	if len(end.Output) > 16_000 || !strings.Contains(string(end.Output), `"labels":["R-1","R-2"]`) {
		t.Errorf("the event has %d bytes: %.100s", len(end.Output), end.Output)
	}
}
