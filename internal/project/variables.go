package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/workflows"
)

// decode fills a struct from a node, expanding ${NAME} in its connection fields.
// A variable that is not set is no mistake here, since it stops only what would use it.
func (p *Project) decode(node yamldoc.Node, into any) (unset []error, mistakes error) {
	expand := func(field yamldoc.Node, secret bool) (string, error) {
		// A shell in a command may read a variable without braces.
		if field.Key() != "command" && unbraced.MatchString(field.Text()) {
			return field.Text(), errors.New("write a variable with braces, as in ${NAME}")
		}
		expanded, err := p.expand(field.Key(), field.Text(), secret)
		unset = append(unset, yamldoc.Split(field.Locate(err))...)
		return expanded, nil
	}
	mistakes = yamldoc.Decoder{Expand: expand}.Decode(node, into)
	return unset, mistakes
}

// unsetIn names the variables that one connection of werk.yaml lacks, which is a T at that path.
func unsetIn[T any](p *Project, path ...any) error {
	if len(p.unset) == 0 {
		return nil
	}
	unset, _ := p.decode(p.Node.At(path...), new(T)) // the mistakes are reported with the whole file
	return invalid(unset)
}

// A switchName is a family, or one option of it.
type switchName struct{ family, option string }

// CheckVariables returns an *Invalid if a connection that a run of an agent or
// a workflow could use lacks a variable. Models are checked apart.
func (p *Project) CheckVariables(agent string) error {
	queue := []switchName{{"agents", agent}}
	if workflow, ok := strings.CutPrefix(agent, workflows.AgentPrefix); ok {
		queue = []switchName{{"workflows", workflow}}
	}
	var unset []error
	seen := map[switchName]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		family := p.families[name.family]
		option, _ := family.option(name.option)
		if lacking, ok := errors.AsType[*Invalid](cmp.Or(option.Unset, family.Unset)); ok {
			unset = append(unset, lacking.Mistakes...)
		}
		queue = append(queue, option.uses...)
		if name.family == "agents" {
			queue = append(queue, p.switchesOf(name.option)...)
		}
	}
	return invalid(slices.Compact(unset))
}

// switchesOf returns what an agent has switched on and the project allows.
func (p *Project) switchesOf(agent string) (names []switchName) {
	file, err := p.AgentFile(agent)
	if err != nil {
		return nil
	}
	for _, family := range slices.Sorted(maps.Keys(file.Switches)) {
		options := file.Switches[family]
		if len(options) == 0 {
			options = []string{""}
		}
		for _, option := range options {
			if !p.Forbidden(family, option) {
				names = append(names, switchName{family, option})
			}
		}
	}
	return names
}

// switchOf returns what provides the tool that a reference names, if anything does.
func (p *Project) switchOf(reference string) []switchName {
	found, err := p.parseReference(reference)
	if err != nil {
		return nil
	}
	return []switchName{{found.family.Key, found.source.Name}}
}

type onUnsetKey struct{}

// OnUnset returns a context under which notice hears of each call that needs an unset variable.
func OnUnset(ctx context.Context, notice func(error)) context.Context {
	return context.WithValue(ctx, onUnsetKey{}, notice)
}

// needsUnset returns the error of a connection that a call needs, after telling OnUnset's notice.
func needsUnset(ctx context.Context, unset error) error {
	if notice, ok := ctx.Value(onUnsetKey{}).(func(error)); ok {
		notice(unset)
	}
	return unset
}

// unconnected returns a tool that fails with its connection's error, and connects
// to nothing. A dry run still shows a write, by its arguments.
func unconnected(tool werk.Tool, unset error) werk.Tool {
	fail := func(ctx context.Context) error { return werk.NotDone(needsUnset(ctx, unset)) }
	tool.Run = func(ctx context.Context, _ *werk.Call) (werk.Result, error) { return werk.Result{}, fail(ctx) }
	tool.Describe = func(ctx context.Context, call *werk.Call) (werk.Action, error) {
		if !call.DryRun {
			return werk.Action{}, fail(ctx)
		}
		return werk.Action{Title: tool.Name, Body: string(call.Input)}, nil
	}
	return tool
}
