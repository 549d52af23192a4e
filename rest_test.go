package werk_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func returns(name string, result werk.Result) werk.Tool {
	return werk.NewTool(name, "A tool.", werk.Read, func(context.Context, keyInput) (werk.Result, error) { return result, nil })
}

func TestALargeResultLivesBesideTheEvents(t *testing.T) {
	long := strings.Repeat("Grüße, ", 100_000) + "the end"
	value := json.RawMessage(`{"rows":["` + long + `"]}`)
	image := werk.Media{Type: "image/png", Data: make([]byte, 9<<20)}
	for name, result := range map[string]werk.Result{
		"text":           {Text: long, Value: json.RawMessage(`{"ok":true}`)},
		"value":          {Value: value},
		"text and value": {Text: "1 row", Value: value},
		"sources":        {Text: "Found:", Sources: []werk.Source{{Title: "a", Text: "short"}, {Title: "b", Text: long}, {Title: "c", Text: long}}},
		"images":         {Text: "Two scans", Media: []werk.Media{image, image}},
	} {
		t.Run(name, func(t *testing.T) {
			// The journal in memory keeps a result whole, so it shows what must not change.
			play := func(durable bool) (*fixture, *werktest.Model, *werk.Outcome) {
				m := werktest.Script(call("get", `{}`), call("read_result", `{"id":"call_1","search":"the end"}`), say("Done."))
				f := setup(t, m, returns("get", result))
				if durable {
					f.useSQLite()
				}
				return f, m, f.events(f.run(werk.Completed), werk.EventCallEnded)[0].Outcome
			}
			_, expected, kept := play(false)
			f, m, stored := play(true)
			equal(t, fmt.Sprint(m.Results()), fmt.Sprint(expected.Results()))
			if size := len(stored.Content()) + len(stored.Value); size > 30_000 || len(stored.Media) > 1 {
				t.Fatalf("the event has %d bytes and %d images", size, len(stored.Media))
			}
			whole, err := werk.WholeOutcome(t.Context(), f.Journal(), stored)
			is(t, err, nil)
			equal(t, whole, kept)
		})
	}
}

func TestTheRestOfAResultIsWholeForAPlanAndHoldsNoSecret(t *testing.T) {
	padding := strings.Repeat("x", 100_000)
	f := setup(t, nil, returns("get", werk.Result{Value: json.RawMessage(`["` + padding + `","hunter2hunter2"]`)}))
	f.edit(func(a *werk.Agent) { a.Secrets = []string{"hunter2hunter2"} })
	f.useSQLite()
	equal(t, string(f.callTool("get", `{}`, werk.Completed).Output), `["`+padding+`","[secret]"]`)
}

func TestARunEndsAtItsLimitOfStoredBytes(t *testing.T) {
	m := werktest.Script(manyCalls("get", 100))
	f := setup(t, m, returns("get", werk.Result{Text: strings.Repeat("x", 200_000)}))
	f.edit(func(a *werk.Agent) { a.Limits.StoredMiB = 1 })
	run := f.run(werk.Limit)
	equal(t, run.Limit, "storage")
	if started := len(f.events(run, werk.EventCallStarted)); started > 25 {
		t.Fatalf("%d calls ran", started)
	}
	f.edit(func(a *werk.Agent) { a.Model = always(say("Hello.")) })
	f.do(werk.Task{Thread: run.Thread}, werk.Completed)
}

func TestTouched(t *testing.T) {
	public := echo()
	public.Name, public.Public = "page", true
	records := echo()
	records.Name, records.Trusted = "records", true
	checked := new(effects).send()
	checked.Public, checked.Trusted, checked.Lookups = true, true, []werk.Lookup{{ID: "row", Tool: records}}
	intranet := returns("intranet", werk.Result{Text: "Plans", Private: true})
	intranet.Public = true
	probe := werk.NewTool("probe", "A tool.", werk.Read, func(ctx context.Context, _ keyInput) (string, error) {
		return fmt.Sprintf("%+v", werk.CallFrom(ctx).Touched()), nil
	})
	for name, want := range map[string]werk.Touched{
		"no_such_tool": {}, "page": {Outside: true}, "records": {Private: true},
		"send": {Private: true}, "intranet": {Outside: true, Private: true},
	} {
		m := werktest.Script(call(name, `{}`), call("probe", `{}`), say("Done."))
		setup(t, m, public, records, checked, intranet, probe).do(werk.Task{DryRun: true}, werk.Completed)
		equal(t, name+m.Results()[1].Text, fmt.Sprintf("%s%+v", name, want))
	}
}
