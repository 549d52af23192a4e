package tooledit

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/toolschema"
)

// An Edit gives one part of a tool's [Wording] another value.
type Edit struct {
	Tool   string          `json:"tool"`
	Path   []string        `json:"path" minItems:"1" maxItems:"40" nullable:"false" doc:"The keys that lead to the part, such as input_schema, properties, id, pattern"`
	Before json.RawMessage `json:"before,omitempty" doc:"What the part was when the edit was made; absent if there was none"`
	After  json.RawMessage `json:"after,omitempty" doc:"Absent to remove the part"`
}

// An EditMistake says why an edit cannot be made.
type EditMistake struct {
	Tool    string   `json:"tool"`
	Path    []string `json:"path" nullable:"false"`
	Kind    string   `json:"kind" enum:"gone,changed,refused" doc:"gone and changed: by someone else, since the edit was made"`
	Message string   `json:"message"`

	Current json.RawMessage `json:"current,omitempty" doc:"What the part is now"`
}

func (m EditMistake) Error() string {
	return fmt.Sprintf("%s, %s: %s", m.Tool, strings.Join(m.Path, "."), m.Message)
}

// Is makes a mistake a werk.ErrInvalid.
func (m EditMistake) Is(target error) bool { return target == werk.ErrInvalid }

var (
	errGone    = errors.New("it no longer exists")
	errChanged = errors.New("it has been changed since this edit was made")
)

// Apply returns an agent's tools with the edits made. It leaves out those that have a mistake.
func Apply(p *project.Project, tools []werk.Tool, edits []Edit) ([]werk.Tool, []EditMistake) {
	edited, _, mistakes := makeEdits(p, tools, edits)
	tools = slices.Clone(tools)
	for i, tool := range tools {
		if t := edited[tool.Name]; t != nil && !tool.Internal {
			tools[i].Definition = t.definition()
		}
	}
	return tools, mistakes
}

// makeEdits returns the edited tools by name, and the edits that have changed something.
func makeEdits(p *project.Project, tools []werk.Tool, edits []Edit) (map[string]*EditableTool, []Edit, []EditMistake) {
	edited, mistakes := map[string]*EditableTool{}, []EditMistake{}
	var made []Edit
	for _, edit := range edits {
		t := edited[edit.Tool]
		if t == nil {
			at := slices.IndexFunc(tools, func(tool werk.Tool) bool { return tool.Name == edit.Tool && !tool.Internal })
			if at < 0 {
				mistakes = append(mistakes, mistakeOf(edit, errGone))
				continue
			}
			t = new(Of(p, tools[at]))
			edited[edit.Tool] = t
		}
		changed, err := t.make(edit)
		if err != nil {
			mistake := mistakeOf(edit, err)
			mistake.Current = json.RawMessage(valueAt(t.document(), edit.Path).Raw)
			mistakes = append(mistakes, mistake)
		} else if changed {
			made = append(made, edit)
		}
	}
	return edited, made, mistakes
}

func mistakeOf(edit Edit, err error) EditMistake {
	mistake := EditMistake{Tool: edit.Tool, Path: edit.Path, Kind: "refused", Message: err.Error()}
	switch {
	case errors.Is(err, errGone):
		mistake.Kind = "gone"
	case errors.Is(err, errChanged):
		mistake.Kind = "changed"
	}
	return mistake
}

// make applies one edit to the wording. If the part already has the new
// value, nothing changes, and that is not a mistake.
func (t *EditableTool) make(edit Edit) (changed bool, _ error) {
	if !t.Allows(edit.Path) {
		return false, errors.New(
			"only descriptions, the constraints of parameters and examples that a file holds can change")
	}
	document := t.document()
	current, after := valueAt(document, edit.Path), gjson.ParseBytes(edit.After)
	switch {
	case !valueAt(document, edit.Path[:len(edit.Path)-1]).IsObject():
		return false, errGone
	case edit.Path[0] == "agents" && !current.Exists():
		return false, errGone
	case sameValue(current, after):
		return false, nil
	case !sameValue(current, gjson.ParseBytes(edit.Before)):
		return false, errChanged
	}
	if err := t.checkValue(edit.Path, current, after); err != nil {
		return false, err
	}
	var wording Wording
	if err := json.Unmarshal([]byte(withValue(document, edit.Path, after)), &wording); err != nil {
		return false, err
	}
	t.Wording = wording
	return true, nil
}

// document returns the wording as JSON. It escapes no HTML, since that would change the schema's size.
func (t *EditableTool) document() gjson.Result {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(t.Wording) // it holds only valid JSON
	return gjson.Parse(text.String())
}

func valueAt(value gjson.Result, path []string) gjson.Result {
	for _, key := range path {
		value = toolschema.ParseObject(value).Get(key)
	}
	return value
}

// withValue returns an object as JSON, with one value set or removed, and all else in its order.
func withValue(object gjson.Result, path []string, value gjson.Result) string {
	members := toolschema.ParseObject(object)
	switch {
	case len(path) > 1:
		members.Set(path[0], withValue(members.Get(path[0]), path[1:], value))
	case value.Type == gjson.Null:
		members.Delete(path[0])
	default:
		members.Set(path[0], value.Raw)
	}
	return members.String()
}

// sameValue compares numbers by their digits, and takes null, "" and [] for no value.
func sameValue(a, b gjson.Result) bool {
	return isEmpty(a) && isEmpty(b) || reflect.DeepEqual(decoded(a), decoded(b))
}

func isEmpty(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Raw == `""` || value.IsArray() && len(value.Array()) == 0
}

func decoded(value gjson.Result) (plain any) {
	decoder := json.NewDecoder(strings.NewReader(value.Raw))
	decoder.UseNumber()
	_ = decoder.Decode(&plain) // an absent value stays nil
	return plain
}

// Between returns the edits that turn one definition of a tool into another.
// It ignores differences that no edit may make.
func Between(p *project.Project, tool werk.Tool, after werk.Definition) (edits []Edit) {
	from := Of(p, tool)
	to := from
	to.Wording.Description = after.Description
	if from.Added != "" {
		to.Wording.Description = strings.TrimSpace(strings.TrimSuffix(after.Description, from.Added))
	}
	to.Wording.InputSchema, to.Wording.InputExamples = after.InputSchema, after.InputExamples

	var compare func(path []string, old, next gjson.Result)
	compare = func(path []string, old, next gjson.Result) {
		if from.Allows(path) {
			if !sameValue(old, next) {
				edits = append(edits, Edit{tool.Name, path, json.RawMessage(old.Raw), json.RawMessage(next.Raw)})
			}
			return
		}
		if !old.IsObject() || !next.IsObject() {
			return
		}
		oldMembers, nextMembers := toolschema.ParseObject(old), toolschema.ParseObject(next)
		keys := slices.Concat(toolschema.Keys(old), slices.DeleteFunc(toolschema.Keys(next), oldMembers.Has))
		for _, key := range keys {
			compare(append(slices.Clip(path), key), oldMembers.Get(key), nextMembers.Get(key))
		}
	}
	compare(nil, from.document(), to.document())
	return edits
}
