package tooledit_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/tooledit"
	"github.com/werk/werk/internal/yamledit"
)

var files = map[string]string{
	".env":    "SECRET_TOKEN=hunter2hunter2\n",
	"shop.db": "",
	"agents/desk.yaml": `model: claude-sonnet-5
tools:
  integrations: [shop, pets, diary, post, own]
  workflows: [round]
  agents: [helper]
  ask_user: true
`,
	"agents/helper.yaml": "model: claude-sonnet-5\ncallable: true\ndescription: Helps. # keep this\n",
	"integrations/shop.yaml": `type: sql
dsn: sqlite:shop.db
tools:
  order:
    effect: read
    description: Gets an order. # keep this
    input_schema:
      type: object
      properties:
        id: {type: string, maxLength: 9}
        count: {type: integer}
    query: SELECT :id, :count
  ask: {free_query: true}
  first:
    effect: read
    description: &same >-
      Gets, in two lines,
      a day: the first.
    input_schema: &schema
      type: object
      properties:
        from: &day {type: string, pattern: &digits '^[0-9]{4},$', description: Für wann} # keep this
        to: {description: Bis März, type: string, pattern: *digits}
    query: SELECT :from, :to
  second: {effect: read, description: *same, input_schema: *schema, query: "SELECT :from, :to"} # keep this
  third:
    effect: read
    description: *same
    input_schema: {type: object, properties: {day: *day}}
    query: SELECT :day
`,
	"integrations/pets.yaml": "type: openapi\nspec: pets.json\nbase_url: http://127.0.0.1:1\n",
	"pets.json": `{"openapi":"3.0.0","info":{"title":"Pets"},"paths":{
		"/pets":{"get":{"operationId":"listPets"}},
		"/pets/{id}":{"get":{"operationId":"getPet",
			"parameters":[{"name":"id","in":"path","required":true,"schema":{"type":"string"}}]}}}}`,
	"integrations/diary.yaml": "type: caldav\nurl: http://127.0.0.1:1/\ntools:\n  events:\n    events: {}\n",
	"integrations/post.yaml":  "type: imap\nurl: imap://a:b@127.0.0.1:1\ntools:\n  find_mail: {search: {}}\n",
	"workflows/round.yaml":    "description: Goes round.\nsteps: [{id: a, tool: shop.order}]\n",
}

// load returns the project with some files replaced, and the tools of its agent.
func load(t *testing.T, dir string, edits map[string][]byte) (*project.Project, []werk.Tool) {
	t.Helper()
	own := werk.Tool{Definition: werk.Definition{Name: "own", InputSchema: json.RawMessage(`{"type":"object"}`)}}
	p, err := project.Load(dir, project.Options{Edits: edits, Tools: map[string][]werk.Tool{"own": {own}}})
	if err != nil {
		t.Fatalf("%v\n%s", err, edits)
	}
	t.Cleanup(func() { _ = p.Close() })
	agent, err := p.Agent(t.Context(), "desk", project.Operator)
	if err != nil {
		t.Fatal(err)
	}
	return p, agent.Tools
}

func newProject(t *testing.T) (*project.Project, []werk.Tool) {
	dir := t.TempDir()
	for name, text := range files {
		err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return load(t, dir, nil)
}

func named(t *testing.T, tools []werk.Tool, name string) werk.Tool {
	at := slices.IndexFunc(tools, func(tool werk.Tool) bool { return tool.Name == name })
	if at < 0 {
		t.Fatalf("there is no tool %s", name)
	}
	return tools[at]
}

// meaning returns definitions in a form that ignores how JSON is spelled, but not its digits.
func meaning(tools []werk.Tool) (all []any) {
	for _, tool := range tools {
		encoded, _ := json.Marshal([]any{tool.Definition, tool.Effect, tool.Approval})
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		decoder.UseNumber()
		var value any
		_ = decoder.Decode(&value)
		all = append(all, value)
	}
	return all
}

// edit returns an edit of what the tool has now. The path's keys are parted by dots.
func edit(t *testing.T, p *project.Project, tools []werk.Tool, tool, path, after string) tooledit.Edit {
	before, _ := json.Marshal(tooledit.Of(p, named(t, tools, tool)).Wording)
	keys := strings.Split(path, ".")
	for _, key := range keys {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(before, &members)
		before = members[key]
	}
	return tooledit.Edit{Tool: tool, Path: keys, Before: before, After: json.RawMessage(after)}
}

func TestTheFilesGiveWhatTheDraftHasShown(t *testing.T) {
	p, tools := newProject(t)
	const awkward = `"Use ${SECRET_TOKEN}: it's # 1.\n  - yes\n{{placeholder}} 😀 <b> "`
	for name, draft := range map[string][][3]string{
		"a description": {{"order", "description", awkward}},
		"constraints": {
			{"order", "input_schema.properties.id.description", awkward},
			{"order", "input_schema.properties.id.maxLength", ``},
			{"order", "input_schema.properties.id.enum", `["0142","yes","null","2027-03-01","1e3","a, b","~",""]`},
			{"order", "input_schema.properties.count.maximum", `9007199254740993`},
			{"order", "input_examples", `[{"id":"0142","count":9007199254740993}]`},
		},
		"a free query": {{"ask", "description", `"Amounts are in cents."`}, {"ask", "input_examples", `[{"query":"SELECT 1"}]`}},
		"operations that the file does not list": {
			{"getPet", "description", `"Gets one pet."`},
			{"getPet", "input_schema.properties.id.pattern", `"^P-\\d+$"`},
		},
		"a standard schema":  {{"events", "input_schema.properties.from.description", awkward}},
		"a standard example": {{"events", "input_examples", ``}},
		"both":               {{"find_mail", "input_examples", ``}, {"find_mail", "input_schema.properties.folder.enum", `["INBOX"]`}},
		"what has an anchor": {
			{"first", "input_schema.properties.from.pattern", `"^2"`},
			{"first", "description", `"Its own."`},
		},
		"what is an alias": {
			{"second", "input_schema.properties.to.description", `"Its own."`},
			{"third", "input_schema.properties.day.pattern", ``},
		},
		"a workflow":  {{"workflow_round", "description", awkward}, {"workflow_round", "input_examples", `[{}]`}},
		"a sub-agent": {{"delegate", "agents.helper", `"Adds up\nnumbers."`}},
	} {
		t.Run(name, func(t *testing.T) {
			var edits []tooledit.Edit
			for _, part := range draft {
				edits = append(edits, edit(t, p, tools, part[0], part[1], part[2]))
			}
			shown, mistakes := tooledit.Apply(p, tools, edits)
			if len(mistakes) > 0 || reflect.DeepEqual(meaning(shown), meaning(tools)) {
				t.Fatalf("nothing has changed: %v", mistakes)
			}
			changes, err := tooledit.Changes(p, tools, edits)
			if err != nil {
				t.Fatal(err)
			}
			texts := map[string][]byte{}
			for file := range changes {
				text, err := yamledit.Apply(files[file], changes[file]...)
				if err != nil || strings.Count(text, "# keep this") != strings.Count(files[file], "# keep this") {
					t.Fatalf("%s: %v\n%s", file, err, text)
				}
				t.Log(text)
				texts[file] = []byte(text)
			}
			kept, keptTools := load(t, p.Dir, texts)
			if !reflect.DeepEqual(meaning(keptTools), meaning(shown)) {
				t.Errorf("the files give\n%v\nbut the draft has shown\n%v", meaning(keptTools), meaning(shown))
			}
			if again, err := tooledit.Changes(kept, keptTools, edits); err != nil || len(again) > 0 {
				t.Errorf("kept a second time, the draft gives %v, %v", again, err)
			}
			var found []tooledit.Edit
			for i, tool := range tools {
				found = append(found, tooledit.Between(p, tool, shown[i].Definition)...)
			}
			rebuilt, _ := tooledit.Apply(p, tools, found)
			if draft[0][0] != "delegate" && !reflect.DeepEqual(meaning(rebuilt), meaning(shown)) {
				t.Errorf("Between gives %s", found)
			}
		})
	}
}

func TestOnlyTheWordingCanChange(t *testing.T) {
	p, tools := newProject(t)
	for _, refused := range [][3]string{
		{"order", "query", `"DELETE FROM orders"`},
		{"order", "effect", `"write"`},
		{"order", "approval", `"none"`},
		{"order", "input_schema", `{"type":"object"}`},
		{"order", "input_schema.properties.description", `{"type":"string"}`},
		{"order", "input_schema.properties.id.type", `"number"`},
		{"order", "input_schema.properties.id.default", `"1"`},
		{"order", "input_schema.properties.id.format", `"binary"`},
		{"order", "description", `"For {{ user.email }}."`},
		{"order", "description", `{"a":1}`},
		{"order", "description", `" "`},
		{"order", "input_examples", `["id"]`},
		{"order", "input_examples", `[{"id":"{{ input.id }}"}]`},
		{"ask", "input_schema.properties.query.description", `"Any statement"`},
		{"delegate", "description", `"Delegates."`},
		{"ask_user", "description", `"Asks."`},
		{"own", "description", `"Of the program."`},
	} {
		edits := []tooledit.Edit{edit(t, p, tools, refused[0], refused[1], refused[2])}
		shown, mistakes := tooledit.Apply(p, tools, edits)
		if len(mistakes) != 1 || mistakes[0].Kind != "refused" || !reflect.DeepEqual(meaning(shown), meaning(tools)) {
			t.Errorf("%v gives %v", refused, mistakes)
		}
		if _, err := tooledit.Changes(p, tools, edits); !errors.Is(err, werk.ErrInvalid) {
			t.Errorf("%v is written with %v", refused, err)
		}
	}
}

func TestAnEditOfWhatOthersHaveChanged(t *testing.T) {
	p, tools := newProject(t)
	after := json.RawMessage(`"New."`)
	_, mistakes := tooledit.Apply(p, tools, []tooledit.Edit{
		{Tool: "order", Path: []string{"description"}, Before: json.RawMessage(`"Older."`), After: after},
		{Tool: "order", Path: []string{"input_schema", "properties", "dropped", "description"}, After: after},
		{Tool: "delegate", Path: []string{"agents", "desk"}, After: after},
		{Tool: "dropped", Path: []string{"description"}, After: after},
	})
	var kinds []string
	for _, mistake := range mistakes {
		kinds = append(kinds, mistake.Kind)
	}
	if !slices.Equal(kinds, []string{"changed", "gone", "gone", "gone"}) {
		t.Error(mistakes)
	}
}
