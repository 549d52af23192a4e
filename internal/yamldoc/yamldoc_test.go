package yamldoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Name    string            `json:"name" werk:"required"`
	Effect  string            `json:"effect" enum:"read,write"`
	On      bool              `json:"on"`
	Steps   int               `json:"steps"`
	Timeout time.Duration     `json:"timeout"`
	Teams   []string          `json:"teams"`
	Env     map[string]string `json:"env" werk:"connection"`
	Schema  json.RawMessage   `json:"schema"`
	Inner   *sample           `json:"inner"`
}

func decode(text string) (into sample, err error) {
	node, err := Parse("a.yaml", []byte(text))
	if err != nil {
		return into, err
	}
	upper := func(value Node, _ bool) (string, error) { return strings.ToUpper(value.Text()), nil }
	return into, Decoder{Expand: upper}.Decode(node, &into)
}

func TestValuesArriveAsWritten(t *testing.T) {
	got, err := decode("\ufeffname: 0142\r\non: yes\r\nteams: sales\r\ntimeout: 2d\r\nenv: {a: x}\r\n" +
		"schema: {z: 9007199254740993, b: &b {p: 1.10, q: 0142}, c: {<<: *b, p: 2026-03-01}, a: [no, True, ~, '1', <]}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if got.Name != "0142" || !got.On || got.Teams[0] != "sales" || got.Timeout != 48*time.Hour || got.Env["a"] != "X" {
		t.Errorf("got %+v", got)
	}
	if want := `{"z":9007199254740993,"b":{"p":1.10,"q":"0142"},"c":{"p":"2026-03-01","q":"0142"},"a":["no",true,null,"1","<"]}`; string(got.Schema) != want {
		t.Errorf("got %s", got.Schema)
	}
}

func TestAllMistakesAreReportedWithTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"naem: a\neffect: raed\nsteps: many\ntimeout: 5\ninner:\n  on: [1]\n": `a.yaml:1: unknown key "naem"; did you mean "name"?
a.yaml:2: unknown effect "raed"; did you mean "read"?
a.yaml:3: steps must be a whole number, zero or more, not "many"
a.yaml:4: timeout must be a duration such as 30s, 10m, 72h or 30d, not "5"
a.yaml:6: on must be true or false, not a list
a.yaml:5: inner: name is missing`,
		"":                          `a.yaml:1: name is missing`,
		"name: a\nname: b":          `a.yaml:2: "name" is already set on line 1`,
		"on: true\nname: {{ x }}":   `a.yaml:2: a value that starts with {{ needs quotes: "{{ … }}"`,
		"name: a\n---\nname: b":     `a.yaml:2: a file holds one YAML document; remove the ---`,
		"name: a\non: b: c":         `a.yaml:2: not valid YAML: a text with ": " in it needs quotes, and a key must line up with those beside it`,
		"schema: &a [*a, *a, *a]\n": `a.yaml:1: the document has over 2000000 values or 100 levels`,
	} {
		if _, err := decode(text); err == nil || err.Error() != want {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestLocateFindsTheLineOfAPath(t *testing.T) {
	node, _ := Parse("a.yaml", []byte("tools:\n  send:\n    lookup:\n      - id: a\n      - id: b\n"))
	err := node.Locate(Under(errors.Join(Under(errors.New("wrong"), "lookup", 1, "tool"), errors.New("odd")), "tools", "send"))
	if want := "a.yaml:5: tools.send.lookup.1.tool: wrong\na.yaml:2: tools.send: odd"; err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("name: a\nschema: {<<: [&a {b: 1e3}, *a], c: !!bool x}\ninner: {name: [b]}")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := decode(text); err == nil && got.Schema != nil && !json.Valid(got.Schema) {
			t.Errorf("%q gave %s, which is not JSON", text, got.Schema)
		}
	})
}

func TestSlipsOfTypingAreFoundOnTheirLine(t *testing.T) {
	const start = "a: 1\nb:\n  c: [1,\n    2]\n  d:\n    e: \"x\"\n"
	for text, want := range map[string]string{
		"   f: 1\n    g: 2\n":             "7: not valid YAML: this line does not line up",
		"    f: \"Hi\" there\ng: 2\n":     "7: not valid YAML: this line does not line up",
		"f: [1, 2\ng: 2\n":                "not valid YAML: a bracket is not closed",
		"f: {g: ${TOKEN}}\nh: 1\n":        "7: not valid YAML: inside [ ] or { }, a value with ${",
		"f:1\ng: 2\n":                     "7: not valid YAML: write key: value",
		"f: \"^\\d+$\"\n":                 "7: not valid YAML: a backslash is an escape",
		"\u00a0\u00a0f: 1\n":              "7: use plain spaces",
		"f: Where is order #12?\n":        `7: YAML takes "#12?" for a comment`,
		"f: Invoice #{{ input.id }}\n":    `7: YAML takes "#{{ input.id }}" for a comment`,
		"f: {g: The id, as listed}\n":     `7: "as listed" has no value`,
		"f: a # 1 note\ng: {h: , i: ~}\n": "<nil>",
		"f: \"a #1\" #2\ng: a#1 #note\n":  "<nil>",
	} {
		node, err := Parse("a.yaml", []byte(start+text))
		if err == nil {
			err = node.CheckWhole()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
