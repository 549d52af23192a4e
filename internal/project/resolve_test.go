package project

import (
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
)

func TestEachToolGetsANameOfItsOwn(t *testing.T) {
	tool := func(family, source, name string) werk.Tool {
		return werk.Tool{Definition: werk.Definition{Name: name}, Family: family, Source: source}
	}
	agent := &resolvedAgent{Agent: &werk.Agent{Tools: []werk.Tool{
		tool("ask_user", "", "ask_user"),
		tool("integrations", "desk", "ask_user"),
		tool("mcp", "update", "update_todos"),
		tool("mcp", "read", "read_result"),
		tool("mcp", "web", "web_fetch"), // the agent has no other
		tool("todos", "", "update_todos"),
	}}}
	agent.settleNames()
	var got []string
	for _, tool := range agent.Tools {
		got = append(got, tool.QualifiedName())
	}
	want := []string{
		"desk.ask_user",
		"update." + toolschema.DistinctName("update.todos"),
		"read." + toolschema.DistinctName("read.result"),
		"web.web_fetch",
		"update_todos",
	}
	if !slices.Equal(got, want) || len(agent.missing) != 1 || agent.missing[0].Family != "ask_user" {
		t.Errorf("got %q; missing are %v", got, agent.missing)
	}
}

func TestInstructionsTakeNoTemplateForTheUser(t *testing.T) {
	for instructions, refused := range map[string]bool{
		"You help {{ user.email }}.":                    true,
		`You help {{user["name"]}}.`:                    true,
		"Our mail templates write {{ customer.name }}.": false,
	} {
		file := "model: claude-sonnet-5-6\ninstructions: |\n  " + instructions
		p, err := Load(t.TempDir(), Options{Edits: map[string][]byte{"agents/a.yaml": []byte(file)}})
		if err == nil {
			err = p.Close()
		}
		if refused != (err != nil) || refused && !strings.HasPrefix(err.Error(), "agents/a.yaml:2: instructions") {
			t.Errorf("%s: %v", instructions, err)
		}
	}
}
