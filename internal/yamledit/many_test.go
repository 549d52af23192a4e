package yamledit_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk/internal/yamledit"
)

func TestManyChangesMeanWhatTheyDoOneByOne(t *testing.T) {
	const shared = "a: &t\n  b: {c: 1} # inner\n  d: 2\ntools: *t # shared\nlimits:\n  steps: 3 # few\n"
	paths := strings.Fields("description model instructions limits limits.steps limits.cost_usd tools tools.web " +
		"tools.integrations tools.knowledge tools.agents tools.b.c a a.b a.b.c a.d")
	values := []any{nil, nil, true, "text", "two\nlines\n", []string{"billing"}, map[string]any{"web": true}}
	comment := regexp.MustCompile(`# [a-z].*`)
	random := rand.New(rand.NewPCG(3, 4))
	for range 1500 {
		text := []string{agent, shared, `{"tools": {"web": false}}`, ""}[random.IntN(4)]
		var changes []yamledit.Change
		oneByOne := text
		for range 1 + random.IntN(8) {
			next := change(paths[random.IntN(len(paths))], values[random.IntN(len(values))])
			next.Unshare = true
			if edited, err := yamledit.Apply(oneByOne, next); err == nil {
				oneByOne, changes = edited, append(changes, next)
			}
		}
		together, err := yamledit.Apply(text, changes...)
		if err != nil || !reflect.DeepEqual(decoded(t, together), decoded(t, oneByOne)) {
			t.Fatalf("%v: %v\n%s\nOne by one:\n%s", changes, err, together, oneByOne)
		}
		for _, kept := range comment.FindAllString(text, -1) {
			if strings.Count(together, kept) != 1 {
				t.Fatalf("%v: %q is not there once:\n%s", changes, kept, together)
			}
		}
	}
}

func decoded(t *testing.T, text string) map[string]any {
	entries := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &entries); err != nil {
		t.Fatal(err)
	}
	return entries
}

// manyTools returns a file of tools, and changes that reword every fifth of them.
func manyTools(count int) (text string, changes []yamledit.Change) {
	const tool = "  get%d:   # by the back office\n    description: Old %[1]d.\n    input_schema: {type:   object}\n\n"
	text = "tools:\n"
	for i := range count {
		text += fmt.Sprintf(tool, i)
		if i%5 == 0 {
			reworded := change(fmt.Sprintf("tools.get%d.description", i), fmt.Sprintf("New %d.", i))
			reworded.Unshare = true
			changes = append(changes, reworded)
		}
	}
	return text, changes
}

func TestManyChangesLeaveOtherLinesAlone(t *testing.T) {
	text, changes := manyTools(100)
	want := regexp.MustCompile(`Old (\d*[05])\.`).ReplaceAllString(text, "New $1.")
	if got, err := yamledit.Apply(text, changes...); err != nil || got != want {
		t.Errorf("%v\n%s", err, got)
	}
}

func BenchmarkManyChanges(b *testing.B) {
	for _, tools := range []int{100, 1000} {
		text, changes := manyTools(tools)
		b.Run(fmt.Sprint(tools), func(b *testing.B) {
			for b.Loop() {
				if _, err := yamledit.Apply(text, changes...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
