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
	"github.com/werk/werk/internal/expr"
)

// A declaration is a tool being made from its configuration. A type calls
// declare, compiles its own templates with text and value, and calls implement.
type declaration struct {
	in     *Integration
	key    string // under tools in the configuration
	config ToolConfig
	tool   werk.Tool
	scope  expr.Scope
	inputs []string // the declared and the bound arguments
	// detail returns an addition to the description that takes a connection to find.
	detail func(context.Context) (string, error)
}

// declare adds the tool that is configured under a key, with a name for the model.
func (in *Integration) declare(key, name string, config ToolConfig) *declaration {
	d := &declaration{in: in, key: key, config: config}
	if in.tools[name] != nil {
		d.fail(fmt.Errorf("another tool is also called %s", name))
	}
	in.tools[name] = d
	d.tool = werk.Tool{
		Definition: werk.Definition{Name: name, Description: config.Description, InputSchema: config.InputSchema, InputExamples: config.InputExamples},
		Effect:     werk.Effect(cmp.Or(config.Effect, "write")), Family: "integrations", Source: in.env.Name,
		Internal: config.Internal, Timeout: config.Timeout,
	}
	if config.InputSchema == nil {
		d.tool.InputSchema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	switch config.Approval {
	case "":
	case "none":
		d.tool.Approval.Waived = true
	case "required":
		d.tool.Approval.Always = !d.writes()
	default:
		d.tool.Approval = werk.Approval{Pool: config.Approval, Always: !d.writes()}
	}
	if config.Once != nil && !d.writes() {
		d.fail(errors.New("only a write can have once"), "once")
	}
	d.inputs = keysOf(gjson.GetBytes(d.tool.InputSchema, "properties"))
	d.scope = expr.Scope{Locale: expr.Locale{Language: in.env.Locale, Zone: in.env.Location}}.
		With("now").WithObject("user", "id", "email", "teams").WithObject("input", d.inputs...).WithObject("lookup")
	d.declareBind()
	d.declareLookups()
	return d
}

// checkDefinition reports what a model's API would refuse. A type whose schemas
// are generated, and many, may leave that to the first run.
func (d *declaration) checkDefinition() {
	bare := d.tool.Definition
	bare.InputExamples = nil
	if err := bare.Check(); err != nil {
		d.fail(err, "input_schema")
	} else {
		d.fail(d.tool.Check(), "input_examples")
	}
}

func (d *declaration) writes() bool { return d.tool.Effect != werk.Read }

// fail records a mistake, if err is one, at a path in the tool's configuration.
func (d *declaration) fail(err error, path ...any) {
	d.in.fail(err, append([]any{"tools", d.key}, path...)...)
}

// text compiles the template at a path. It returns nil for an empty one.
func (d *declaration) text(source string, path ...any) *expr.Template {
	if source == "" {
		return nil
	}
	template, err := d.scope.Compile(source)
	d.fail(err, path...)
	return template
}

// value is text for a JSON value.
func (d *declaration) value(source json.RawMessage, path ...any) *expr.Template {
	if source == nil {
		return nil
	}
	template, err := d.scope.CompileJSON(source)
	d.fail(err, path...)
	return template
}

// varsOf returns what templates see of a call.
func varsOf(call *werk.Call) expr.Vars {
	lookups := expr.Vars{}
	for id, value := range call.Lookups {
		lookups[id] = value
	}
	user := expr.Vars{"id": call.User.ID, "email": call.User.Email, "teams": append([]string{}, call.User.Teams...)}
	return expr.Vars{"input": call.Input, "lookup": lookups, "user": user, "now": call.Now}
}

func (d *declaration) declareBind() {
	template := d.value(d.config.Bind, "bind")
	if d.config.Bind == nil {
		return
	}
	parsed := gjson.ParseBytes(d.config.Bind)
	if !parsed.IsObject() {
		d.fail(errors.New("it must give arguments their values, as in {team: \"{{ user.teams }}\"}"), "bind")
	}
	names := keysOf(parsed)
	for _, name := range names {
		if slices.Contains(d.inputs, name) {
			d.fail(errors.New("the model must not see a bound argument; take it out of input_schema"), "bind", name)
		}
	}
	d.inputs = append(d.inputs, names...)
	d.scope = d.scope.WithObject("input", d.inputs...)
	d.tool.Bind = func(_ context.Context, call *werk.Call) (map[string]any, error) {
		raw, err := template.JSON(varsOf(call))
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

func (d *declaration) declareLookups() {
	var ids []string
	for i, config := range d.config.Lookup {
		lookup := werk.Lookup{ID: config.ID, Expect: werk.Expect(config.Expect), Else: config.Else}
		if input := d.value(config.Input, "lookup", i, "input"); input != nil {
			lookup.Input = func(_ context.Context, call *werk.Call) (any, error) { return input.JSON(varsOf(call)) }
		}
		if slices.Contains(ids, config.ID) {
			d.fail(fmt.Errorf("another lookup is also called %q", config.ID), "lookup", i, "id")
		}
		ids = append(ids, config.ID)
		d.scope = d.scope.WithObject("lookup", ids...)
		d.tool.Lookups = append(d.tool.Lookups, lookup)
	}
}

// implement completes the tool. Its version is a hash of identity: the tool's
// whole configuration, and where it acts. describe may be nil.
func (d *declaration) implement(
	describe func(context.Context, *werk.Call) (werk.Action, error),
	run func(context.Context, *werk.Call) (werk.Result, error),
	identity ...any,
) {
	encoded, err := json.Marshal(identity)
	d.fail(err)
	sum := sha256.Sum256(encoded)
	d.tool.Version, d.tool.Run = hex.EncodeToString(sum[:12]), run

	summary, lock := d.text(d.config.Summary, "summary"), d.text(d.config.Lock, "lock")
	once := cmp.Or(d.config.Once, &OnceConfig{})
	onceKey := d.text(once.Key, "once", "key")
	if describe == nil && summary == nil && lock == nil && onceKey == nil {
		return
	}
	d.tool.Describe = func(ctx context.Context, call *werk.Call) (action werk.Action, err error) {
		if describe != nil {
			if action, err = describe(ctx, call); err != nil {
				return action, err
			}
		}
		vars := varsOf(call)
		action.Once.Within = once.Within
		return action, errors.Join(fill(&action.Title, summary, vars), fill(&action.Lock, lock, vars), fill(&action.Once.Key, onceKey, vars))
	}
}

// fill sets a text from a template, if there is one. It must not come out
// empty: an empty once or lock key would guard nothing.
func fill(text *string, template *expr.Template, vars expr.Vars) (err error) {
	if template == nil {
		return nil
	}
	if *text, err = template.Text(vars); err == nil && *text == "" {
		err = fmt.Errorf("%s is empty", template)
	}
	return err
}

// withoutPassword returns a URL as part of a tool's identity, which a new password does not change.
func withoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Redacted()
	}
	return address
}

func keysOf(object gjson.Result) (keys []string) {
	if object.IsObject() {
		for key := range object.ForEach {
			keys = append(keys, key.Str)
		}
	}
	return keys
}
