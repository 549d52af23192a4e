// Package expr evaluates {{ }} templates, written in CEL, over JSON values.
//
// Numbers keep their digits and their arithmetic is decimal. A lone expression
// keeps its type. A missing value is an error, unless it is asked for as
// optional (input.?limit), in which case its key or item is left out.
package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/tidwall/gjson"
)

// Template is a compiled text, or a JSON value whose strings are such texts.
// It is safe for concurrent use.
type Template struct {
	source string
	locale Locale
	eval   func(*activation) (ref.Val, error)
}

// Compile checks a text against the scope and reports all its mistakes.
func (s Scope) Compile(text string) (*Template, error) {
	literals, sources, err := split(text)
	if err != nil {
		return nil, err
	}
	programs, errs := make([]*program, len(sources)), make([]error, len(sources))
	for i, source := range sources {
		programs[i], errs[i] = s.compile(source)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	t := &Template{source: text, locale: s.Locale}
	if len(programs) == 1 && strings.TrimSpace(literals[0]+literals[1]) == "" {
		t.eval = programs[0].eval
		return t, nil
	}
	t.eval = func(vars *activation) (ref.Val, error) {
		var out strings.Builder
		for i, p := range programs {
			value, err := p.eval(vars)
			if err != nil {
				return nil, err
			}
			part, err := s.Locale.text(value)
			if err != nil {
				return nil, fmt.Errorf("{{ %s }}: %w", p.source, err)
			}
			out.WriteString(literals[i] + part)
		}
		return types.String(out.String() + literals[len(programs)]), nil
	}
	return t, nil
}

// CompileJSON compiles every string in a JSON value. Keys stay as they are.
func (s Scope) CompileJSON(raw json.RawMessage) (*Template, error) {
	if !json.Valid(raw) {
		return nil, fmt.Errorf("%q is not JSON", raw)
	}
	return s.compileValue(gjson.ParseBytes(raw))
}

func (s Scope) compileValue(node gjson.Result) (*Template, error) {
	if node.Type == gjson.String {
		return s.Compile(node.Str)
	}
	t := &Template{source: node.Raw, locale: s.Locale}
	if node.Type != gjson.JSON {
		constant := fromJSON(node)
		t.eval = func(*activation) (ref.Val, error) { return constant, nil }
		return t, nil
	}
	var keys []string
	var children []*Template
	var errs []error
	for key, value := range node.ForEach {
		child, err := s.compileValue(value)
		keys, children, errs = append(keys, key.Str), append(children, child), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	t.eval = func(vars *activation) (ref.Val, error) {
		var present, values []ref.Val
		for i, child := range children {
			value, err := child.eval(vars)
			if err != nil {
				return nil, err
			}
			if !absent(value) {
				present, values = append(present, types.String(keys[i])), append(values, value)
			}
		}
		if node.IsArray() {
			return newList(values), nil
		}
		return newObject(present, values), nil
	}
	return t, nil
}

// split returns the expressions of a text and the literals around them.
func split(text string) (literals, sources []string, err error) {
	for {
		before, rest, found := strings.Cut(text, "{{")
		literals = append(literals, before)
		if !found {
			return literals, sources, nil
		}
		end := closing(rest)
		if end < 0 {
			line, _, _ := strings.Cut(rest, "\n")
			return nil, nil, fmt.Errorf("{{%s has no closing }}", line)
		}
		sources, text = append(sources, strings.TrimSpace(rest[:end])), rest[end+2:]
	}
}

// closing finds the }} that is outside every string and map literal.
func closing(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

// String returns the template as it was written.
func (t *Template) String() string { return t.source }

// JSON evaluates the template. An absent optional value gives null.
func (t *Template) JSON(vars Vars) (json.RawMessage, error) {
	return evaluate(t, vars, func(value ref.Val) (json.RawMessage, error) { return t.locale.appendJSON(nil, value) })
}

// Text evaluates the template to text. Lists and objects become JSON; null is an error.
func (t *Template) Text(vars Vars) (string, error) { return evaluate(t, vars, t.locale.text) }

// Bool evaluates a condition.
func (t *Template) Bool(vars Vars) (bool, error) {
	return evaluate(t, vars, func(value ref.Val) (bool, error) {
		result, ok := value.(types.Bool)
		if !ok {
			return false, fmt.Errorf("gives %s, not true or false", value.Type().TypeName())
		}
		return bool(result), nil
	})
}

// List evaluates the template to the items of a list.
func (t *Template) List(vars Vars) ([]json.RawMessage, error) {
	return evaluate(t, vars, func(value ref.Val) ([]json.RawMessage, error) {
		list, ok := value.(traits.Lister)
		if !ok {
			return nil, fmt.Errorf("gives %s, not a list", value.Type().TypeName())
		}
		var out []json.RawMessage
		for item := range items(list) {
			raw, err := t.locale.appendJSON(nil, item)
			if err != nil {
				return nil, err
			}
			out = append(out, raw)
		}
		return out, nil
	})
}

// Strings evaluates the template to texts: one for each item of a list, nested
// lists included, none for an absent optional value, and otherwise one.
func (t *Template) Strings(vars Vars) ([]string, error) { return evaluate(t, vars, t.locale.texts) }

func evaluate[T any](t *Template, vars Vars, convert func(ref.Val) (T, error)) (result T, err error) {
	value, err := t.eval(&activation{vars: vars})
	if err != nil {
		return result, err
	}
	result, err = convert(value)
	if err != nil {
		err = fmt.Errorf("%s: %w", t.source, err)
	}
	return result, err
}
