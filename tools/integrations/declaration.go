package integrations

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/toolschema"
)

// A Declaration is a tool being made from its configuration. A type calls
// Declare, compiles its own templates with Text and Value, and calls Implement.
type Declaration struct {
	in     *Integration
	Key    string // under tools in the configuration
	Config ToolConfig
	Tool   werk.Tool
	Scope  expr.Scope
	Inputs []string // the declared and the bound arguments
	// Detail returns an addition to the description that takes a connection to find.
	Detail func(context.Context) (string, error)
}

// Declare adds the tool that is configured under a key, with a name for the model.
func (in *Integration) Declare(key, name string, config ToolConfig) *Declaration {
	d := &Declaration{in: in, Key: key, Config: config}
	if in.tools[name] != nil {
		d.Fail(fmt.Errorf("another tool is also called %s", name))
	}
	in.tools[name] = d
	d.Tool = werk.Tool{
		Definition: werk.Definition{
			Name:          name,
			Description:   config.Description,
			InputSchema:   config.InputSchema,
			InputExamples: config.InputExamples,
		},
		Effect:   werk.Effect(cmp.Or(config.Effect, "write")),
		Title:    config.Title,
		Family:   "integrations",
		Evidence: true,
		Source:   in.env.Name,
		Internal: config.Internal,
		Timeout:  config.Timeout,
	}
	if config.Access != nil {
		d.Tool.Audience = &werk.Pool{Teams: config.Access.Teams, Users: config.Access.Users}
	}
	if config.InputSchema == nil {
		d.Tool.InputSchema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if config.Once != nil && !d.Writes() {
		d.Fail(errors.New("only a write can have once"), "once")
	}
	d.Inputs = toolschema.Keys(gjson.GetBytes(d.Tool.InputSchema, "properties"))
	d.Scope = expr.Scope{Locale: expr.Locale{Language: in.env.Locale, Zone: in.env.Location}}.
		With("now").WithObject("user", "id", "email", "teams").WithObject("input", d.Inputs...).WithObject("lookup")
	d.declareBind()
	d.declareLookups()
	condition := func(index int, source string) *expr.Template { return d.Text(source, "approval", index, "if") }
	d.compiled(config.Approval.Apply(&d.Tool, condition, Vars), []any{"approval"})
	return d
}

// CheckDefinition reports what a model's API would refuse. A type whose schemas
// are generated, and many, may leave that to the first run.
func (d *Declaration) CheckDefinition() {
	bare := d.Tool.Definition
	bare.InputExamples = nil
	if err := bare.Check(); err != nil {
		d.Fail(err, "input_schema")
	} else {
		d.Fail(d.Tool.Check(), "input_examples")
	}
}

// Writes reports whether the tool changes anything.
func (d *Declaration) Writes() bool { return d.Tool.Effect != werk.Read }

// Fail records a mistake, if err is one, at a path in the tool's configuration.
func (d *Declaration) Fail(err error, path ...any) {
	d.in.Fail(err, append([]any{"tools", d.Key}, path...)...)
}

// Text compiles the template at a path. It returns nil for an empty one.
func (d *Declaration) Text(source string, path ...any) *expr.Template {
	if source == "" {
		return nil
	}
	template, err := d.Scope.Compile(source)
	d.compiled(err, path)
	return template
}

// Value is Text for a JSON value.
func (d *Declaration) Value(source json.RawMessage, path ...any) *expr.Template {
	if source == nil {
		return nil
	}
	template, err := d.Scope.CompileJSON(source)
	d.compiled(err, path)
	return template
}

// compiled notes that a path takes templates, and records the mistake in them, if there is one.
func (d *Declaration) compiled(err error, path []any) {
	d.in.compiled[pathKey(append([]any{"tools", d.Key}, path...))] = true
	d.Fail(err, path...)
}

// Vars returns what templates see of a call.
func Vars(call *werk.Call) expr.Vars {
	lookups := expr.Vars{}
	for id, value := range call.Lookups {
		lookups[id] = value
	}
	return expr.Vars{"input": call.Input, "lookup": lookups, "user": approval.UserVars(call.User), "now": call.Now}
}

func (d *Declaration) declareBind() {
	template := d.Value(d.Config.Bind, "bind")
	if d.Config.Bind == nil {
		return
	}
	parsed := gjson.ParseBytes(d.Config.Bind)
	if !parsed.IsObject() {
		d.Fail(errors.New("it must give arguments their values, as in {team: \"{{ user.teams }}\"}"), "bind")
	}
	names := toolschema.Keys(parsed)
	for _, name := range names {
		if slices.Contains(d.Inputs, name) {
			d.Fail(errors.New("the model must not see a bound argument; take it out of input_schema"), "bind", name)
		}
	}
	d.Inputs = append(d.Inputs, names...)
	d.Scope = d.Scope.WithObject("input", d.Inputs...)
	d.Tool.Bind = func(_ context.Context, call *werk.Call) (map[string]any, error) {
		raw, err := template.JSON(Vars(call))
		if err != nil {
			return nil, err
		}
		var values map[string]json.RawMessage
		err = json.Unmarshal(raw, &values)
		bound := map[string]any{}
		for _, name := range names {
			bound[name] = values[name] // null where it is absent, so that the model's value never stands
		}
		return bound, err
	}
}

func (d *Declaration) declareLookups() {
	var ids []string
	for i, config := range d.Config.Lookup {
		lookup := werk.Lookup{ID: config.ID, Expect: werk.Expect(config.Expect), Else: config.Else}
		if input := d.Value(config.Input, "lookup", i, "input"); input != nil {
			lookup.Input = func(_ context.Context, call *werk.Call) (any, error) { return input.JSON(Vars(call)) }
		}
		if slices.Contains(ids, config.ID) {
			d.Fail(fmt.Errorf("another lookup is also called %q", config.ID), "lookup", i, "id")
		}
		ids = append(ids, config.ID)
		d.Scope = d.Scope.WithObject("lookup", ids...)
		d.Tool.Lookups = append(d.Tool.Lookups, lookup)
	}
}

// Implement completes the tool. Its version is a hash of identity: the tool's
// whole configuration, and where it acts. describe may be nil.
func (d *Declaration) Implement(
	describe func(context.Context, *werk.Call) (werk.Action, error),
	run func(context.Context, *werk.Call) (werk.Result, error),
	identity ...any,
) {
	encoded, err := json.Marshal(identity)
	d.Fail(err)
	sum := sha256.Sum256(encoded)
	d.Tool.Version = hex.EncodeToString(sum[:12])
	d.Tool.Run = run

	summary, lock := d.Text(d.Config.Summary, "summary"), d.Text(d.Config.Lock, "lock")
	once := cmp.Or(d.Config.Once, &OnceConfig{})
	onceKey := d.Text(once.Key, "once", "key")
	var show []*expr.Template
	for i, source := range d.Config.Show {
		show = append(show, d.Text(source, "show", i))
	}
	if describe == nil && len(show) == 0 && cmp.Or(summary, lock, onceKey) == nil {
		return
	}
	d.Tool.Describe = func(ctx context.Context, call *werk.Call) (action werk.Action, err error) {
		if describe != nil {
			action, err = describe(ctx, call)
			if err != nil {
				return action, err
			}
		}
		vars := Vars(call)
		action.Once.Within = once.Within
		shown, err := shownFiles(call, show, vars)
		if err != nil {
			return action, err
		}
		action.Files = append(action.Files, shown...)
		if summary != nil {
			action.TitleKey = ""
		}
		return action, errors.Join(Fill(&action.Title, summary, vars), Fill(&action.Lock, lock, vars),
			Fill(&action.Once.Key, onceKey, vars))
	}
}

// Fill sets a text from a template, if there is one. It must not come out
// empty: an empty once or lock key would guard nothing.
func Fill(text *string, template *expr.Template, vars expr.Vars) (err error) {
	if template == nil {
		return nil
	}
	*text, err = template.Text(vars)
	if err == nil && *text == "" {
		err = fmt.Errorf("%s is empty", template)
	}
	return err
}

// WithoutPassword returns a URL as part of a tool's identity, which a new password does not change.
func WithoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Redacted()
	}
	return address
}
