package werk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk/internal/arguments"
	"github.com/werk/werk/internal/rawjson"
)

// maxMistakes keeps the answer to a wildly wrong call short.
const maxMistakes = 40

// prepare reads and validates a call's arguments, binds them, runs the lookups
// and describes the action. All that follows sees the arguments as it leaves them.
func prepare(ctx context.Context, tool *Tool, call *Call) error {
	written := call.Input
	plain, err := readValid(tool.InputSchema, written)
	if err != nil {
		const text = "The arguments for %s are invalid, so nothing ran. Correct these and call again:\n- %s"
		return refuseAs("invalid_arguments", text, tool.Name, listMistakes(err))
	}
	call.given, call.Input, call.approval = plain, plain, tool.Approval
	call.Account = nil // A lookup does not inherit that of its call.
	hasFunctions := tool.Account != nil || tool.Bind != nil || tool.Describe != nil
	if !hasFunctions && len(tool.Lookups)+len(tool.ApprovalRules) == 0 {
		return nil
	}
	// The work is done on a copy, which a function that outlasts its deadline may keep.
	draft := call.with(plain)
	draft.state = call.state
	_, err = invoke(ctx, timeout(tool), draft, func(ctx context.Context, draft *Call) (struct{}, error) {
		return struct{}{}, complete(ctx, tool, draft, written)
	})
	if err == nil {
		call.Input, call.Lookups, call.Action = draft.Input, draft.Lookups, draft.Action
		call.keys, call.approval = draft.keys, draft.approval
		call.Account, call.Action.Account = draft.Account, draft.Account
	}
	return err
}

func listMistakes(err error) string {
	invalid, ok := errors.AsType[*ValidationError](err)
	if !ok {
		return err.Error()
	}
	mistakes := invalid.Mistakes
	if extra := len(mistakes) - maxMistakes; extra > 0 {
		mistakes = append(mistakes[:maxMistakes], fmt.Sprintf("and %d more", extra))
	}
	return strings.Join(mistakes, "\n- ")
}

// complete adds to a valid call what the tool's own functions say about it.
func complete(ctx context.Context, tool *Tool, call *Call, written json.RawMessage) error {
	if tool.Account != nil {
		account, err := tool.Account(ctx, call)
		_, missing := errors.AsType[*NotConnected](err)
		onlyShown := call.DryRun && tool.writes()
		if err != nil && (!missing || !onlyShown) {
			return err
		}
		call.Account = account
	}
	if tool.Bind != nil {
		bound, err := tool.Bind(ctx, call)
		if err != nil {
			return err
		}
		call.Input, err = withBound(call.Input, bound)
		if err != nil {
			return err
		}
		written, _ = withBound(written, bound) // it is the same object, spelt otherwise
	}
	for i := range tool.Lookups {
		if err := lookUp(ctx, &tool.Lookups[i], call); err != nil {
			return err
		}
	}
	call.approval = tool.approvalFor(call)
	if tool.Describe == nil {
		return nil
	}
	var err error
	call.Action, err = tool.Describe(ctx, call)
	if err == nil {
		call.keys, err = keysOf(ctx, tool, call, written)
	}
	if !isMarked(err) {
		err = Refuse(err)
	}
	return err
}

func withBound(input json.RawMessage, bound map[string]any) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(input, &given); err != nil {
		return nil, err
	}
	merged := make(map[string]any, len(given)+len(bound))
	for name, value := range given {
		merged[name] = value
	}
	// Go decodes field names in any letter case, so no spelling may get past a bound one.
	for boundName := range bound {
		maps.DeleteFunc(merged, func(name string, _ any) bool { return strings.EqualFold(name, boundName) })
	}
	maps.Copy(merged, bound)
	return rawjson.Marshal(merged)
}

// actionKeys are an action's once and lock keys, the same for all arguments of equal value.
type actionKeys struct {
	once Once
	lock string
	// onceSpellings has the once key, and what it is with the arguments as they were
	// written. Keys of format 1 were stored in that form.
	onceSpellings []string
}

// keysOf describes the call again with its arguments and lookups in their canonical form,
// so that a tool's keys need not know that 12.50 and 12.5 are one number.
func keysOf(ctx context.Context, tool *Tool, call *Call, written json.RawMessage) (actionKeys, error) {
	if call.Action.Once.Key == "" && call.Action.Lock == "" {
		return actionKeys{}, nil
	}
	describe := func(input json.RawMessage, lookups map[string]json.RawMessage) (Action, error) {
		if slices.Equal(input, call.Input) && maps.EqualFunc(lookups, call.Lookups, slices.Equal) {
			return call.Action, nil
		}
		respelt := call.with(input)
		respelt.state, respelt.Lookups = call.state, lookups
		return tool.Describe(context.WithValue(ctx, callKey{}, respelt), respelt)
	}
	compiled, err := compile(tool.InputSchema)
	if err != nil {
		return actionKeys{}, err
	}
	lookups := map[string]json.RawMessage{}
	for id, found := range call.Lookups {
		lookups[id] = arguments.Canonical(found)
	}
	canonical, err := describe(arguments.ForKeys(call.Input, compiled.schema, call.run.tools.location), lookups)
	if err != nil {
		return actionKeys{}, err
	}
	keys := actionKeys{once: canonical.Once, lock: canonical.Lock, onceSpellings: []string{canonical.Once.Key}}
	// A spelling that cannot be described has never held a key.
	asWritten, err := describe(written, call.Lookups)
	if err == nil && asWritten.Once.Key != canonical.Once.Key {
		keys.onceSpellings = append(keys.onceSpellings, asWritten.Once.Key)
	}
	return keys, nil
}

// actionDigest identifies what an approval is for. A tool that does not describe
// its action may do anything with its lookups, so they count too.
func actionDigest(tool *Tool, call *Call) string {
	action := call.Action
	parts := []string{
		tool.QualifiedName(), tool.Version, call.approval.Pool, string(call.Input),
		action.Title, action.Body + action.HTML, string(action.Data), action.Once.Key, action.Lock,
	}
	for _, field := range action.Fields {
		parts = append(parts, field.Name, field.Value)
	}
	for _, file := range action.Files {
		parts = append(parts, file.ID, file.Inner)
	}
	if action.Account != nil {
		parts = append(parts, action.Account.ID)
	}
	if tool.Describe == nil {
		for _, lookup := range tool.Lookups {
			parts = append(parts, string(call.Lookups[lookup.ID]))
		}
	}
	return hash(parts...)
}
