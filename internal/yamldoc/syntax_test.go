package yamldoc

import (
	"cmp"
	"strings"
	"testing"
)

func TestWhatPastingBringsAlongIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nname: a\n```\n":                "f:1: not valid YAML: remove the ``` lines",
		"name: a\n```\n":                         "f:2: not valid YAML: remove the ``` lines",
		"name:_a\nsteps: 1\n":                    "f:1: not valid YAML: use plain spaces",
		"name: a\nsteps:_1\n":                    "f:2: not valid YAML: use plain spaces",
		"name: 'a'_# note\n":                     "f:1: not valid YAML: use plain spaces",
		"name:_a\n":                              "f:1: use plain spaces",
		"steps: 1_\n":                            "f:1: use plain spaces",
		"tools:\n  -_web\n":                      "f:2: use plain spaces",
		"tools:\n__- web\n":                      "f:2: not valid YAML: use plain spaces",
		"name: a\n__steps: 1\n":                  "f:2: use plain spaces",
		"name: |\n  ```\n  a:_b\nsteps: 'open\n": "not valid YAML: found unexpected end",
		"name: 5_kg\n":                           "",
	} {
		var into struct {
			Name  string   `json:"name"`
			Steps int      `json:"steps"`
			Tools []string `json:"tools"`
		}
		root, err := Parse("f", []byte(strings.ReplaceAll(text, "_", "\u00a0")))
		if err == nil {
			err = cmp.Or(root.CheckWhole(), root.Decode(&into))
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
