package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/werktest"
)

// onLoopback keeps a Node program, which would listen on every interface, to this machine.
const onLoopback = `NODE_OPTIONS=--import="data:text/javascript,import{Server}from'node:net';const bind=Server.prototype._listen2;` +
	`Server.prototype._listen2=function(host,port,family,...rest){bind.call(this,'127.0.0.1',port,4,...rest)}"`

func referenceServer(t *testing.T, name string) string {
	return testenv.Need(t, "mcp-server-"+name, "npm install -g @modelcontextprotocol/server-"+name)
}

// referenceDesk checks that every tool of a real server is taken, also by the model's API.
func referenceDesk(t *testing.T, config Config) *desk {
	config.TrustHints = true
	d := newDesk(t, config)
	catalogue := d.client.Catalogue(t.Context())
	if d.check(catalogue.Err); len(catalogue.Disabled) > 0 || len(catalogue.Tools) == 0 {
		t.Fatalf("%d tools; disabled: %v", len(catalogue.Tools), catalogue.Disabled)
	}
	strict := werktest.NewServer(t, werktest.ServerConfig{Replies: []werktest.ServerReply{{Text: "Fine."}}})
	claude, _ := anthropic.Open("claude-sonnet-5-6", model.Config{BaseURL: strict.URL})
	_, err := (&werk.Agent{Model: claude, Tools: catalogue.Tools}).Run(t.Context(), "Hello")
	d.check(err)
	t.Logf("%d tools", len(catalogue.Tools))
	return d
}

func TestTheEverythingServer(t *testing.T) {
	program := referenceServer(t, "everything")
	d := referenceDesk(t, Config{Command: []string{program}})
	d.expect(d.call("get-sum", `{"a":2,"b":3}`), werk.Completed, "5")
	d.expect(d.call("get-structured-content", `{"location":"Paris"}`), werk.Failed, "must be one of")
	d.expect(d.call("get-structured-content", `{"location":"Chicago"}`), werk.Completed, "temperature")
	d.expect(d.call("get-tiny-image", `{}`), werk.Completed, "image")
	d.expect(d.call("get-resource-links", `{"count":1}`), werk.Completed, "](demo://")
	d.expect(d.call("get-resource-reference", `{}`), werk.Completed, "plaintext resource")
	d.expect(d.call("trigger-long-running-operation", `{"duration":0.05,"steps":2}`), werk.Completed, "completed")
	eventually(t, "the tools that need a capability were announced", func() bool {
		_, listed := d.client.Catalogue(t.Context()).Tool("trigger-elicitation-request")
		return listed
	})
	d.expect(d.answer(d.call("trigger-elicitation-request", `{}`), `{"name":"Ada","integer":7}`), werk.Completed, "Ada")
}

func TestTheFilesystemServer(t *testing.T) {
	dir := t.TempDir()
	d := referenceDesk(t, Config{Command: []string{referenceServer(t, "filesystem"), dir}})
	file := filepath.Join(dir, "note.txt")
	d.expect(d.call("write_file", fmt.Sprintf(`{"path":%q,"content":"Grüße"}`, file)), werk.Completed, "note.txt")
	d.expect(d.call("read_text_file", fmt.Sprintf(`{"path":%q}`, file)), werk.Completed, "Grüße")
	d.expect(d.call("read_text_file", fmt.Sprintf(`{"path":%q}`, file+".gone")), werk.Failed, "ENOENT")
}

func TestTheMemoryServer(t *testing.T) {
	d := referenceDesk(t, Config{Command: []string{referenceServer(t, "memory")}, Env: map[string]string{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "memory.jsonl")}})
	d.expect(d.call("create_entities", `{"entities":[{"name":"Meyer"}]}`), werk.Failed, "/entities/0: missing")
	d.expect(d.call("create_entities", `{"entities":[{"name":"Meyer","entityType":"customer","observations":["pays late"]}]}`), werk.Completed, "Meyer")
	d.expect(d.call("search_nodes", `{"query":"late"}`), werk.Completed, "Meyer")
}

func TestTheEverythingServerOverHTTPAcrossARestart(t *testing.T) {
	program, port := referenceServer(t, "everything"), testenv.FreePort(t)
	start := func() *testenv.Process {
		cmd := exec.Command(program, "streamableHttp")
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), onLoopback, fmt.Sprint("PORT=", port)}
		server := testenv.Start(t, cmd)
		server.WaitForPort(t, port)
		return server
	}
	server := start()
	d := referenceDesk(t, Config{URL: fmt.Sprintf("http://127.0.0.1:%d/mcp", port)})
	d.expect(d.call("echo", `{"message":"one"}`), werk.Completed, "one")
	server.Kill()
	start()
	d.expect(d.call("echo", `{"message":"two"}`), werk.Completed, "two")
}
