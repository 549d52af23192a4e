package cli

import (
	"encoding/json"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func TestAProgramInTheTerminalAndAsAWorkflow(t *testing.T) {
	t.Parallel()
	input, _ := json.Marshal(map[string]string{"code": `let rows;
for (let i = 0; i < 14; i++) ({ rows } = await tools.find_open_invoices({ customer: "Meyer" }));
chart({ title: "Open", x: "number", y: "amount", rows });
return sum(rows.map((row) => row.amount));`})
	o := scriptedOffice(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if r.Step > 0 {
			return werktest.ServerReply{Text: "Done."}
		}
		return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "run_program", Input: string(input)}}}
	})
	o.werk(0, "run", "office", "Go").has("4 more calls done", "Open: amount", "R-2026-0163 █████████ 389.5")
	run := lastLine[werk.Summary](o.werk(0, "run", "office", "Go", "--json"))
	o.werk(0, "workflow", "owed", "--from", run.ID).has("Wrote workflows/owed.yaml")
	o.werk(0, "workflow", "owed").has("1639.5")
}
