package workflows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/workflows"
)

func Example() {
	type person struct {
		Name string `json:"name"`
	}
	greet := werk.NewTool("greet", "Words a greeting.", werk.Read, func(_ context.Context, p person) (string, error) { return "Hello, " + p.Name, nil })

	workflow, err := workflows.New(workflows.Env{Name: "greetings"}, workflows.Config{
		Steps:  []workflows.Step{{ID: "each", ForEach: json.RawMessage(`["Ada", "Bob"]`), Tool: "greet", Input: json.RawMessage(`{"name": "{{ item }}"}`)}},
		Output: json.RawMessage(`"{{ steps.each.map(e, e.result) }}"`),
	})
	if err != nil {
		log.Fatal(err)
	}
	agent := workflow.Agent(workflows.Resources{Tools: map[string]werk.Tool{"greet": greet}})
	ctx, runner := context.Background(), werk.NewRunner(werk.Config{Agents: werk.Agents(agent)})

	task, _ := workflow.Task(nil)
	run, err := runner.Start(ctx, task)
	if err == nil {
		run, err = runner.Advance(ctx, run.ID)
	}
	fmt.Println(run.Text, err)
	// Output: ["Hello, Ada","Hello, Bob"] <nil>
}
