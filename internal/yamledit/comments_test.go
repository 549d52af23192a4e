package yamledit_test

import (
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk/internal/yamledit"
)

const blockList = `tools:
  integrations: # ours
    # Agreed with finance.
    - billing # read only
    # Ask Ada first.
    - mail # sends for real
    # - crm
  # Not about the list.
  web: true
`

func TestNoEditDeletesAComment(t *testing.T) {
	for _, list := range []any{[]string{"billing"}, []string{"mail"}, []string{"shop"}, []string{}, false, nil} {
		edited, err := yamledit.Apply(blockList, change("tools.integrations", list))
		if err != nil {
			t.Fatal(list, err)
		}
		for line := range strings.Lines(blockList) {
			_, comment, found := strings.Cut(line, "#")
			if found && strings.Count(edited, "#"+comment) != 1 {
				t.Errorf("with %v, %q is not there once:\n%s", list, comment, edited)
			}
		}
	}
}

func TestTheCommentOfARemovedItemKeepsItsItem(t *testing.T) {
	before := "list:\n  - a # first\n  - b # second\nnext: 1\n"
	want := "list:\n  - a # first\n# - b # second\nnext: 1\n"
	if got, err := yamledit.Apply(before, change("list", []string{"a"})); err != nil || got != want {
		t.Errorf("%v\n%s", err, got)
	}
}

// FuzzApply checks that an edit is either refused, or sets its value, leaves the
// other entries alone, keeps each comment, and changes nothing when it is made again.
func FuzzApply(f *testing.F) {
	texts := []string{
		agent, blockList, "", "{tools: {web: true}, # why\n a: [1]}", "a: &t {web: false}\ntools: *t # shared\n",
		"tools:\r\n  web: >+\r\n    # text\r\n\r\n# comment\r\n", "---\n? tools\n: [a, # one\n  b]\n...\n",
	}
	for _, text := range texts {
		for kind := range uint8(4) {
			f.Add(text, uint8(1), kind, "billing,mail")
			f.Add(text, kind+2, kind, "One\n# two\n")
		}
	}
	paths := []string{"tools", "tools.integrations", "tools.web", "instructions", "limits.steps", "a", "a.b.c"}
	f.Fuzz(func(t *testing.T, text string, path, kind uint8, given string) {
		given = strings.ToValidUTF8(given, "?")
		var items []any
		for item := range strings.SplitSeq(given, ",") {
			items = append(items, item)
		}
		values := []any{nil, given, items, true}
		edit := change(paths[int(path)%len(paths)], values[int(kind)%len(values)])
		edited, err := yamledit.Apply(text, edit)
		if err != nil || edited == text {
			return
		}
		var before, after map[string]any
		if yaml.Unmarshal([]byte(text), &before) != nil {
			return
		}
		if err := yaml.Unmarshal([]byte(edited), &after); err != nil {
			t.Fatalf("%v in %q", err, edited)
		}
		if got := valueAt(after, edit.Path); !reflect.DeepEqual(got, edit.Value) {
			t.Errorf("the value is %#v in %q", got, edited)
		}
		for key, value := range before {
			if key != edit.Path[0] && !reflect.DeepEqual(after[key], value) {
				t.Errorf("%q has changed in %q", key, edited)
			}
		}
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		for comment := range strings.Lines(reportedComments(&document)) {
			if !strings.Contains(edited, strings.TrimSpace(comment)) {
				t.Errorf("%q is missing from %q", comment, edited)
			}
		}
		if again, err := yamledit.Apply(edited, edit); err != nil || again != edited {
			t.Errorf("the same edit turns %q into %q, %v", edited, again, err)
		}
	})
}

func valueAt(value any, path []string) any {
	for _, key := range path {
		if entries, ok := value.(map[any]any); ok {
			value = entries[key]
			continue
		}
		entries, _ := value.(map[string]any)
		value = entries[key]
	}
	return value
}

func reportedComments(node *yaml.Node) string {
	comments := node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment + "\n"
	for _, child := range node.Content {
		comments += reportedComments(child)
	}
	return comments
}
