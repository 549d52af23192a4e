package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/yamldoc"
)

// A step is a Step with its templates compiled.
type step struct {
	Step
	path      []any // in the configuration
	guard     *expr.Template
	filter    *expr.Template // a condition on the loop's item
	list      *expr.Template
	arguments *expr.Template
	inner     []*step
	recovery  []*step
}

type compiler struct {
	all  []*step
	errs []error
}

// A position is what the expressions at one point of a workflow can see.
type position struct {
	scope   expr.Scope
	earlier []string
	items   []string // the variables of the loops and error steps around it
}

func (p position) after(id string) position {
	p.earlier = append(slices.Clip(p.earlier), id)
	p.scope = p.scope.WithObject("steps", p.earlier...).WithObject("status", p.earlier...)
	return p
}

func (c *compiler) fail(err error, path []any, keys ...any) {
	c.errs = append(c.errs, yamldoc.Under(err, slices.Concat(path, keys)...))
}

func (c *compiler) value(scope expr.Scope, source json.RawMessage, path []any, key string) *expr.Template {
	if source == nil {
		return nil
	}
	template, err := scope.CompileJSON(source)
	c.fail(err, path, key)
	return template
}

func (c *compiler) sequence(steps []Step, at position, path []any) ([]*step, position) {
	compiled := make([]*step, len(steps))
	for i, config := range steps {
		compiled[i] = c.step(config, at, slices.Concat(path, []any{i}))
		at = at.after(config.ID)
	}
	return compiled, at
}

func (c *compiler) step(config Step, at position, path []any) *step {
	s := &step{Step: config, path: path}
	c.check(s)
	c.all = append(c.all, s)
	s.list = c.value(at.scope, s.ForEach, path, "for_each")
	outside := at.scope
	if s.ForEach != nil {
		s.As = cmp.Or(s.As, "item")
		at.scope = at.scope.With(s.As, "index")
		at.items = append(slices.Clip(at.items), s.As, "index")
	}
	if s.If != "" {
		c.condition(s, outside, at.scope)
	}
	switch kind, _ := s.Kind(); kind {
	case "steps":
		s.inner, _ = c.sequence(s.Steps, at, slices.Concat(path, []any{"steps"}))
	case "prompt", "agent":
		key := map[string]string{"prompt": "prompt", "agent": "task"}[kind]
		var err error
		s.arguments, err = at.scope.Compile(cmp.Or(s.Prompt, s.Task))
		c.fail(err, path, key)
	case "program":
		s.arguments = c.value(at.scope, programVariables(s.Program, at), path, "program")
	default:
		s.arguments = c.value(at.scope, s.Input, path, "input")
	}
	at.scope = at.scope.WithObject("error", "status", "message")
	at.items = append(slices.Clip(at.items), "error")
	s.recovery, _ = c.sequence(s.ErrorSteps, at, slices.Concat(path, []any{"error_steps"}))
	return s
}

// condition compiles an if. One that does not need the loop's item guards the
// whole step, so that the list need not exist when it is false.
func (c *compiler) condition(s *step, outside, inside expr.Scope) {
	source := s.If
	if !strings.Contains(source, "{{") {
		source = "{{ " + source + " }}"
	}
	whole, err := outside.Compile(source)
	words := strings.FieldsFunc(source, func(r rune) bool { return !isNameRune(r) })
	// In a loop within a loop, item and index compile either way.
	_, outerLoop := outside.Compile("{{ index }}")
	shadows := outerLoop == nil && (slices.Contains(words, s.As) || slices.Contains(words, "index"))
	if s.ForEach != nil && (err != nil || shadows) {
		s.filter, err = inside.Compile(source)
	} else {
		s.guard = whole
	}
	c.fail(err, s.path, "if")
}

func (c *compiler) check(s *step) {
	refuse := func(broken bool, key, format string, args ...any) {
		if broken {
			c.fail(fmt.Errorf(format, args...), s.path, key)
		}
	}
	kinds := 0
	given := []bool{s.Tool != "", s.Prompt != "", s.Agent != "", s.Workflow != "", s.Program != "", len(s.Steps) > 0}
	for _, set := range given {
		if set {
			kinds++
		}
	}
	if kinds != 1 {
		c.fail(errors.New("a step needs exactly one of tool, prompt, agent, workflow, program and steps"), s.path)
	}
	sameID := func(other *step) bool { return other.ID == s.ID }
	refuse(!isName(s.ID), "id", "%q cannot follow steps. in an expression; use letters, digits and _", s.ID)
	refuse(slices.ContainsFunc(c.all, sameID), "id", "another step is also called %q", s.ID)
	if s.Input != nil {
		refuse(s.Tool == "" && s.Workflow == "", "input", "only a tool or a workflow takes an input")
		refuse(s.Input[0] != '{' && s.Input[0] != '"', "input",
			`it must name the arguments, as in {number: "{{ item.number }}"}`)
	}
	refuse(s.Tools != nil && s.Program == "", "tools", "only a program takes tools; a single call is tool")
	refuse(s.Task != "" && s.Agent == "", "task", "only an agent takes a task")
	refuse(s.Task == "" && s.Agent != "", "agent", "say what the agent is to do, with task")
	refuse(s.Model != "" && s.Prompt == "", "model", "only a prompt takes a model")
	if s.OutputSchema != nil {
		refuse(s.Prompt == "" && s.Agent == "", "output_schema", "only a prompt or an agent takes one")
	}
	if s.As != "" {
		variables := []string{"input", "steps", "status", "user", "now", "index", "error"}
		refuse(s.ForEach == nil, "as", "it names the item of for_each, which is missing")
		refuse(!isName(s.As) || slices.Contains(variables, s.As), "as", "an item cannot be called %q", s.As)
	}
	refuse(s.Together != nil && s.ForEach == nil, "together", "it is about the items of for_each, which is missing")
	if s.ForEach != nil {
		refuse(s.ForEach[0] != '[' && !strings.Contains(string(s.ForEach), "{{"), "for_each",
			`it must be a list, or an expression such as "{{ steps.open.rows }}"`)
	}
	refuse(!slices.Contains([]string{"", "stop", "continue"}, s.OnError), "on_error", "it must be stop or continue")
	c.fail(checkSchema(s.OutputSchema), s.path, "output_schema")
}

func checkSchema(schema json.RawMessage) error {
	if schema == nil {
		return nil
	}
	err := werk.Validate(schema, json.RawMessage("null"))
	if _, onlyTheValue := errors.AsType[*werk.ValidationError](err); onlyTheValue {
		return nil
	}
	return err
}

func isNameRune(r rune) bool {
	return r == '_' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func isName(text string) bool {
	if text == "" || len(text) > 50 || unicode.IsDigit(rune(text[0])) {
		return false
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return !isNameRune(r) })
}
