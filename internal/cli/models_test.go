package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/werktest"
)

const totalSchema = `{"type":"object","properties":{"total":{"type":"number"}},"required":["total"]}`

// rightAtTheSecondTry gives a typed answer only once it has been corrected.
func rightAtTheSecondTry(r *werktest.ServerRequest) werktest.ServerReply {
	if r.Step == 0 {
		return werktest.ServerReply{Text: `{"total":"much"}`}
	}
	return werktest.ServerReply{Text: `{"total":120.5}`}
}

func TestATypedAnswerOnEveryWayIn(t *testing.T) {
	t.Parallel()
	const want = `{"total":120.5}`
	o := scriptedOffice(t, rightAtTheSecondTry)
	o.write("agents/plain.yaml", "model: claude-sonnet-5-6")
	o.write("agents/typed.yaml", "model: claude-sonnet-5-6\noutput_schema: "+totalSchema)
	o.write("workflows/read.yaml", "steps: [{id: a, agent: typed, task: Read.}]")
	o.write("total.json", "\ufeff"+totalSchema)
	file := filepath.Join(o.dir, "total.json")
	for _, args := range [][]string{
		{"run", "typed", "Read."}, {"run", "plain", "Read.", "--output-schema", file}, {"workflow", "read", "{}"},
	} {
		if got := lastLine[werk.Summary](o.werk(0, append(args, "--json")...)).Output; string(got) != want {
			t.Errorf("%v gave %s", args, got)
		}
	}
	o.werk(0, "run", "typed", "Read.").has("does not fit", "/total", want)
	o.werk(2, "run", "plain", "Read.", "--output-schema", file+"x").has("output-schema")

	o.werk(0, "users", "add", "ada@example.com")
	token := lastLine[accounts.Credential](o.werk(0, "token", "--as", "ada@example.com", "--json")).Secret
	server := o.serving("serve")
	defer server.interrupt()
	run := server.call(token, "POST", "/runs", `{"agent":"plain","message":"Read.","output_schema":`+totalSchema+`}`)
	if got := server.call(token, "GET", "/runs/"+run.Get("run").Str+"?wait=30", "").Get("output").Raw; got != want {
		t.Errorf("HTTP gave %s", got)
	}
}

func TestCheckFindsWrongModelSettings(t *testing.T) {
	t.Parallel()
	const near = "{provider: anthropic, base_url: 'http://127.0.0.1:1', "
	for entry, want := range map[string]string{
		near + "params: {temperature: 0}}":                                                 "temperature",
		near + "model: claude-haiku-4-5, effort: low}":                                     "takes no effort",
		near + "api: responses}":                                                           "openai only",
		near + "fallback: spar}\n  spare: {provider: openai}":                              `did you mean "spare"`,
		near + "fallback: claude-sonnet-5-6}":                                              "leads back",
		near + "fallback: spare}\n  spare: {provider: bedrock, region: '${UNSET_REGION}'}": "UNSET_REGION",
	} {
		newOffice(t, entry).werk(2, "check").has(want)
	}
	o := scriptedOffice(t, clerk)
	o.write("agents/typed.yaml", "model: claude-sonnet-5-6\noutput_schema: {type: object, requird: [total]}")
	o.werk(2, "check").has("typed.yaml:2", `did you mean "required"`)
}

func TestTheTerminalShowsNotesAndWhichModelAnswered(t *testing.T) {
	t.Parallel()
	const note = "This invoice is overdue."
	o := scriptedOffice(t, clerk)
	server := werktest.NewServer(t, werktest.ServerConfig{Reply: func(r *werktest.ServerRequest) werktest.ServerReply {
		if r.Model == "claude-sonnet-5-6" {
			return werktest.ServerReply{StopReason: "refusal"}
		}
		reply := clerk(r)
		reply.Note = note
		return reply
	}})
	o.write("werk.yaml", fmt.Sprintf("models:\n  claude-sonnet-5-6: {provider: anthropic, base_url: %q, fallback: spare}\n"+
		"  spare: {provider: anthropic, base_url: %[1]q, model: claude-opus-5-6}", server.URL))
	shown := o.werk(3, "run", "office", `send_reminder {"number":"R-2026-0142"}`)
	shown.has("declined to answer", "claude-opus-5-6 takes over", note).lacks("cut off")
	o.werk(0, "pending").has(note)
	o.werk(0, "runs", o.pending()[0].Root).has("takes over", "step 2 · claude-opus-5-6", note)
}

func TestCheckLive(t *testing.T) {
	t.Parallel()
	const key = "sk-Kept1Out2Of3The4File"
	for status, refuses := range [][]werk.Feature{nil, {werk.FeatureExamples}} {
		server := werktest.NewServer(t, werktest.ServerConfig{
			Refuses: refuses, AllowRefusals: true,
			Reply: func(*werktest.ServerRequest) werktest.ServerReply {
				return werktest.ServerReply{Text: "Your key is " + key}
			},
		})
		o := newOffice(t, fmt.Sprintf("{provider: anthropic, base_url: %q, api_key: '${KEY}'}", server.URL), "KEY="+key)
		for _, folder := range []string{"integrations", "workflows"} {
			o.must(os.RemoveAll(filepath.Join(o.dir, folder)))
		}
		o.write("agents/office.yaml", "model: claude-sonnet-5-6\ntools: {files: true, todos: true}")
		o.werk(0, "check")
		if len(server.Requests()) > 0 {
			t.Fatal("a model was asked without --live")
		}
		file := filepath.Join(t.TempDir(), "exchange.json")
		shown := o.werk(status, "check", "--live", "--save", file).lacks(key)
		shown.has("✓ model claude-sonnet-5-6, a cache hit", "the definitions of office", " requests · ").has("may cost up to $0.")
		if refuses != nil {
			shown.has("✗ model claude-sonnet-5-6, input examples", "goes on without")
		}
		saved, err := os.ReadFile(file)
		o.must(err)
		exchanges := gjson.GetBytes(saved, "0.exchanges").Array()
		if len(exchanges) != len(server.Requests()) || strings.Contains(string(saved), key) {
			t.Errorf("%d of %d exchanges were saved, or the key", len(exchanges), len(server.Requests()))
		}
	}
}
