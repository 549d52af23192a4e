package werk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/reason"
)

var errPartial = errors.New("the tool returned only a part of its result; narrow the request or raise the tool's cap")

// lookUp runs one of a call's lookups, and adds what it found to the call if that is as expected.
func lookUp(ctx context.Context, lookup *Lookup, call *Call) error {
	input, err := lookupInput(ctx, lookup, call)
	var value json.RawMessage
	if err == nil {
		value, err = runLookup(ctx, lookup, call, input)
	}
	if err != nil {
		failure := fmt.Errorf("the lookup %q could not be made, so nothing ran: %w", lookup.ID, err)
		var cause []string
		if why := reasonOf(err); why != nil {
			cause = []string{"cause", why.Code}
		}
		return reason.With(withOutcome(failure, statusOf(err, false)), "lookup_failed", cause...)
	}
	rows := rowsOf(value)
	holds, wanted := true, ""
	switch lookup.Expect {
	case ExpectOne:
		holds, wanted = len(rows) == 1, "exactly one"
		if holds {
			value = rows[0]
		}
	case ExpectSome:
		holds, wanted = len(rows) > 0, "at least one"
		value, _ = rawjson.Marshal(rows) // they were JSON before
	case ExpectNone:
		holds, wanted = len(rows) == 0, "none"
		value = json.RawMessage("[]")
	}
	if !holds {
		standard := fmt.Sprintf("the lookup %q (%s %s) found %d, and this call needs %s.",
			lookup.ID, lookup.Tool.Name, clip.To(string(input), 300), len(rows), wanted)
		if lookup.Else == "" {
			return refuseAs("lookup_unmet", "Not done: %s", standard)
		}
		return reason.With(refusef("Not done: %s", lookup.Else), "lookup_unmet", "text", lookup.Else)
	}
	if call.Lookups == nil {
		call.Lookups = map[string]json.RawMessage{}
	}
	call.Lookups[lookup.ID] = value
	return nil
}

func lookupInput(ctx context.Context, lookup *Lookup, call *Call) (json.RawMessage, error) {
	if lookup.Input == nil {
		return json.RawMessage("{}"), nil
	}
	input, err := lookup.Input(ctx, call)
	if err != nil {
		return nil, err
	}
	return rawjson.Marshal(input)
}

func runLookup(ctx context.Context, lookup *Lookup, call *Call, input json.RawMessage) (json.RawMessage, error) {
	read := call.with(input)
	read.Key, read.Whole = hash(call.Key, lookup.ID), true
	if err := prepare(ctx, &lookup.Tool, read); err != nil {
		return nil, err
	}
	if needsApproval(&lookup.Tool, read) {
		return nil, refusef("it would need an approval")
	}
	if read.Account != nil && call.admitOwnRead != nil {
		if err := call.admitOwnRead(&lookup.Tool, read); err != nil {
			return nil, err
		}
	}
	result, err := invokePaid(ctx, &lookup.Tool, read)
	switch {
	case errors.Is(err, ErrWaiting):
		return nil, refusef("it would need an answer from a person")
	case err != nil:
		return nil, err
	case result.Partial:
		return nil, errPartial
	case len(result.Value) > 0:
		return compact(result.Value)
	case result.Text != "":
		return rawjson.Marshal(result.Text)
	}
	return json.RawMessage("null"), nil
}

// invokePaid runs a lookup's tool with its money set aside, and charges the run for it.
func invokePaid(ctx context.Context, tool *Tool, read *Call) (Result, error) {
	release, err := budget{read.run}.forCall(ctx, tool)
	if err != nil {
		return Result{}, err
	}
	defer release()
	result, err := invoke(ctx, timeout(tool), read, tool.Run)
	if result.Usage != (Usage{}) {
		charge := Event{Type: EventCharged, Call: read.id, Tool: tool.QualifiedName(), Usage: new(result.Usage)}
		err = cmp.Or(read.run.record(charge), err)
	}
	return result, err
}

func rowsOf(value json.RawMessage) []json.RawMessage {
	var rows []json.RawMessage
	if json.Unmarshal(value, &rows) == nil {
		return rows
	}
	var table map[string]json.RawMessage
	if json.Unmarshal(value, &table) == nil && json.Unmarshal(table["rows"], &rows) == nil {
		return rows
	}
	return []json.RawMessage{value}
}
