package werk_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func TestAFewShortRowsStayJSONAndManyBecomeATable(t *testing.T) {
	const row = `{"number":"R-2026-0142","customer":"Meyer Bau GmbH","amount":1250.00}`
	for rows, wantsTable := range map[int]bool{2: false, 5: false, 20: true} {
		value := `{"rows":[` + strings.Repeat(row+",", rows-1) + row + `]}`
		find := werk.NewTool("find", "Finds invoices.", werk.Read, func(context.Context, struct{}) (json.RawMessage, error) {
			return json.RawMessage(value), nil
		})
		agent := werk.Agent{Model: werktest.Script(call("find", `{}`), say("Done.")), Tools: []werk.Tool{find}}
		var read string
		for event, err := range agent.Stream(t.Context(), "Go.") {
			if err != nil {
				t.Fatal(err)
			}
			if event.Outcome != nil {
				read = event.Outcome.Content()
			}
		}
		isTable := strings.HasPrefix(read, "rows (")
		if isTable != wantsTable || werktest.JSON(read) != value {
			t.Errorf("with %d rows, the model reads %s", rows, read)
		}
	}
}
