//go:build linux

package campaign

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
)

var python = flag.String("python", "", "a Python with bench/langgraph/requirements.txt installed")

const (
	stepsARun = 10
	workers   = 24
)

// quickWorld is a model with no latency and no checks, and a service with 2 KB answers.
func quickWorld(b *testing.B, beforeReply func()) (url string, project map[string]string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"key":%q,"text":%q}`, r.URL.Path, strings.Repeat("lorem ipsum ", 170))
			return
		}
		body, _ := io.ReadAll(r.Body)
		beforeReply()
		step := bytes.Count(body, []byte(`"tool_result"`))
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
		if step < stepsARun-1 {
			block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"look","input":{}}`, step)
			delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":"{\"key\":\"%d\"}"}`, step), "tool_use"
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range [][2]string{
			{"message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"claude-sonnet-5-6","content":[],"usage":{"input_tokens":100,"output_tokens":1}}`, step)},
			{"content_block_start", `,"index":0,"content_block":` + block}, {"content_block_delta", `,"index":0,"delta":` + delta}, {"content_block_stop", `,"index":0`},
			{"message_delta", `,"delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":20}`}, {"message_stop", ""},
		} {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
		}
	}))
	b.Cleanup(server.Close)
	return server.URL, map[string]string{
		"werk.yaml":                 fmt.Sprintf("models:\n  quick: {provider: anthropic, model: claude-sonnet-5-6, base_url: %q, api_key: not-a-real-key}\n", server.URL),
		"agents/desk.yaml":          "model: quick\ninstructions: Desk.\ntools: {integrations: [outside]}\n",
		"integrations/outside.yaml": "type: http\nbase_url: " + server.URL + "\ntools:\n  look: {effect: read, path: \"/look/{{ input.key }}\", description: A tool., input_schema: " + keySchema + "}\n",
	}
}

func onDatabase(b *testing.B, binary, database string, project map[string]string, nodes int) *stage {
	s := &stage{t: b, binary: binary, dir: b.TempDir(), direct: database, database: database}
	s.open(project, nodes)
	return s
}

func (s *stage) fetch(call, body string, into any) {
	response, err := s.send(s.t.Context(), call, body)
	if err == nil {
		defer response.Body.Close()
		if err = json.NewDecoder(response.Body).Decode(into); response.StatusCode >= 300 {
			err = fmt.Errorf("%s: %s", call, response.Status)
		}
	}
	if err != nil {
		s.t.Error(err)
	}
}

func (s *stage) begin() (run werk.Summary) {
	s.fetch("POST /runs", `{"agent":"desk","message":"Go."}`, &run)
	return run
}

func (s *stage) finish(run werk.Summary) werk.Summary {
	if s.fetch("GET /runs/"+run.ID+"?wait=60", "", &run); run.Status != werk.Completed || run.Steps != stepsARun {
		s.t.Errorf("the run is %s after %d steps: %s", run.Status, run.Steps, run.Text)
	}
	return run
}

// cpu returns the seconds of CPU that the nodes have used.
func (s *stage) cpu() (seconds float64) {
	for _, n := range s.nodes {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", n.cmd.Process.Pid))
		must(s.t, err)
		for _, field := range strings.Fields(string(stat))[13:15] {
			ticks, _ := strconv.ParseFloat(field, 64)
			seconds += ticks / 100
		}
	}
	return seconds
}

// BenchmarkDurableSteps runs the same job on werk and, with -python, on
// LangGraph: 24 runs at once, of ten streamed steps with a 2 KB HTTP read between
// them, each step synced to PostgreSQL's disk before the next. Use -benchtime 1x.
func BenchmarkDurableSteps(b *testing.B) {
	binary := build(b)
	server := testenv.StartPostgres(b, "fsync=on", "max_connections=200", "shared_preload_libraries=pg_stat_statements")
	url, project := quickWorld(b, func() {})

	// measure reports on a load, which returns the seconds of each run and its CPU.
	measure := func(b *testing.B, database string, load func() (runs []float64, cpu float64)) {
		conn, err := pgx.Connect(b.Context(), database)
		must(b, err)
		defer conn.Close(b.Context())
		_, err = conn.Exec(b.Context(), `CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()`)
		must(b, err)
		began := time.Now()
		runs, cpu := load()
		took, steps := time.Since(began), float64(len(runs)*stepsARun)
		var statements, logged float64
		must(b, conn.QueryRow(b.Context(), `SELECT sum(calls), sum(wal_bytes) FROM pg_stat_statements`).Scan(&statements, &logged))
		slices.Sort(runs)
		for unit, value := range map[string]float64{
			"ns/op": 0, "steps/s": steps / took.Seconds(), "statements/step": statements / steps, "WAL-KB/step": logged / 1000 / steps, "cpu-ms/step": cpu * 1000 / steps,
			"p50-ms/run": runs[len(runs)/2] * 1000, "p95-ms/run": runs[len(runs)*95/100] * 1000,
		} {
			b.ReportMetric(value, unit)
		}
	}

	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("werk/nodes=", nodes), func(b *testing.B) {
			s := onDatabase(b, binary, server.Database(b), project, nodes)
			s.finish(s.begin())
			measure(b, s.database, func() ([]float64, float64) {
				const each = 25
				runs, before := make([]float64, workers*each), s.cpu()
				var group sync.WaitGroup
				for worker := range workers {
					group.Go(func() {
						for i := range each {
							began := time.Now()
							s.finish(s.begin())
							runs[worker*each+i] = time.Since(began).Seconds()
						}
					})
				}
				group.Wait()
				return runs, s.cpu() - before
			})
		})
		b.Run(fmt.Sprint("langgraph/nodes=", nodes), func(b *testing.B) {
			if *python == "" {
				b.Skip("set -python")
			}
			database := server.Database(b)
			var starts []io.Writer
			var outputs []*bufio.Reader
			for range nodes {
				cmd := exec.Command(*python, "../../bench/langgraph/agent.py", url, database, fmt.Sprint(workers*5/nodes), fmt.Sprint(workers/nodes))
				cmd.Env, cmd.Stderr = []string{"LANGSMITH_TRACING=false", "LANGCHAIN_TRACING_V2=false"}, os.Stderr
				start, _ := cmd.StdinPipe()
				output, _ := cmd.StdoutPipe()
				must(b, cmd.Start())
				b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
				starts, outputs = append(starts, start), append(outputs, bufio.NewReader(output))
				_, err := outputs[len(outputs)-1].ReadString('\n')
				must(b, err)
			}
			measure(b, database, func() (runs []float64, cpu float64) {
				for _, start := range starts {
					fmt.Fprintln(start)
				}
				for _, output := range outputs {
					var result struct {
						Seconds []float64
						CPU     float64
					}
					must(b, json.NewDecoder(output).Decode(&result))
					runs, cpu = append(runs, result.Seconds...), cpu+result.CPU
				}
				return runs, cpu
			})
		})
	}
}

// BenchmarkTakeover kills a node while it advances 50 runs, and reports how
// long it takes until another has asked the model for the last of them.
func BenchmarkTakeover(b *testing.B) {
	const held = 50
	binary, server := build(b), testenv.StartPostgres(b)
	var worst time.Duration
	for b.Loop() {
		asked, answer := make(chan struct{}, 2*held*stepsARun), make(chan struct{})
		_, project := quickWorld(b, func() { asked <- struct{}{}; <-answer })
		s := onDatabase(b, binary, server.Database(b), project, 1)
		var runs []werk.Summary
		for range held {
			runs = append(runs, s.begin())
			<-asked
		}
		s.open(nil, 1)
		s.nodes[0].process.Kill()
		died := time.Now()
		s.nodes = s.nodes[1:]
		for range held {
			<-asked
		}
		worst = max(worst, time.Since(died))
		close(answer)
		for _, run := range runs {
			s.finish(run)
		}
		s.nodes[0].process.Stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worst.Seconds(), "worst-s")
}

// BenchmarkTenMillionEvents copies one real run of 31 events until there are ten
// million, opens 100,000 requests among them, and times pages through HTTP.
func BenchmarkTenMillionEvents(b *testing.B) {
	const threads = 323_000
	_, project := quickWorld(b, func() {})
	s := onDatabase(b, build(b), testenv.StartPostgres(b, "max_wal_size=2GB", "wal_level=minimal", "max_wal_senders=0", "full_page_writes=off").Database(b), project, 1)
	s.finish(s.begin())
	db := s.journal().DB()
	series := fmt.Sprintf(`, generate_series(1, %d) AS n`, threads)
	for _, statement := range []string{
		`INSERT INTO werk_threads SELECT 't' || lpad(n::text, 7, '0'), CASE WHEN n % 100 = 0 THEN owner ELSE 'u' || n % 100 END, agent, title, dry_run, run, seq, epoch, leased_until, due, created - n, updated - n FROM werk_threads` + series,
		`INSERT INTO werk_events SELECT 't' || lpad(n::text, 7, '0'), seq, body FROM generate_series(1, ` + fmt.Sprint(threads) + `) AS n, LATERAL (SELECT seq, body FROM werk_events WHERE thread > 't9' AND n > 0 OFFSET 0) AS one`,
		`INSERT INTO werk_runs SELECT 'r' || n, 't' || lpad(n::text, 7, '0'), 'r' || n, parent, CASE WHEN n % 100 = 0 THEN owner ELSE 'u' || n % 100 END, agent, dry_run, status, steps, input_tokens,
			cache_read_tokens, cache_write_tokens, output_tokens, cost_usd, elapsed, started - n, ended, message, text, ending FROM werk_runs` + series,
		`INSERT INTO werk_requests SELECT 'q' || id, thread, id, 'user:' || owner, started, 1,
			convert_to(json_build_object('id', 'q' || id, 'kind', 'approval', 'tool', 'pay', 'input', '{}'::json, 'thread', thread, 'run', id, 'root', id, 'owner', owner)::text, 'UTF8') FROM werk_runs LIMIT 100000`,
		`ANALYZE`,
	} {
		_, err := db.Exec(statement)
		must(b, err)
	}
	var events int
	must(b, db.QueryRow(`SELECT sum(seq) FROM werk_threads`).Scan(&events))
	for name, call := range map[string]func(i int) string{
		"thread":  func(i int) string { return fmt.Sprintf("GET /threads/t%07d/log", (i*7919%(threads/100)+1)*100) },
		"threads": func(int) string { return "GET /threads" },
		"inbox":   func(int) string { return "GET /requests" },
		"runs":    func(int) string { return "GET /runs" },
		"deep": func(i int) string {
			return fmt.Sprintf("GET /runs?status=completed&before=r%d", i*7919%(threads-100)+1)
		},
	} {
		b.Run(name, func(b *testing.B) {
			times := make([]float64, 200)
			for i := range times {
				var rows []json.RawMessage
				began := time.Now()
				if s.fetch(call(i), "", &rows); len(rows) < 30 {
					b.Fatalf("%s has %d rows", call(i), len(rows))
				}
				times[i] = time.Since(began).Seconds() * 1000
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)*95/100], "p95-ms")
			b.ReportMetric(float64(events), "events")
		})
	}
}
