package eval_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

const projectSchema = `{"type":"object","required":["id"],"$defs":{"count":{"type":"integer"}},"properties":{
	"id":{"type":"string"},
	"fields":{"type":"array","items":{"type":"string","enum":["phase","lead","hours"]}},
	"limit":{"$ref":"#/$defs/count"},
	"rate":{"type":"number"},
	"open":{"type":"boolean"},
	"since":{"type":"string","format":"date"},
	"filter":{"type":"object"}}}`

func tool(name string, effect werk.Effect) werk.Tool {
	return werk.Tool{
		Definition: werk.Definition{Name: name, Description: "Gets it.", InputSchema: json.RawMessage(projectSchema)},
		Effect:     effect,
		Run:        func(context.Context, *werk.Call) (werk.Result, error) { return werk.Result{Text: "real"}, nil },
	}
}

func agentOf(model werk.Model) *werk.Agent {
	return &werk.Agent{Name: "staff", Model: model, Limits: werk.Limits{Retries: -1},
		Tools: []werk.Tool{tool("project", werk.Read), tool("permit", werk.Read), tool("close_project", werk.Write)}}
}

// calling makes calls such as `project {"id":"A"}`, one a step, and then answers.
func calling(calls ...string) *werktest.Model {
	var replies []werk.Reply
	for _, call := range calls {
		name, input, _ := strings.Cut(call, " ")
		replies = append(replies, werktest.Call(name, input))
	}
	return werktest.Script(append(replies, werktest.Say("The phase is Design."))...)
}

// deciding replies to the question with decide, and to results with "Done.".
func deciding(decide func(question string, p *werk.Prompt) (werk.Reply, error)) *werktest.Model {
	return &werktest.Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
		last := p.Messages[len(p.Messages)-1]
		if last.Blocks[0].Type == werk.BlockResult {
			return werktest.Say("Done."), nil
		}
		question := ""
		for _, block := range last.Blocks {
			question += block.Text + "\n"
		}
		return decide(question, p)
	}}
}

func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func suiteOf(t testing.TB, yaml string) *eval.Suite {
	t.Helper()
	suite, err := eval.ReadSuite(write(t, "suite.yaml", yaml))
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func run(t testing.TB, agent *werk.Agent, suite *eval.Suite, options eval.Options) *eval.Result {
	t.Helper()
	result, err := eval.Run(t.Context(), agent, suite, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got %v", part, err)
		}
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
