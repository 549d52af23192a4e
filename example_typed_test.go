package werk_test

import (
	"context"
	"fmt"
	"log"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func ExampleRunTyped() {
	ctx := context.Background()
	agent := &werk.Agent{Model: werktest.Script(werktest.Say(`{"number": "R-17", "email": "ada@example.com"}`))}

	invoice, _, err := werk.RunTyped[Invoice](ctx, agent, "Invoice R-17 went to ada@example.com.")

	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(invoice.Number)
	// Output: R-17
}
