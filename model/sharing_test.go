package model_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/werktest"
)

var ownerMark = regexp.MustCompile(`owner\d\d`)

// textOf begins alike for all owners, since a request finds a shared text by its beginning.
func textOf(owner string, lines int) string {
	return strings.Repeat("-", 40) + strings.Repeat(owner+" wrote \"<ü>\" \\ \u2028 🙂\n", lines)
}

// readsThenAnswers reads results until a conversation is too long to share its texts.
func readsThenAnswers(r *werktest.ServerRequest) reply {
	text := textOf(string(ownerMark.Find(r.Body)), 12)
	if r.Step == 4 {
		return reply{Text: text}
	}
	return reply{Text: text, Calls: calls{{Tool: "read", Input: fmt.Sprintf(`{"n":%d}`, r.Step)}}}
}

func TestRunsThatOverlapSendAndSeeOnlyTheirOwn(t *testing.T) {
	type ownerKey struct{}
	read := readTool("read", nil)
	read.Run = func(ctx context.Context, _ *werk.Call) (werk.Result, error) {
		return werk.Result{Text: textOf(ctx.Value(ownerKey{}).(string), 400)}, nil
	}
	eachProvider(t, func(t *testing.T, p provider) {
		server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: readsThenAnswers})
		shared := &werk.Agent{Model: p.on(t, server, model.Config{}), Tools: []werk.Tool{read}}
		var runs sync.WaitGroup
		for i := range 8 {
			owner, agent := fmt.Sprintf("owner%02d", i), shared
			if i%2 == 1 {
				agent = new(*shared)
				agent.Instructions, agent.Tools = textOf(owner, 12), slices.Clone(shared.Tools)
				agent.Tools[0].Description = "Reads for " + owner
			}
			runs.Go(func() { watchOwn(context.WithValue(t.Context(), ownerKey{}, owner), t, agent, owner) })
		}
		runs.Wait()
		for _, request := range server.Requests() {
			if owners := slices.Compact(ownerMark.FindAllString(string(request.Body), -1)); len(owners) != 1 {
				t.Errorf("a request holds texts of %v", owners)
			}
		}
	})
}

// watchOwn keeps a run's events, and checks at its end that none has changed since it was yielded.
func watchOwn(ctx context.Context, t *testing.T, agent *werk.Agent, owner string) {
	var kept []werk.Event
	var asYielded []json.RawMessage
	var live string
	for event, err := range agent.Stream(ctx, textOf(owner, 12)) {
		if err != nil {
			t.Error(err)
		}
		if event.Type == werk.EventDelta {
			live += event.Text
		}
		encoded, _ := json.Marshal(event)
		kept, asYielded = append(kept, event), append(asYielded, encoded)
	}
	if live != strings.Repeat(textOf(owner, 12), 5) {
		t.Errorf("%s saw %q", owner, live)
	}
	for i, event := range kept {
		if now, _ := json.Marshal(event); string(now) != string(asYielded[i]) {
			t.Errorf("an event was %.300s and is now %.300s", asYielded[i], now)
		}
	}
}
