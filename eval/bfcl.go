package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/werk/werk"
)

// This file reads the single-turn Python categories of the Berkeley Function
// Calling Leaderboard, and scores by the rules of its AST checker.

type bfclQuestion struct {
	ID       string
	Question [][]struct{ Role, Content string }
	Function []struct {
		Name, Description string
		Parameters        json.RawMessage
	}
}

func isBFCL(first any) bool {
	object, _ := first.(map[string]any)
	return object["question"] != nil && object["function"] != nil
}

// readBFCL takes the right calls from possible_answer/ beside the file.
func readBFCL(path string, lines []record) (*Suite, error) {
	answerPath := filepath.Join(filepath.Dir(path), "possible_answer", filepath.Base(path))
	answers, err := readBFCLAnswers(answerPath)
	if err != nil {
		return nil, err
	}
	suite := &Suite{Steps: 1}
	for _, line := range lines {
		c, err := bfclCase(line.raw, answers)
		if errors.Is(err, errNoAnswer) {
			err = fmt.Errorf("%w in %s", err, answerPath)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line.line, err)
		}
		c.Source = fmt.Sprintf("%s:%d", path, line.line)
		suite.Cases = append(suite.Cases, c)
	}
	return suite, nil
}

func readBFCLAnswers(path string) (map[string][]any, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) { // the irrelevance categories have none
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines, err := jsonLines(path, string(data))
	answers := map[string][]any{}
	for _, line := range lines {
		object, _ := line.value.(map[string]any)
		id, _ := object["id"].(string)
		answers[id], _ = object["ground_truth"].([]any)
	}
	return answers, err
}

var errNoAnswer = errors.New("found no answer for this case")

func bfclCase(raw string, answers map[string][]any) (Case, error) {
	var q bfclQuestion
	if err := json.Unmarshal([]byte(raw), &q); err != nil {
		return Case{}, fmt.Errorf("not a BFCL case: %w", err)
	}
	if len(q.Question) != 1 {
		return Case{}, errors.New("only the single-turn categories of BFCL are supported")
	}
	category := strings.TrimRight(q.ID, "_-0123456789")
	c := Case{Name: q.ID, Tags: []string{category}, Tools: []werk.Definition{}, bfcl: true}
	for _, message := range q.Question[0] {
		c.Ask = strings.TrimSpace(c.Ask + "\n\n" + message.Content)
	}
	schemas := map[string]map[string]any{}
	for _, f := range q.Function {
		parameters, _ := decode(f.Parameters)
		schemas[f.Name], _ = parameters.(map[string]any)
		c.Tools = append(c.Tools, werk.Definition{Name: bfclName(f.Name), Description: f.Description, InputSchema: bfclSchema(f.Parameters)})
	}
	truth, ok := answers[q.ID]
	if !ok && !strings.Contains(category, "irrelevance") {
		return Case{}, errNoAnswer
	}
	for _, call := range truth {
		call, _ := call.(map[string]any)
		for name, arguments := range call {
			c.Calls = append(c.Calls, bfclCall(name, arguments, schemas[name]))
		}
	}
	return c, nil
}

func bfclName(name string) string { return strings.ReplaceAll(name, ".", "_") }

// bfclSchema turns BFCL's Python types into those of JSON Schema. It works on
// the text, so that the model sees the keys in their published order.
func bfclSchema(parameters json.RawMessage) json.RawMessage {
	return json.RawMessage(strings.NewReplacer(
		`"type":"dict"`, `"type":"object"`, `"type":"float"`, `"type":"number"`,
		`"type":"tuple"`, `"type":"array"`, `"type":"any"`, `"type":"string"`,
	).Replace(show(parameters)))
}

func bfclCall(name string, arguments any, schema map[string]any) Expected {
	e := Expected{Tool: bfclName(name), Input: map[string]any{}}
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	named, _ := arguments.(map[string]any)
	for parameter, values := range named {
		a := accepted{required: slices.Contains(required, any(parameter))}
		a.values, _ = values.([]any)
		property, _ := properties[parameter].(map[string]any)
		items, _ := property["items"].(map[string]any)
		a.kind, a.itemKind = pythonKind(property["type"]), pythonKind(items["type"])
		e.Input[parameter] = a
	}
	return e
}

// accepted is BFCL's list of right values for one parameter; "" among them makes it optional.
type accepted struct {
	values         []any
	kind, itemKind string // as the schema declares them; no kind means not declared
	required       bool
}

func (a accepted) MarshalJSON() ([]byte, error) {
	if len(a.values) == 1 {
		return json.Marshal(a.values[0])
	}
	return json.Marshal(map[string]any{"one_of": a.values})
}

func pythonKind(declared any) string {
	switch declared {
	case "any":
		return "string"
	case "tuple":
		return "array"
	}
	name, _ := declared.(string)
	return name
}

func kindOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "dict"
	case json.Number:
		if strings.ContainsAny(value.String(), ".eE") {
			return "float"
		}
		return "integer"
	}
	return "none"
}

// kindOfFirst is the kind of the first value other than "".
func kindOfFirst(values []any) string {
	for _, v := range values {
		if v != "" {
			return kindOf(v)
		}
	}
	return ""
}

func (a accepted) matches(got any) bool {
	if isOmitted(got) {
		return !a.required && slices.Contains(a.values, any(""))
	}
	kind, answerKind := kindOf(got), kindOfFirst(a.values)
	if kind == "integer" && a.kind == "float" {
		kind = "float"
	}
	if a.kind == "" || kind != a.kind && kind != answerKind || kind == a.kind && !a.itemKindsFit(got) {
		return false
	}
	same := looselyEqual
	if answerKind != "" && answerKind != a.kind { // a variable's name, say
		same = equal
	}
	return slices.ContainsFunc(a.values, func(want any) bool { return same(want, got) })
}

func (a accepted) itemKindsFit(got any) bool {
	items, ok := got.([]any)
	if !ok || a.itemKind == "" {
		return true
	}
	return slices.ContainsFunc(a.values, func(want any) bool {
		wantItems, isList := want.([]any)
		return !isList || !slices.ContainsFunc(items, func(item any) bool {
			return kindOf(item) != a.itemKind && kindOf(item) != kindOfFirst(wantItems)
		})
	})
}

// looselyEqual normalises strings at the top and one level down. An expected
// object holds a list of accepted values under each key.
func looselyEqual(want, got any) bool {
	switch got := got.(type) {
	case []any:
		if want == "" {
			return len(got) == 0
		}
		items, ok := want.([]any)
		return ok && slices.EqualFunc(items, got, func(want, got any) bool {
			if reflect.TypeOf(got) == reflect.TypeFor[map[string]any]() {
				return looselyEqual(want, got)
			}
			return equalNormalised(want, got)
		})
	case map[string]any:
		keys, ok := want.(map[string]any)
		for key := range got {
			ok = ok && keys[key] != nil
		}
		for key, values := range keys {
			values, _ := values.([]any)
			value, given := got[key]
			if !given {
				value = ""
			}
			ok = ok && slices.ContainsFunc(values, func(want any) bool { return equalNormalised(want, value) })
		}
		return ok
	}
	return equalNormalised(want, got)
}

func equalNormalised(want, got any) bool {
	normalise := func(value any) any {
		text, ok := value.(string)
		if !ok {
			return value
		}
		return strings.Map(func(r rune) rune {
			if r == '\'' {
				return '"'
			} else if strings.ContainsRune(" ,./-_*^", r) {
				return -1
			}
			return r
		}, strings.ToLower(text))
	}
	return equal(normalise(want), normalise(got))
}
