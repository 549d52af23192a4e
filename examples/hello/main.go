// Command hello is the smallest agent with a tool. It needs ANTHROPIC_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/werk/werk"
	"github.com/werk/werk/model/anthropic"
)

type invoiceQuery struct {
	Customer string `json:"customer" jsonschema:"Company name as the user wrote it"`
}

const description = "Lists the numbers of a customer's unpaid invoices. " +
	"Use it when someone asks what a customer owes. " +
	"Do not use it for paid invoices. It does not return amounts."

var openInvoices = map[string][]string{"Meyer": {"R-2026-0142", "R-2026-0157"}}

func main() {
	ctx := context.Background()
	find := werk.NewTool("find_open_invoices", description, werk.Read,
		func(ctx context.Context, q invoiceQuery) ([]string, error) { return openInvoices[q.Customer], nil })
	agent := werk.Agent{
		Model:        anthropic.New("claude-sonnet-5-6"),
		Instructions: "You work in the back office.",
		Tools:        []werk.Tool{find},
	}
	result, err := agent.Run(ctx, "Does Meyer have open invoices?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
}
