package werk_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// refunds is a write whose once key is its amount, as the tool gets it.
func refunds(done *effects) werk.Tool {
	type input struct{ Amount json.Number }
	schema := `{"type":"object","properties":{"amount":{"type":"number","maximum":100}}}`
	return werk.Tool{
		Definition: werk.Definition{Name: "refund", InputSchema: json.RawMessage(schema)},
		Approval:   werk.Approval{Waived: true},
		Describe: werk.Typed(func(_ context.Context, in input) (werk.Action, error) {
			return werk.Action{Once: werk.Once{Key: in.Amount.String()}}, nil
		}),
		Run: werk.Typed(func(_ context.Context, in input) (werk.Result, error) {
			done.add(in.Amount.String())
			return werk.Result{Text: "refunded"}, nil
		}),
	}
}

func (f *fixture) callTool(name, input string, want werk.Status) werk.Summary {
	f.Helper()
	return f.do(werk.Task{Tool: name, Input: json.RawMessage(input)}, want)
}

func TestNoSpellingGetsPastTheSchema(t *testing.T) {
	for _, input := range []string{`{"amount":99999,"amount":5}`, `{"amount":5,"amount":99999}`, `{"AMOUNT":99999}`, `{"amount":1e3}`} {
		var done effects
		f := setup(t, werktest.Script(call("refund", input), say("Done.")), refunds(&done))
		contains(t, f.ends(f.run(werk.Completed), werk.CallRefused), "amount")
		equal(t, done.String(), "")
	}
}

func TestEqualNumbersAreEqualKeys(t *testing.T) {
	var done effects
	f := setup(t, nil, refunds(&done))
	f.callTool("refund", `{"amount":12.50}`, werk.Completed)
	for _, spelling := range []string{"12.50", "12.5", "125e-1", "0.1250E2"} {
		contains(t, f.callTool("refund", `{"amount":`+spelling+`}`, werk.Failed).Text, "already carried out")
	}
	f.callTool("refund", `{"amount":7e0}`, werk.Completed)
	equal(t, done.String(), "12.50 7")
}

func TestAKeyThatWasStoredAsWrittenStillHolds(t *testing.T) {
	for _, spelling := range []string{"12.50", "7e0"} {
		// This tool stores the key that format 1 made of the spelling.
		var done effects
		old := refunds(&done)
		old.Describe = func(context.Context, *werk.Call) (werk.Action, error) {
			return werk.Action{Once: werk.Once{Key: spelling}}, nil
		}
		input := fmt.Sprintf(`{"amount":%s}`, spelling)
		f := setup(t, nil, old)
		f.callTool("refund", input, werk.Completed)
		f.edit(func(a *werk.Agent) { a.Tools = []werk.Tool{refunds(&done)} })
		contains(t, f.callTool("refund", input, werk.Failed).Text, "already carried out")
	}
}

func TestEqualTextsAndLookedUpNumbersAreEqualKeys(t *testing.T) {
	var done effects
	balance := "12.50"
	refund := refunds(&done)
	refund.InputSchema = json.RawMessage(`{"type":"object","properties":{"id":{"type":"string","format":"uuid"},
		"to":{"type":"string","format":"email"},"at":{"type":"string","format":"date-time"},"note":{"type":"string"}}}`)
	refund.Lookups = []werk.Lookup{{ID: "balance", Tool: werk.NewTool("balance", "Reads.", werk.Read,
		func(context.Context, struct{}) (json.Number, error) { return json.Number(balance), nil })}}
	refund.Describe = func(_ context.Context, call *werk.Call) (werk.Action, error) {
		return werk.Action{Once: werk.Once{Key: string(call.Input) + string(call.Lookups["balance"])}}, nil
	}
	f := setup(t, nil, refund)
	const first = `{"id":"6f9619ff-8b86-d011-b42d-00c04fc964ff","to":"a@example.com","at":"2027-01-01T10:00:00Z","note":"x"}`
	f.callTool("refund", first, werk.Completed)
	balance = "12.5"
	for old, other := range map[string]string{"": "", "6f9619ff": "6F9619FF", "a@": "A@", "10:00:00Z": "11:00:00.0+01:00"} {
		contains(t, f.callTool("refund", strings.Replace(first, old, other, 1), werk.Failed).Text, "already carried out")
	}
	f.callTool("refund", strings.Replace(first, `"x"`, `"X"`, 1), werk.Completed)
}
