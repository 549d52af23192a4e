package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/werk/werk/internal/nearest"
)

// ErrMissing is in the error of an expression that names a key which is not there.
var ErrMissing = errors.New("there is no value")

// Scope says what a template may refer to. The zero Scope has no variables,
// and formats in English and UTC.
type Scope struct {
	Locale Locale
	fields map[string][]string
}

// With returns the scope with further variables, which may hold any value.
func (s Scope) With(names ...string) Scope {
	for _, name := range names {
		s = s.declare(name, nil)
	}
	return s
}

// WithObject returns the scope with a variable that has only these fields, so
// that a mistyped one is found when the template is compiled.
func (s Scope) WithObject(name string, fields ...string) Scope {
	return s.declare(name, append([]string{}, fields...))
}

func (s Scope) declare(name string, fields []string) Scope {
	declared := map[string][]string{}
	maps.Copy(declared, s.fields)
	declared[name] = fields
	s.fields = declared
	return s
}

type environmentKey struct{ language, zone, variables string }

// environments holds a CEL environment for each environmentKey, built on first use.
var environments sync.Map

func (s Scope) environment() (*cel.Env, error) {
	names := slices.Sorted(maps.Keys(s.fields))
	key := environmentKey{s.Locale.Language, s.Locale.zone().String(), strings.Join(names, " ")}
	if env, ok := environments.Load(key); ok {
		return env.(*cel.Env), nil
	}
	options := slices.Concat([]cel.EnvOption{cel.OptionalTypes(), ext.Strings(), ext.Lists()}, numberFunctions(),
		s.Locale.functions())
	for _, name := range names {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	env, err := cel.NewEnv(options...)
	if err == nil {
		environments.Store(key, env)
	}
	return env, err
}

// program is one checked expression. It is planned when it first runs.
type program struct {
	source string
	plan   func() (cel.Program, error)
}

func (s Scope) compile(source string) (*program, error) {
	env, err := s.environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() == nil {
		if err := s.checkFields(tree.NativeRep().Expr()); err != nil {
			return nil, fmt.Errorf("{{ %s }}: %w", source, err)
		}
		useDecimalOperators(tree.NativeRep().Expr())
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		return nil, fmt.Errorf("{{ %s }}: %s", source, s.explain(issues.Errors()[0].Message, env))
	}
	return &program{source, sync.OnceValues(func() (cel.Program, error) { return env.Program(tree) })}, nil
}

// explain adds the nearest valid name to CEL's message for an unknown one.
func (s Scope) explain(message string, env *cel.Env) string {
	rest, ok := strings.CutPrefix(message, "undeclared reference to '")
	if !ok {
		return message + syntaxHint(message)
	}
	name, _, _ := strings.Cut(rest, "'")
	valid := slices.Sorted(maps.Keys(s.fields))
	for _, variable := range valid {
		if slices.Contains(s.fields[variable], name) {
			return fmt.Sprintf("unknown name %q; did you mean %q?", name, variable+"."+name)
		}
	}
	functions := slices.DeleteFunc(slices.Collect(maps.Keys(env.Functions())),
		func(name string) bool { return name == "in" || strings.ContainsAny(name, "_@") })
	if hint := nearest.Hint(name, slices.Concat(valid, functions)); strings.HasSuffix(hint, "?") {
		return fmt.Sprintf("unknown name %q%s", name, hint)
	}
	return fmt.Sprintf("unknown name %q%s", name, nearest.Hint(name, valid))
}

// syntaxHint gives CEL's spelling of what other template languages write differently.
func syntaxHint(message string) string {
	switch {
	case strings.Contains(message, "'and'"), strings.Contains(message, "'or'"):
		return "; write && for and, || for or, and ! for not"
	case strings.Contains(message, "at: '|"):
		return "; there are no filters, so call a function, as in name.upperAscii() or money(amount)"
	case strings.Contains(message, "at: '="):
		return "; compare with =="
	}
	return ""
}

func (s Scope) checkFields(root ast.Expr) (err error) {
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.SelectKind || e.AsSelect().Operand().Kind() != ast.IdentKind {
			return
		}
		name, field := e.AsSelect().Operand().AsIdent(), e.AsSelect().FieldName()
		if known := s.fields[name]; known != nil && !slices.Contains(known, field) {
			err = fmt.Errorf("%s has no %q%s", name, field, nearest.Hint(field, known))
		}
	}))
	return err
}

func (p *program) eval(vars *activation) (ref.Val, error) {
	planned, err := p.plan()
	var value ref.Val
	if err == nil {
		value, _, err = planned.Eval(vars)
	}
	if err != nil {
		if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok {
			err = fmt.Errorf("%w for %s%s", ErrMissing, key, vars.whyMissing(key))
		}
		return nil, fmt.Errorf("{{ %s }}: %w", p.source, err)
	}
	if optional, ok := value.(*types.Optional); ok && optional.HasValue() {
		return optional.GetValue(), nil
	}
	return value, nil
}
