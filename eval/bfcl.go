package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
		definition := werk.Definition{Name: bfclName(f.Name), Description: f.Description}
		definition.InputSchema = bfclSchema(f.Parameters)
		c.Tools = append(c.Tools, definition)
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
