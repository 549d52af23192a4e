package integrations

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/personal"
)

// An Integration is a set of tools on one connection. It is safe for concurrent use.
type Integration struct {
	// Resolve finds a lookup's tool in another integration, by a reference such
	// as billing.get_invoice. [Link] sets it.
	Resolve func(ctx context.Context, reference string) (werk.Tool, error)

	env   Env
	tools map[string]*Declaration
	// compiled holds the paths in the configuration that take templates, or have a mistake of their own.
	compiled   map[string]bool
	errs       []error
	connection Connection       // nil for Go tools
	personal   *personal.System // nil if all users share one login
}

// New returns an integration without tools, for a type to declare them in.
func New(env Env) *Integration {
	return &Integration{env: env, tools: map[string]*Declaration{}, compiled: map[string]bool{}}
}

// Env returns the integration's surroundings.
func (in *Integration) Env() Env { return in.env }

// FromTools makes an integration of Go tools, so that lookups can name them.
func FromTools(name string, tools ...werk.Tool) (*Integration, error) {
	in := New(Env{Name: name})
	for _, tool := range tools {
		if in.tools[tool.Name] != nil {
			in.Fail(errors.New("another tool has the same name"), "tools", tool.Name)
		}
		tool.Source = name
		in.tools[tool.Name] = &Declaration{Tool: tool}
	}
	return in.Done()
}

// Link lets the integrations' lookups use one another's tools.
func Link(all ...*Integration) {
	resolve := func(ctx context.Context, reference string) (werk.Tool, error) {
		source, name, _ := strings.Cut(reference, ".")
		for _, in := range all {
			if in.env.Name == source {
				return in.Tool(ctx, name)
			}
		}
		return werk.Tool{}, fmt.Errorf("there is no integration %q", source)
	}
	for _, in := range all {
		in.Resolve = resolve
	}
}

// Fail records a mistake, if err is one, at a path in the configuration.
func (in *Integration) Fail(err error, path ...any) {
	if err == nil {
		return
	}
	in.compiled[pathKey(path)] = true
	in.errs = append(in.errs, yamldoc.Under(err, path...))
}

// Done is what a type's New returns: with mistakes the integration too, so
// that references to it can still be checked.
func (in *Integration) Done() (*Integration, error) { return in, errors.Join(in.errs...) }

// TakesFiles reports whether one of its tools sends files.
func (in *Integration) TakesFiles() bool {
	return slices.ContainsFunc(in.Names(), func(name string) bool { return in.tools[name].Tool.TakesFiles })
}

// Names returns the names of the tools, sorted.
func (in *Integration) Names() []string { return slices.Sorted(maps.Keys(in.tools)) }

// Allows reports whether a tool's access admits the user. Whoever builds an agent leaves the others out.
func (in *Integration) Allows(tool string, user werk.User) bool {
	d := in.tools[tool]
	return d == nil || d.Config.Access.Allows(user)
}

// Tools returns the tools for an agent, sorted by name. Where a broken connection
// takes some away, it returns the others, and a [*LeftOut] for each that is missing.
func (in *Integration) Tools(ctx context.Context) ([]werk.Tool, error) {
	var tools []werk.Tool
	var missing []error
	for _, name := range in.Names() {
		tool, err := in.Tool(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("integration %s: %w", in.env.Name, err)
		}
		detail := in.tools[name].Detail
		if detail != nil && in.env.Unavailable == nil {
			text, err := detail(ctx)
			if err != nil {
				missing = append(missing, &LeftOut{Source: in.env.Name, Tool: name, Err: err})
				continue
			}
			tool.Description += text
		}
		tools = append(tools, tool)
	}
	return tools, errors.Join(missing...)
}

// lookupChain is the context key for the tools whose lookups are being resolved.
type lookupChain struct{}

// Tool returns one tool, with the tools of its lookups in place.
func (in *Integration) Tool(ctx context.Context, name string) (werk.Tool, error) {
	d := in.tools[name]
	if d == nil {
		return werk.Tool{}, fmt.Errorf("%s has no tool %q%s", in.env.Name, name, nearest.Hint(name, in.Names()))
	}
	tool := d.Tool
	if in.env.Unavailable != nil {
		tool = unconnected(tool, in.env.Unavailable)
	} else if in.personal != nil {
		tool = in.personal.Bind(tool)
	}
	chain, _ := ctx.Value(lookupChain{}).([]string)
	if slices.Contains(chain, tool.QualifiedName()) {
		return tool, fmt.Errorf("the lookups go round in a circle: %s > %s", strings.Join(chain, " > "),
			tool.QualifiedName())
	}
	ctx = context.WithValue(ctx, lookupChain{}, append(slices.Clip(chain), tool.QualifiedName()))
	tool.Lookups = slices.Clone(tool.Lookups)
	var errs []error
	for i, lookup := range d.Config.Lookup {
		found, err := in.lookupTool(ctx, lookup)
		tool.Lookups[i].Tool = found
		if err != nil && len(chain) > 0 {
			return tool, err // The first tool of the chain says where.
		}
		errs = append(errs, yamldoc.Under(err, "tools", d.Key, "lookup", i, "tool"))
	}
	return tool, errors.Join(errs...)
}

func (in *Integration) lookupTool(ctx context.Context, lookup LookupConfig) (tool werk.Tool, err error) {
	if name, own := strings.CutPrefix(lookup.Tool, in.env.Name+"."); own {
		tool, err = in.Tool(ctx, name)
	} else if in.Resolve != nil {
		tool, err = in.Resolve(ctx, lookup.Tool)
	} else {
		err = fmt.Errorf("%s is in another integration, and the two are not linked", lookup.Tool)
	}
	if err != nil {
		return tool, err
	}
	if tool.Effect != werk.Read || tool.Approval.Always {
		return tool, fmt.Errorf("%s is not a read that needs no approval", lookup.Tool)
	}
	return tool, toolschema.CheckArguments(lookup.Tool, tool.InputSchema, lookup.Input)
}
