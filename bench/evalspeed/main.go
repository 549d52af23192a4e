// Command evalspeed times werk eval and promptfoo on the same cases, against
// the same Messages server on loopback, which answers at once.
//
//	go run ./evalspeed -werk PATH -promptfoo PATH
//
// Each case is one request with one tool, scored on the call's name and
// argument. Both run four cases at a time and store their results.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"
)

type object = map[string]any

const modelName = "claude-haiku-4-5"

var (
	jobNumber = regexp.MustCompile(`MEG-\d+`)
	schema    = object{"type": "object", "required": []string{"project_id"}, "properties": object{"project_id": object{"type": "string"}}}
	requests  atomic.Int64
)

func main() {
	werk := flag.String("werk", "werk", "the werk binary")
	promptfoo := flag.String("promptfoo", "promptfoo", "the promptfoo command")
	cases := flag.Int("cases", 1000, "the number of cases")
	flag.Parse()
	if err := compare(*werk, *promptfoo, *cases); err != nil {
		log.Fatal(err)
	}
}

func compare(werk, promptfoo string, cases int) error {
	server := httptest.NewServer(http.HandlerFunc(answer))
	defer server.Close()
	dir, err := os.MkdirTemp("", "evalspeed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeSuites(dir, server.URL, cases); err != nil {
		return err
	}
	var walls []time.Duration
	for _, line := range [][]string{ // each exits with an error unless every case passes
		{werk, "eval", "suite", "--parallel", "4", "--min-score", "1"},
		{promptfoo, "eval", "--config", "promptfoo.json", "--max-concurrency", "4", "--no-cache", "--no-table", "--no-progress-bar"},
	} {
		command := exec.Command(line[0], line[1:]...)
		command.Dir = dir
		command.Env = append(os.Environ(), "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=none", "PROMPTFOO_CONFIG_DIR="+dir,
			"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_SHARING=1", "PROMPTFOO_DISABLE_REMOTE_GENERATION=1")
		requests.Store(0)
		started := time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", line[0], err, output)
		}
		walls = append(walls, time.Since(started))
		cpu := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		fmt.Printf("%-10s %d requests, %.2f s, %.2f s of CPU\n", filepath.Base(line[0]), requests.Load(), walls[len(walls)-1].Seconds(), cpu.Seconds())
	}
	fmt.Printf("werk takes 1/%.1f of promptfoo's time\n", walls[1].Seconds()/walls[0].Seconds())
	return nil
}

func writeSuites(dir, url string, n int) error {
	const name, description = "get_project", "Returns one project."
	var cases, tests []object
	for i := range n {
		id := fmt.Sprintf("MEG-%d", i)
		ask := "What phase is " + id + " in?"
		cases = append(cases, object{"ask": ask, "calls": []object{{"tool": name, "input": object{"project_id": id}}}})
		tests = append(tests, object{"vars": object{"ask": ask}, "assert": []object{
			{"type": "contains-all", "value": []string{`"name":"` + name + `"`, `"project_id":"` + id + `"`}},
		}})
	}
	for path, content := range map[string]object{
		"agents/staff.yaml": {"model": modelName, "tools": object{"integrations": []string{"data"}}},
		"evals/suite.yaml":  {"steps": 1, "results": object{name: "design"}, "cases": cases},
		"integrations/data.yaml": {"type": "sql", "dsn": "sqlite:data.db", "tools": object{
			name: object{"effect": "read", "description": description, "input_schema": schema, "query": "SELECT :project_id"},
		}},
		"promptfoo.json": {"prompts": []string{"{{ask}}"}, "tests": tests, "providers": []object{{
			"id":     "anthropic:messages:" + modelName,
			"config": object{"apiBaseUrl": url, "tools": []object{{"name": name, "description": description, "input_schema": schema}}},
		}}},
	} {
		text, err := json.MarshalIndent(content, "", " ")
		path = filepath.Join(dir, path)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil {
			err = os.WriteFile(path, text, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// answer calls the tool with the job number in the request, streamed if that is asked for.
func answer(w http.ResponseWriter, r *http.Request) {
	requests.Add(1)
	body, _ := io.ReadAll(r.Body)
	var request struct{ Stream bool }
	if err := json.Unmarshal(body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	input := fmt.Sprintf(`{"project_id":"%s"}`, jobNumber.Find(body))
	const (
		message = `{"id":"msg_1","type":"message","role":"assistant","model":"` + modelName + `","content":[%s],"stop_reason":%s,"usage":{"input_tokens":50,"output_tokens":10}}`
		call    = `{"type":"tool_use","id":"toolu_1","name":"get_project","input":%s}`
	)
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, message, fmt.Sprintf(call, input), `"tool_use"`)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range [][2]string{
		{"message_start", `,"message":` + fmt.Sprintf(message, "", "null")},
		{"content_block_start", `,"index":0,"content_block":` + fmt.Sprintf(call, "{}")},
		{"content_block_delta", fmt.Sprintf(`,"index":0,"delta":{"type":"input_json_delta","partial_json":%q}`, input)},
		{"content_block_stop", `,"index":0`},
		{"message_delta", `,"delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":10}`},
		{"message_stop", ""},
	} {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
	}
}
