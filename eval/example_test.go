package eval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

func Example() {
	type job struct {
		ID string `json:"id"`
	}
	phase := werk.NewTool("get_phase", "Gets the phase.", werk.Read, func(context.Context, job) (string, error) { return "design", nil })
	// A scripted model stands in for a real one, such as anthropic.New("claude-sonnet-5").
	model := werktest.Script(werktest.Call("get_phase", `{"id":"0142"}`), werktest.Say("It is in design."))

	suite := &eval.Suite{Cases: []eval.Case{{
		Ask:   "What phase is the 0142 job in?",
		Calls: []eval.Expected{{Tool: "get_phase", Input: map[string]any{"id": "MEG-2026-0142"}}},
	}}}
	result, err := eval.Run(context.Background(), &werk.Agent{Model: model, Tools: []werk.Tool{phase}}, suite, eval.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d failed; change %s\n", result.Failed, result.Advice[0].Change)
	// Output: 1 failed; change the schema and examples of get_phase.id
}
