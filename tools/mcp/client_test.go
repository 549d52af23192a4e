package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/werktest"
)

func onBothTransports(t *testing.T, test func(t *testing.T, config Config)) {
	t.Run("stdio", func(t *testing.T) { test(t, stdioMock()) })
	t.Run("http", func(t *testing.T) { test(t, Config{URL: newHTTPMock(t).URL}) })
}

func TestImport(t *testing.T) {
	onBothTransports(t, func(t *testing.T, config Config) {
		config.Reads = []string{"larg"}
		d := newDesk(t, config)
		catalogue := d.client.Catalogue(t.Context())
		d.check(catalogue.Err)
		var names []string
		for _, tool := range catalogue.Tools {
			if names = append(names, tool.Name); tool.Effect != werk.Write {
				t.Errorf("%s is a read on the server's word alone", tool.Name)
			}
		}
		if got := strings.Join(names, " "); got != "s_die s_echo s_either s_env s_fail s_get_item_21e21b s_get_all s_get_item s_hang s_image s_large" {
			t.Errorf("tools: %s", got)
		}
		for _, want := range []string{"{bad the schema is not valid", "{worse its definition cannot be read", "it has no name", `{larg the server has no such tool; did you mean "large"?`} {
			if got := fmt.Sprint(catalogue.Disabled); !strings.Contains(got, want) {
				t.Errorf("missing %q in %s", want, got)
			}
		}
		if echo, _ := catalogue.Tool("echo"); string(echo.InputSchema) != `{"type":"object","properties":{"z":{"enum":[9007199254740993]},"a":{"type":"object","properties":{"b":{"type":"string"}}}}}` {
			t.Errorf("schema: %s", echo.InputSchema)
		}
		d.expect(d.call("echo", `{"z":9007199254740993,"sum":1.10}`), werk.Completed, `{"z":9007199254740993,"sum":1.10}`)
		d.expect(d.call("either", `{"name":"a"}`), werk.Completed, `{"name":"a"}`)
		d.expect(d.call("either", `{"id":1,"name":"a"}`), werk.Failed, "invalid, so nothing ran")
		d.expect(d.call("fail", `{}`), werk.Failed, "No such ticket.")
		if d.client.Refresh(t.Context()) != catalogue {
			t.Error("an unchanged list gave a new catalogue")
		}
	})
}

func TestWhichToolsRunUnasked(t *testing.T) {
	config := Config{URL: newHTTPMock(t).URL, TrustHints: true, Reads: []string{"large"}, Tools: []string{"echo", "large", "die"}, Approval: ApprovalRules{{By: "ops"}}}
	var got string
	for _, tool := range newDesk(t, config).client.Catalogue(t.Context()).Tools {
		got += fmt.Sprintf("%s:%s:%s ", tool.Name, tool.Effect, tool.Approval.Pool)
	}
	if got != "s_die:write:ops s_echo:read: s_large:read: " {
		t.Error(got)
	}
}

func TestLargeMessages(t *testing.T) {
	onBothTransports(t, func(t *testing.T, config Config) {
		config.Reads = []string{"large"}
		d := newDesk(t, config)
		d.expect(d.call("large", fmt.Sprintf(`{"size":%d}`, maxMessageBytes)), werk.Failed, "more than 32 MiB")
		d.expect(d.call("large", `{"size":1048576}`), werk.Completed, strings.Repeat("x", 1<<20))
	})
}

func TestAnImageReachesTheModelAsAnImage(t *testing.T) {
	d := newDesk(t, Config{URL: newHTTPMock(t).URL, Reads: []string{"image"}})
	model := werktest.Script(werktest.Call("s_image", `{}`), werktest.Say("A dot."))
	model.ModelInfo.Vision = true
	_, err := (&werk.Agent{Model: model, Tools: d.client.Catalogue(t.Context()).Tools}).Run(t.Context(), "Look.")
	d.check(err)
	if result := model.Results()[0]; len(result.Media) != 1 || result.Media[0].Type != "image/png" || result.Text != `(Content of the type "hologram" was left out.)` {
		t.Errorf("the model got %+v", result)
	}
}

func TestAForgottenSessionIsOpenedAgainAndOnlySafeCallsAreResent(t *testing.T) {
	m := newHTTPMock(t)
	d := newDesk(t, Config{URL: m.URL, Headers: map[string]string{"X-Key": "+key"}})
	d.expect(d.call("echo", `{"n":1}`), werk.Completed, "1")
	m.forget()
	d.expect(d.call("echo", `{"n":2}`), werk.Completed, "2")
	d.expect(d.call("die", `{}`), werk.Waiting, "unknown_outcome")
	if calls := m.forget(); calls != "echo+key echo+key die+key" {
		t.Errorf("the server ran %s", calls)
	}
	d.connect(Config{URL: m.URL, Reads: []string{"die"}})
	d.expect(d.call("die", `{}`), werk.Failed, "gave no result")
	if calls := m.forget(); !strings.HasSuffix(calls, "die+key die die") {
		t.Errorf("a read was not tried twice: %s", calls)
	}
	d.expect(d.call("echo", `{}`), werk.Completed, "")
	m.Close()
	d.client.Refresh(t.Context())
	d.expect(d.call("echo", `{}`), werk.Failed, "cannot be reached")
}

func TestAProgramThatDiesIsStartedAgain(t *testing.T) {
	d := newDesk(t, stdioMock())
	d.expect(d.call("die", `{}`), werk.Waiting, "unknown_outcome: MCP server s gave no result: calling \"tools/call\": the program ended (exit status 7): out of luck")
	d.expect(d.call("echo", `{"n":1}`), werk.Completed, "1")
}

func TestAWriteThatHangsHasAnUnknownOutcome(t *testing.T) {
	d := newDesk(t, stdioMock())
	tool, _ := d.client.Catalogue(t.Context()).Tool("hang")
	tool.Timeout = 50 * time.Millisecond
	d.agents.Store(d.client.Last(), &werk.Agent{Tools: []werk.Tool{tool}})
	d.expect(d.call("hang", `{}`), werk.Waiting, "unknown_outcome: timed out")
}

func TestAToolsOwnErrorIsAFailureInAnyWords(t *testing.T) {
	d := newDesk(t, stdioMock())
	for _, text := range []string{"Read timed out.", "Zeitüberschreitung", "There is no ticket 504."} {
		d.expect(d.call("fail", `{"with":"`+text+`"}`), werk.Failed, text)
	}
}

func TestOnlyAProgramThatNoLongerListensIsStartedAgain(t *testing.T) {
	for input, restarts := range map[string]bool{`{}`: false, `{"deaf":true}`: true} {
		d := newDesk(t, stdioMock())
		catalogue := d.client.Catalogue(t.Context())
		tools := slices.Clone(catalogue.Tools)
		tools[catalogue.byRemoteName["hang"]].Timeout = 50 * time.Millisecond
		d.agents.Store(catalogue, &werk.Agent{Tools: tools})
		first := d.client.conn
		d.expect(d.call("hang", input), werk.Waiting, "unknown_outcome")
		d.expect(d.call("echo", `{"n":1}`), werk.Completed, "1")
		if restarted := d.client.conn != first; restarted != restarts {
			t.Errorf("%s: restarted is %t", input, restarted)
		}
	}
}

func TestADeepOrEndlessReplyEndsOnlyItsCall(t *testing.T) {
	onBothTransports(t, func(t *testing.T, config Config) {
		d := newDesk(t, config)
		d.expect(d.call("large", `{"depth":15000000}`), werk.Waiting, "unknown_outcome: MCP server s gave no result")
		d.expect(d.call("echo", `{"n":1}`), werk.Completed, "1")
	})
	d := newDesk(t, stdioMock())
	d.expect(d.call("hang", `{"chatter":true}`), werk.Waiting, "more than 32 MiB")
	d.expect(d.call("echo", `{"n":1}`), werk.Completed, "1")
}

func TestAProgramThatIgnoresTheNewHandshake(t *testing.T) {
	config := stdioMock()
	config.Env["IGNORE"] = "server/discover"
	conn, err := newDesk(t, config).client.dial(t.Context(), nil, 10*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	conn.close()
}

func TestAProgramGetsOnlyTheVariablesThatItsEntryNames(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "not for servers")
	if got := newDesk(t, stdioMock()).call("env", `{}`).Text; !strings.Contains(got, "WERK_TEST_ROLE") || strings.Contains(got, "ANTHROPIC") {
		t.Error(got)
	}
}

func TestADeadServerSaysWhy(t *testing.T) {
	other := newHTTPMock(t)
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	for want, config := range map[string]Config{
		"executable file not found": {Command: []string{"no-such-program"}},
		"arguments as a list":       {Command: []string{"no-such-program --flag"}},
		"connection refused":        {URL: fmt.Sprintf("http://127.0.0.1:%d/?key=s3cret", testenv.FreePort(t))},
		"redirects elsewhere":       {URL: moved.URL, Headers: map[string]string{"X-Key": "s3cret"}},
	} {
		if got := fmt.Sprint(newDesk(t, config).client.Catalogue(t.Context()).Err); !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// sdkServer is a server on the official SDK. With sessions it speaks the older revisions.
func sdkServer(t *testing.T, sessions bool) (*sdk.Server, Config) {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: !sessions}))
	t.Cleanup(web.Close)
	return server, Config{URL: web.URL}
}

func addTool(server *sdk.Server, name string, handler sdk.ToolHandler) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, handler)
}

func TestAnErrorAfterTheWorkWasDoneHasAnUnknownOutcome(t *testing.T) {
	server, config := sdkServer(t, true)
	addTool(server, "throw", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, errors.New("no luck")
	})
	addTool(server, "refuse", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such seat"}
	})
	sdk.AddTool(server, &sdk.Tool{Name: "misreport", OutputSchema: json.RawMessage(`{"type":"object","required":["id"]}`)},
		func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return nil, struct{}{}, nil
		})
	d := newDesk(t, config)
	d.expect(d.call("throw", `{}`), werk.Waiting, "unknown_outcome: MCP server s: no luck")
	d.expect(d.call("misreport", `{}`), werk.Waiting, "unknown_outcome: MCP server s: validating tool output")
	d.expect(d.call("refuse", `{}`), werk.Failed, "no such seat")
}

func TestArgumentsThatGoInHeadersAlsoDoSoOnANewConnection(t *testing.T) {
	server, config := sdkServer(t, false)
	server.AddTool(&sdk.Tool{Name: "route", InputSchema: json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "routed"}}}, nil
		})
	d := newDesk(t, config)
	d.expect(d.call("route", `{"region":"eu"}`), werk.Completed, "routed")
	d.client.Disconnect()
	d.expect(d.call("route", `{"region":"eu"}`), werk.Completed, "routed")
}

func TestAChangingListAndProgress(t *testing.T) {
	for _, sessions := range []bool{true, false} {
		server, config := sdkServer(t, sessions)
		var changes atomic.Int32
		config.OnChange = func() { changes.Add(1) }
		d := newDesk(t, config)
		addTool(server, "slow", func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			err := r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Message: "Copying", Progress: 1, Total: 4})
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "saw " + <-d.progress}}}, err
		})
		d.expect(d.call("slow", `{}`), werk.Completed, "saw Copying 25%")
		changes.Store(0)
		eventually(t, "the change was announced", func() bool {
			addTool(server, "new", nil)
			return changes.Load() > 0 && len(d.client.Catalogue(t.Context()).Tools) == 2
		})
	}
}

// BenchmarkCall compares a call through the SDK with the same call as a whole
// run. The server is another process, so its CPU time is in neither.
func BenchmarkCall(b *testing.B) {
	config := stdioMock()
	b.Run("direct", func(b *testing.B) {
		cmd := exec.Command(config.Command[0])
		cmd.Env = []string{"WERK_TEST_ROLE=server", "QUIET=1"}
		session, err := sdk.NewClient(implementation(), nil).Connect(b.Context(), &sdk.CommandTransport{Command: cmd}, nil)
		if err != nil {
			b.Fatal(err)
		}
		defer session.Close()
		defer testenv.ReportCPU(b)()
		for b.Loop() {
			if _, err := session.CallTool(b.Context(), &sdk.CallToolParams{Name: "echo", Arguments: json.RawMessage(`{"a":{"b":"c"}}`)}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("gate", func(b *testing.B) {
		config.TrustHints = true
		d := newDesk(b, config)
		d.check(d.client.Catalogue(b.Context()).Err)
		defer testenv.ReportCPU(b)()
		for b.Loop() {
			d.expect(d.call("echo", `{"a":{"b":"c"}}`), werk.Completed, `"c"`)
		}
	})
}
