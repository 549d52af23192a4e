package werk_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func TestFindToolsSearchesByMeaningOrSaysThatItCannot(t *testing.T) {
	for _, c := range []struct {
		query, want string
		failure     error
		costUSD     float64
	}{
		{"holiday", "Loaded: tool_4", nil, 0.25},
		{"s3cret-key", "Loaded: tool_4, tool_5", nil, 0.25},
		{"tool_2", "Loaded: tool_2", nil, 0},
		{"leave", "Loaded: tool_4\nSearch by meaning is not available now, so this search went by words alone.",
			errors.New("host.internal is down"), 0.25},
	} {
		model := werktest.Script(werktest.Call("find_tools", fmt.Sprintf(`{"query":%q}`, c.query)), werktest.Say("Done."))
		agent := &werk.Agent{Model: model, Limits: werk.Limits{ToolTokens: 1}, Secrets: []string{"s3cret-key"}}
		for i, subject := range []string{"orders", "invoices", "stock", "mail", "leave", "s3cret-key"} {
			read := func(context.Context, struct{}) (string, error) { return "", nil }
			agent.Tools = append(agent.Tools, werk.NewTool(fmt.Sprint("tool_", i), "Lists "+subject+".", werk.Read, read))
		}
		agent.Likeness = func(_ context.Context, query string, texts []string) ([]float32, werk.Usage, error) {
			if strings.Contains(fmt.Sprint(query, texts), "s3cret") {
				t.Errorf("a secret is in %q or %q", query, texts)
			}
			likeness := make([]float32, len(texts))
			likeness[slices.Index(texts, "tool 4: Lists leave.")] = 1
			return likeness, werk.Usage{CostUSD: 0.25}, c.failure
		}
		got, costUSD := "", 0.0
		for event, err := range agent.Stream(t.Context(), "How many days are left?") {
			if err != nil {
				t.Fatal(err)
			}
			if event.Outcome != nil {
				got = event.Outcome.Text
			}
			if event.Usage != nil {
				costUSD += event.Usage.CostUSD
			}
		}
		if got != c.want || costUSD != c.costUSD {
			t.Errorf("%s: got %q for $%g", c.query, got, costUSD)
		}
	}
}
