package model_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/model"
	"github.com/werk/werk/werktest"
)

// With -v, these tests print the figures in docs/benchmarks.md.

// paging calls the page tool once a step, and answers in the last.
func paging(steps int) func(*werktest.ServerRequest) reply {
	var step atomic.Int64
	return func(*werktest.ServerRequest) reply {
		if n := step.Add(1); n < int64(steps) {
			return reply{Text: "On to the next page.", Calls: calls{{Tool: "page", Input: fmt.Sprintf(`{"n":%d}`, n)}}}
		}
		return reply{Text: "Done."}
	}
}

func pagingAgent(m werk.Model, resultBytes int) *werk.Agent {
	agent := &werk.Agent{
		Model: m, Instructions: "Go through the records page by page.",
		Tools: []werk.Tool{page(resultBytes)}, Limits: werk.Limits{Steps: 1000, CostUSD: 1000},
	}
	for i := range 19 {
		tool := readTool(fmt.Sprintf("other_%d", i), nil)
		tool.Description = strings.Repeat("Reads something else. ", 10)
		agent.Tools = append(agent.Tools, tool)
	}
	return agent
}

// billedShare is the input's cost against the same input with no cache, where a read costs the given share.
func billedShare(u werktest.ServerUsage, read float64) float64 {
	return (float64(u.Input) + 1.25*float64(u.CacheWrite) + 2*float64(u.CacheWrite1h) + read*float64(u.CacheRead)) / float64(u.TotalInput())
}

func eachReadsTheOneBefore(t *testing.T, requests []*werktest.ServerRequest) {
	t.Helper()
	for i, r := range requests {
		if r.Markers < 1 || r.Markers > 4 {
			t.Errorf("request %d has %d markers", i, r.Markers)
		}
		if i > 0 && r.Usage.CacheRead != requests[i-1].Usage.TotalInput() {
			t.Errorf("request %d: %+v after %+v", i, r.Usage, requests[i-1].Usage)
		}
	}
}

func TestCostOf40Steps(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: paging(40)})
	summary := mustComplete(t, pagingAgent(direct.on(t, server, model.Config{}), 2000))
	eachReadsTheOneBefore(t, server.Requests())
	usage := server.Usage()
	t.Logf("%d input tokens; billed %.3f of the uncached cost with reads at a twentieth, %.3f at a tenth", usage.TotalInput(), billedShare(usage, 0.05), billedShare(usage, 0.1))
	if billedShare(usage, 0.1) > 0.2 || summary.Usage.TotalInput() != usage.TotalInput() {
		t.Errorf("the server counted %+v, and the run %+v", usage, summary.Usage)
	}
}

func TestCostOf300StepsInASmallerWindow(t *testing.T) {
	const steps, window = 300, 200_000
	// Where old results are free to resend, only the window forces a trim.
	for name, price := range map[string]*werk.Price{"list price": nil, "free": {}} {
		t.Run(name, func(t *testing.T) {
			var step atomic.Int64
			next := paging(steps)
			server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Window: window, Reply: func(r *werktest.ServerRequest) reply {
				step.Add(1)
				return next(r)
			}})
			first := pagingAgent(direct.on(t, server, model.Config{Context: window, Price: price}), 8000)
			reworded := *first
			reworded.Instructions = "Go through the records, and be quick."
			switchedOff := reworded
			switchedOff.Tools = first.Tools[:10]
			byThird, resets := []*werk.Agent{first, &reworded, &switchedOff}, 0
			runner := werk.NewRunner(werk.Config{
				Agents: func(context.Context, string, werk.User) (*werk.Agent, error) {
					return byThird[step.Load()/110], nil
				},
				OnEvent: func(e werk.Event) {
					if e.Type == werk.EventReset {
						resets++
					}
				},
			})
			summary, err := runner.Start(t.Context(), werk.Task{Message: "Go on."})
			if err == nil {
				summary, err = runner.Advance(t.Context(), summary.ID)
			}
			requests := server.Requests()
			if err != nil || summary.Status != werk.Completed || len(requests) != steps {
				t.Fatalf("%s after %d requests: %s (%v)", summary.Status, len(requests), summary.Text, err)
			}
			if requests[150].System != reworded.Instructions || len(requests[250].Tools) >= len(requests[150].Tools) {
				t.Error("the changes did not reach the model")
			}
			largest := slices.MaxFunc(requests, func(a, b *werktest.ServerRequest) int { return a.Usage.TotalInput() - b.Usage.TotalInput() })
			t.Logf("%d resets, largest request %d tokens, %d in all, $%.2f", resets, largest.Usage.TotalInput(), server.Usage().TotalInput(), summary.Usage.CostUSD)
			if resets > steps/10 {
				t.Errorf("%d resets are not trimming in bulk", resets)
			}
		})
	}
}

func TestCostOfALargeCatalogue(t *testing.T) {
	listed, err := os.ReadFile(filepath.Join(testenv.Data(t, "mcp-github"), "tools.json"))
	if err != nil {
		t.Fatal(err)
	}
	var tools []werk.Tool
	for _, entry := range gjson.GetBytes(listed, "tools").Array() {
		tool := readTool(entry.Get("name").Str, nil)
		tool.Description, tool.InputSchema, tool.InputExamples = entry.Get("description").Str, json.RawMessage(entry.Get("inputSchema").Raw), nil
		tools = append(tools, tool)
	}
	firstRequest := func(limits werk.Limits) *werktest.ServerRequest {
		server := scripted(t, reply{Text: "Hello."})
		mustComplete(t, &werk.Agent{Model: direct.on(t, server, model.Config{}), Tools: tools, Limits: limits})
		return server.Requests()[0]
	}
	whole, deferred := firstRequest(werk.Limits{ToolTokens: -1}), firstRequest(werk.Limits{})
	t.Logf("%d tools: %d tokens (%d bytes) when loaded, %d (%d) when deferred", len(tools), whole.Usage.TotalInput(), len(whole.Body), deferred.Usage.TotalInput(), len(deferred.Body))
	if len(tools) != 117 || 5*deferred.Usage.TotalInput() > whole.Usage.TotalInput() || 5*len(deferred.Body) > len(whole.Body) {
		t.Error("the first request is not five times smaller")
	}
}

func TestTheCacheHoldsAcrossMinutesAndRestarts(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: callThenAnswer})
	th, now := thread{journal: werk.NewMemoryJournal()}, time.Date(2027, 1, 4, 23, 58, 0, 0, time.UTC)
	for i := range 4 {
		th.turn(t, pagingAgent(direct.on(t, server, model.Config{}), 2000), now.Add(time.Duration(i)*time.Minute))
		server.Skip(time.Minute)
	}
	eachReadsTheOneBefore(t, server.Requests())
}

func TestTheCacheAfterALongWait(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: callThenAnswer})
	th, agent := thread{journal: werk.NewMemoryJournal()}, pagingAgent(direct.on(t, server, model.Config{}), 2000)
	for _, wait := range []time.Duration{30 * time.Minute, 72 * time.Hour, 0} {
		th.turn(t, agent, time.Time{})
		server.Skip(wait)
	}
	requests := server.Requests()
	if shared := requests[0].Usage.CacheWrite1h; shared == 0 || requests[2].Usage.CacheRead != shared || requests[4].Usage.CacheRead != 0 {
		t.Errorf("first %+v, half an hour on %+v, days on %+v", requests[0].Usage, requests[2].Usage, requests[4].Usage)
	}
	for pair := range slices.Chunk(requests, 2) {
		eachReadsTheOneBefore(t, pair)
	}
}

// The turn has more blocks than a marker looks back, even if its calls count as one.
func TestTheCacheHoldsAfterAWideTurn(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Reply: func(*werktest.ServerRequest) reply { return reply{Text: "Done."} }})
	m, p := direct.on(t, server, model.Config{}), prompt()
	p.Messages[0].Blocks[0].Text = strings.Repeat("Look all of them up. ", 200)
	for turn := range 3 {
		if _, err := m.Generate(t.Context(), p, nil); err != nil {
			t.Fatal(err)
		}
		asks, answers := werk.Message{Role: werk.RoleAssistant}, werk.Message{Role: werk.RoleUser}
		for i := range 30 {
			id := fmt.Sprintf("call_%d_%d", turn, i)
			asks.Blocks = append(asks.Blocks, werk.Block{Type: werk.BlockText, Text: "Next."}, werk.Block{Type: werk.BlockCall, ID: id, Name: "page", Input: []byte("{}")})
			answers.Blocks = append(answers.Blocks, werk.Block{Type: werk.BlockResult, ID: id, Text: "A page."})
		}
		p.Messages = append(p.Messages, asks, answers)
	}
	eachReadsTheOneBefore(t, server.Requests())
}

func TestACacheThatKeepsMissingIsReported(t *testing.T) {
	for _, wait := range []time.Duration{0, 2 * time.Hour} {
		var server atomic.Pointer[werktest.Server]
		next := paging(12)
		server.Store(werktest.NewServer(t, werktest.ServerConfig{Reply: func(r *werktest.ServerRequest) reply {
			server.Load().Skip(wait) // on the server's clock only, so the misses have no cause that werk knows
			return next(r)
		}}))
		warnings := 0
		for event, err := range pagingAgent(direct.on(t, server.Load(), model.Config{}), 8000).Stream(t.Context(), "Go on.") {
			if err != nil {
				t.Fatal(err)
			}
			if event.Type == werk.EventWarning {
				warnings++
			}
		}
		if want := min(int(wait), 1); warnings != want {
			t.Errorf("%d warnings, want %d", warnings, want)
		}
	}
}

func TestThinkingGoesBackUnchangedAfterAReload(t *testing.T) {
	const thought = "If a < b && c > \"d\",\n\tthen ü \u2028 holds."
	server := scripted(t, reply{Note: thought, Calls: calls{{Tool: "page", Input: `{"n":1}`}, {Tool: "page", Input: `{"n":2}`}}}, reply{Text: "Done."}, reply{Text: "Again."})
	th := thread{journal: werk.NewMemoryJournal()}
	for range 2 {
		th.turn(t, pagingAgent(direct.on(t, server, model.Config{}), 100), time.Time{})
	}
	sent := gjson.GetBytes(server.Requests()[1].Body, "messages.1")
	if sent.Get("content.1.thinking").Str != thought || !bytes.Contains(lastRequest(server).Body, []byte(sent.Raw)) {
		t.Errorf("sent %s, and later %s", sent.Raw, lastRequest(server).Body)
	}
}
