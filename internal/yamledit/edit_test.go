package yamledit_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk/internal/yamledit"
)

const agent = `# The office agent.
description:   'Answers questions.'
model: claude-sonnet-5-6     # good enough

instructions: |   # keep it short
  Be brief.
  # Rules

limits: {steps: 20, cost_usd: 2.00}     # the defaults
tools:                     # each is off unless named
    web: true              # for the weather
    # Our own systems:
    integrations:
    - billing   # read only
    - mail
    knowledge: [handbook]
    # todos: true

# The end.
`

func change(path string, value any) yamledit.Change {
	return yamledit.Change{Path: strings.Split(path, "."), Value: value}
}

func TestOnlyTheChangedEntryIsRewritten(t *testing.T) {
	for _, c := range []struct {
		change   yamledit.Change
		old, new string
	}{
		{change("description", "Answers questions."), "", ""},
		{change("callable", nil), "", ""},
		{change("model", "local"), "model: claude-sonnet-5-6     #", "model: local                 #"},
		{change("description", "yes"), "  'Answers questions.'", `"yes"`},
		{change("instructions", "One. 😀 \n\nTwo: # three\n"), "  Be brief.\n  # Rules\n", "  One. 😀 \n\n  Two: # three\n"},
		{change("limits.steps", 5), "{steps: 20, cost_usd: 2.00}", "{steps: 5, cost_usd: 2.00} "},
		{change("tools.web", false), "web: true ", "web: false"},
		{change("tools.web", nil), "    web: true              # for the weather\n", "    # web: true              # for the weather\n"},
		{change("tools.knowledge", []string{}), "[handbook]", "[]"},
		{change("tools.agents", []string{"researcher"}), "[handbook]\n", "[handbook]\n    agents: [researcher]\n"},
		{change("tools.integrations", []string{"billing", "shop"}), "    - billing   # read only\n    - mail\n", "      - billing # read only\n      - shop\n"},
		{change("callable", true), "# todos: true\n", "# todos: true\ncallable: true\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			want := strings.ReplaceAll(strings.Replace(agent, c.old, c.new, 1), "\n", newline)
			got, err := yamledit.Apply(strings.ReplaceAll(agent, "\n", newline), c.change)
			if err != nil || got != want {
				t.Errorf("%v: %v\n%s", c.change, err, got)
			}
		}
	}
}

func TestOtherLayouts(t *testing.T) {
	for before, want := range map[string]string{
		"":                                "tools:\n  web: true\n",
		"# nothing yet":                   "# nothing yet\ntools:\n  web: true\n",
		"---\nmodel: x":                   "---\nmodel: x\ntools:\n  web: true\n",
		"tools:  # later\nmodel: x\n":     "tools:  # later\n  web: true\nmodel: x\n",
		"tools:\n  1: a\n":                "tools:\n  1: a\n  web: true\n",
		"tools: {}\n":                     "tools: {web: true}\n",
		`{"model": "x"}`:                  "{\"model\": \"x\", tools: {web: true}}\n",
		"a: &t {web: false}\ntools: *t\n": "a: &t {web: false}\ntools:\n  <<: *t\n  web: true\n",
	} {
		if got, err := yamledit.Apply(before, change("tools.web", true)); err != nil || got != want {
			t.Errorf("%q became %q, %v", before, got, err)
		}
	}
	if _, err := yamledit.Apply("tools: &t\n  web: false\nother: *t\n", change("tools.web", true)); !errors.Is(err, yamledit.ErrLayout) {
		t.Errorf("an edit that would change another value: %v", err)
	}
}

func TestAnyTextSurvivesAndSoDoTheComments(t *testing.T) {
	pieces := []string{"\n", "\n", " ", "  ", "\t", "#", ": ", "- ", "Grüße", "'", `"`, "{{ x }}", "---", "|", "😀", "text"}
	random, text := rand.New(rand.NewPCG(1, 2)), agent
	for range 500 {
		var value string
		for range random.IntN(8) {
			value += pieces[random.IntN(len(pieces))]
		}
		key := []string{"instructions", "description"}[random.IntN(2)]
		edited, err := yamledit.Apply(text, change(key, value))
		var got map[string]any
		if err = errors.Join(err, yaml.Unmarshal([]byte(edited), &got)); err != nil || got[key] != value {
			t.Fatalf("%q came back as %q, %v, from\n%s", value, got[key], err, text)
		}
		text = edited
	}
	for _, comment := range []string{"# The office agent.", "# good enough", "# keep it short", "# the defaults"} {
		if strings.Count(text, comment) != 1 {
			t.Errorf("%s is not there once:\n%s", comment, text)
		}
	}
}

func TestSaveRefusesToOverwriteANewerEdit(t *testing.T) {
	dir := t.TempDir()
	first, _ := yamledit.Read(dir, "werk.yaml")
	if err := first.Save("a: 1\n"); err != nil {
		t.Fatal(err)
	}
	if err := first.Save("a: 2\n"); !errors.Is(err, yamledit.ErrConflict) {
		t.Errorf("a stale save: %v", err)
	}
	_ = os.Chmod(filepath.Join(dir, "werk.yaml"), 0o444)
	second, _ := yamledit.Read(dir, "werk.yaml")
	if err := second.Save("a: 3\n"); !errors.Is(err, yamledit.ErrReadOnly) || second.Text != "a: 1\n" {
		t.Errorf("a read-only file with %q: %v", second.Text, err)
	}
	if diff := second.Diff("a: 3\n"); !strings.Contains(diff, "+++ b/werk.yaml\n@@ -1 +1 @@\n-a: 1\n+a: 3\n") {
		t.Errorf("diff:\n%s", diff)
	}
}
