package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The files of the project. URL stands for the scripted model, which also serves the tools.
var files = map[string]string{
	"werk.yaml": `
models:
  scripted: {provider: anthropic, base_url: "URL", context: 10000000}
  windowed: {provider: anthropic, base_url: "URL", context: 200000}
pools:
  accounting: {teams: [accounting], timeout: 72h}
`,
	"agents/desk.yaml": `
model: scripted
instructions: Answer briefly.
limits: {steps: 1000}
tools: {integrations: [shop]}
`,
	"agents/reader.yaml": `
model: windowed
instructions: Answer briefly.
limits: {steps: 1000, time: 1h}
tools: {integrations: [archive]}
`,
	"integrations/archive.yaml": `
type: http
base_url: URL
tools:
  dump:
    effect: read
    description: Returns much text.
    path: /dump
    params: {bytes: "{{ input.bytes }}"}
    input_schema: {type: object, properties: {page: {type: integer}, bytes: {type: integer}}}
`,
	"integrations/shop.yaml": `
type: http
base_url: URL
tools:
  orders: {effect: read, description: Lists orders., path: /orders, input_schema: {type: object, properties: {page: {type: integer}}}}
  pay: {effect: write, approval: accounting, description: Pays., method: POST, path: /pay, input_schema: {type: object, properties: {page: {type: integer}}}}
`,
}

// A server is a werk serve process with two users, for whom it has API tokens.
type server struct {
	dir, url        string
	asker, approver string
	process         *exec.Cmd
	client          http.Client
}

func newServer(dir, modelURL string) *server {
	s := &server{dir: dir, client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}, Timeout: 5 * time.Minute}}
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(strings.ReplaceAll(text, "URL", modelURL)), 0o600))
	}
	token := func(user string, flags ...string) string {
		must(s.werk(append([]string{"users", "add", user}, flags...)...).Output())
		return strings.TrimSpace(string(must(s.werk("token", "--as", user).Output())))
	}
	s.asker, s.approver = token("ada@example.com"), token("bob@example.com", "--role", "admin", "--teams", "accounting")
	s.start()
	return s
}

func (s *server) werk(args ...string) *exec.Cmd {
	command := exec.Command(*binary, append([]string{"-C", s.dir}, args...)...)
	command.Env, command.Stderr = []string{"HOME=" + s.dir}, os.Stderr
	return command
}

func (s *server) start() {
	s.process = s.werk("serve", "--addr", "127.0.0.1:0", "--json")
	serverLog := must(os.Create(filepath.Join(s.dir, "log")))
	defer serverLog.Close()
	s.process.Stderr = serverLog
	output := must(s.process.StdoutPipe())
	must(0, s.process.Start())
	var announced struct{ URL string }
	must(0, json.NewDecoder(output).Decode(&announced))
	s.url = announced.URL + "/api/v1"
	s.call(s.asker, "GET", "/session", "")
}

func (s *server) stop() {
	s.client.CloseIdleConnections()
	must(0, s.process.Process.Signal(os.Interrupt))
	must(0, s.process.Wait())
}

func (s *server) proc(file string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Process.Pid, file))))
}

// memory returns a line of the process's status in MiB.
func (s *server) memory(key string) int {
	_, rest, _ := strings.Cut(s.proc("status"), key+":")
	return must(strconv.Atoi(strings.Fields(rest)[0])) >> 10
}

func (s *server) cpu() time.Duration {
	const user, system, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(s.proc("stat"))
	return time.Duration(must(strconv.Atoi(fields[user]))+must(strconv.Atoi(fields[system]))) * tick
}

func (s *server) open(token, method, path, body string) io.ReadCloser {
	request := must(http.NewRequest(method, s.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response := must(s.client.Do(request))
	if response.StatusCode >= 300 {
		log.Panicf("%s %s: %s", method, path, must(io.ReadAll(response.Body)))
	}
	return response.Body
}

func (s *server) call(token, method, path, body string) []byte {
	response := s.open(token, method, path, body)
	defer response.Close()
	return must(io.ReadAll(response))
}

type summary struct{ Run, Thread, Status, Text string }

func (s *server) begin(job string) summary { return s.ask("desk", "", job) }

// ask starts a new thread if none is given.
func (s *server) ask(agent, thread, job string) (run summary) {
	task := map[string]string{"agent": agent, "message": "job:" + job}
	if thread != "" {
		task["thread"] = thread
	}
	must(0, json.Unmarshal(s.call(s.asker, "POST", "/runs", string(must(json.Marshal(task)))), &run))
	return run
}

func (s *server) await(run summary, want string) {
	for run.Status = "running"; run.Status == "running"; {
		must(0, json.Unmarshal(s.call(s.asker, "GET", "/runs/"+run.Run+"?wait=60", ""), &run))
	}
	if run.Status != want {
		log.Panicf("a run is %s, not %s: %s", run.Status, want, run.Text)
	}
}
