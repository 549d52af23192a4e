package werk_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

type Invoice struct {
	Number string `json:"number"`
	Email  string `json:"email"`
}

type invoiceQuery struct {
	Customer string `json:"customer" jsonschema:"Company name as the user wrote it"`
}

type invoiceRef struct {
	Number string `json:"number" jsonschema:"The full invoice number" pattern:"^R-[0-9]{4}-[0-9]{4}$"`
}

func ExampleAgent_Run() {
	find := werk.NewTool("find_open_invoices", "Lists a customer's unpaid invoices.", werk.Read,
		func(ctx context.Context, q invoiceQuery) ([]Invoice, error) {
			return []Invoice{{Number: "R-2026-0142"}}, nil
		})
	model := werktest.Script(werktest.Call("find_open_invoices", `{"customer":"Meyer"}`), werktest.Say("Yes, R-2026-0142."))

	agent := werk.Agent{Model: model, Instructions: "You work in the back office.", Tools: []werk.Tool{find}}
	result, err := agent.Run(context.Background(), "Does Meyer have open invoices?")
	fmt.Println(result.Status, result.Text, err)
	// Output: completed Yes, R-2026-0142. <nil>
}

func ExampleAgent_Stream() {
	agent := werk.Agent{Model: werktest.Script(werktest.Say("Good morning."))}
	for event, err := range agent.Stream(context.Background(), "Hello") {
		if err != nil {
			log.Fatal(err)
		}
		if event.Type == werk.EventDelta {
			fmt.Print(event.Text)
		}
	}
	// Output: Good morning.
}

func reminderTool() werk.Tool {
	get := werk.NewTool("get_invoice", "Finds one open invoice.", werk.Read,
		func(ctx context.Context, in invoiceRef) ([]Invoice, error) {
			return []Invoice{{Number: in.Number, Email: "meyer@example.com"}}, nil
		})

	remind := werk.NewTool("send_reminder", "Mails a reminder for one invoice.", werk.Write,
		func(ctx context.Context, in invoiceRef) (string, error) {
			fmt.Println("sending to", werk.CallFrom(ctx).Action.Fields[0].Value)
			return "Sent.", nil
		})
	remind.InputExamples = werk.Examples(invoiceRef{Number: "R-2026-0142"})
	remind.Lookups = []werk.Lookup{{ID: "invoice", Tool: get, Expect: werk.ExpectOne,
		Input: func(ctx context.Context, call *werk.Call) (any, error) { return call.Input, nil }}}
	remind.Describe = func(ctx context.Context, call *werk.Call) (werk.Action, error) {
		var invoice Invoice
		err := call.Lookup("invoice", &invoice)
		return werk.Action{
			Title:  "Reminder for " + invoice.Number,
			Fields: []werk.Field{{Name: "To", Value: invoice.Email}},
			Once:   werk.Once{Key: invoice.Number, Within: 5 * 24 * time.Hour},
		}, err
	}
	return remind
}

func ExampleRunner() {
	ctx := context.Background()
	model := werktest.Script(werktest.Call("send_reminder", `{"number":"R-2026-0142"}`), werktest.Say("Done."))
	agent := &werk.Agent{Name: "office", Model: model, Tools: []werk.Tool{reminderTool()}}
	user := werk.User{ID: "u1"}

	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: werk.NewMemoryJournal()})
	run, _ := runner.Start(ctx, werk.Task{Agent: "office", Message: "Remind Meyer.", User: user})
	run, _ = runner.Advance(ctx, run.ID)
	fmt.Println(run.Status, "-", run.Pending[0].Action.Title)

	// Days later, perhaps in another process:
	_, _ = runner.Decide(ctx, run.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: user})
	run, _ = runner.Resume(ctx, run.ID)
	fmt.Println(run.Status, "-", run.Text)
	// Output:
	// waiting - Reminder for R-2026-0142
	// sending to meyer@example.com
	// completed - Done.
}
