package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/werk/werk"
)

// A durableJournal is not taken for the one in memory, so it gets large results beside its events.
type durableJournal struct{ werk.Journal }

func TestALargeResultIsWrittenWhole(t *testing.T) {
	text := strings.Repeat("\"Grüße\" 😀\n", 20_000)
	value, _ := json.Marshal([]string{text})
	for _, result := range []werk.Result{{Text: text}, {Value: value}, {Text: text, Value: value}} {
		get := func(context.Context, struct{}) (werk.Result, error) { return result, nil }
		agent := &werk.Agent{Tools: []werk.Tool{werk.NewTool("get", "A tool.", werk.Read, get)}}
		journal := durableJournal{werk.NewMemoryJournal()}
		runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: journal})
		run, err := runner.Start(t.Context(), werk.Task{Tool: "get", Input: []byte(`{}`)})
		if err == nil {
			run, err = runner.Advance(t.Context(), run.ID)
		}
		var out bytes.Buffer
		if err == nil {
			err = WriteList(t.Context(), &out, journal, ReadAll(t.Context(), journal, run.Thread))
		}
		var events []werk.Event
		if err == nil {
			err = json.Unmarshal(out.Bytes(), &events)
		}
		if err != nil {
			t.Fatal(err)
		}
		got := events[len(events)-2].Outcome
		if !reflect.DeepEqual(got, &werk.Outcome{Status: werk.CallDone, Result: result}) {
			t.Errorf("the outcome has %d bytes of text and %d of value", len(got.Text), len(got.Value))
		}
	}
}
