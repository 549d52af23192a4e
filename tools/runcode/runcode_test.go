package runcode_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/runcode"
	"github.com/werk/werk/werktest"
)

// A thread makes each call through a new Runner, as after a restart or on another machine.
type thread struct {
	t       testing.TB
	id      string
	agent   *werk.Agent
	journal werk.Journal
	attach  []string
}

func newThread(t testing.TB, policy runcode.Policy, others ...werk.Tool) *thread {
	t.Helper()
	testenv.Need(t, "bwrap", "apt-get install bubblewrap")
	return &thread{t: t, journal: werk.NewMemoryJournal(), agent: &werk.Agent{Tools: append(others, must(runcode.Tool(policy)))}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (th *thread) runner() *werk.Runner {
	return werk.NewRunner(werk.Config{Agents: werk.Agents(th.agent), Journal: th.journal})
}

func (th *thread) upload(name string, data []byte) {
	th.attach = append(th.attach, must(th.runner().Upload(th.t.Context(), werk.User{}, name, "", data)).ID)
}

func (th *thread) start(task werk.Task) werk.Summary {
	task.Thread, task.Attachments, th.attach = th.id, th.attach, nil
	started := must(th.runner().Start(th.t.Context(), task))
	th.id = started.Thread
	return must(th.runner().Advance(th.t.Context(), started.ID))
}

func (th *thread) last() (outcome *werk.Outcome) {
	for _, e := range must(th.journal.Events(th.t.Context(), th.id, 0)) {
		if e.Outcome != nil {
			outcome = e.Outcome
		}
	}
	return outcome
}

func arguments(language runcode.Language, code string) []byte {
	return must(json.Marshal(map[string]any{"language": language, "code": code}))
}

func (th *thread) run(language runcode.Language, code string) *werk.Outcome {
	th.start(werk.Task{Tool: "run_code", Input: arguments(language, code)})
	return th.last()
}

func (th *thread) want(language runcode.Language, code, want string) *werk.Outcome {
	th.t.Helper()
	outcome := th.run(language, code)
	if outcome.Status != werk.CallDone || outcome.Text != want {
		th.t.Errorf("%s\ngave %s %q, want %q", code, outcome.Status, outcome.Text, want)
	}
	return outcome
}

func contains(t *testing.T, outcome *werk.Outcome, status werk.CallStatus, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if outcome.Status != status || !strings.Contains(outcome.Text, part) {
			t.Errorf("got %s %.600q, want %s with %q", outcome.Status, outcome.Text, status, part)
		}
	}
}

func needPython(t testing.TB) string {
	return testenv.Need(t, "/usr/bin/python3", "apt-get install python3")
}

// node returns a policy for the Node on PATH, wherever that is installed.
func node(t testing.TB) runcode.Policy {
	t.Helper()
	// What is on PATH may be a version manager's script.
	program := must(exec.Command(testenv.Need(t, "node", "apt-get install nodejs"), "-p", "process.execPath").Output())
	return runcode.Policy{Node: string(bytes.TrimSpace(program))}
}

// openDir returns a folder that the sandbox's user can read.
func openDir(t *testing.T) string {
	dir := must(os.MkdirTemp("", "runcode"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	must(0, os.Chmod(dir, 0o755))
	return dir
}

func writeFile(path, content string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o644))
}

const nothing = "The code printed nothing."

func TestDefinition(t *testing.T) { lint.Test(t, must(runcode.Tool(runcode.Policy{}))) }

func TestPython(t *testing.T) {
	needPython(t)
	th := newThread(t, runcode.Policy{})
	th.want(runcode.Shell, `echo 'NAME = "Müller"' >helper.py`, nothing)
	outcome := th.want(runcode.Python, "import helper; print(helper.NAME, 2**53 + 1)", "Müller 9007199254740993")
	if got := string(outcome.Value); got != `{"exit_code":0,"stdout":"Müller 9007199254740993\n","stderr":""}` {
		t.Errorf("the value is %s", got)
	}
	contains(t, th.run(runcode.Python, "print('before')\nrate = 1 / 0"), werk.CallFailed, "exit code 1", "before", "rate = 1 / 0", "ZeroDivisionError")
	th.want(runcode.Python, `import sys; sys.stdout.buffer.write(b"a\xff\0b")`, "a\uFFFD\uFFFDb")
}

func TestNode(t *testing.T) {
	policy := node(t)
	policy.NodeModules = openDir(t)
	writeFile(policy.NodeModules+"/@acme/rates/package.json", `{"name":"@acme/rates"}`)
	writeFile(policy.NodeModules+"/@acme/rates/index.js", "exports.vat = 19")
	th := newThread(t, policy)
	th.want(runcode.Node, `require("fs").writeFileSync("net.json", "100"); console.log(require("./net.json") + require("@acme/rates").vat)`, "119")
	if description := th.agent.Tools[0].Description; !strings.HasSuffix(description, "Packages for node: @acme/rates.") {
		t.Errorf("the model is not told of the package: %s", description)
	}
	policy.Memory = 64 << 20
	contains(t, newThread(t, policy).run(runcode.Node, `const held = Buffer.alloc(80 << 20, 1); setTimeout(() => held.length, 20000)`), werk.CallFailed, "memory limit of 64MB")
}

func TestAVirtualEnvironmentBringsItsPackagesAndNothingBesideIt(t *testing.T) {
	project := openDir(t)
	if out, err := exec.Command(needPython(t), "-m", "venv", "--without-pip", project).CombinedOutput(); err != nil {
		t.Skipf("apt-get install python3-venv: %s", out)
	}
	packages := must(filepath.Glob(project + "/lib/python*/site-packages"))[0]
	writeFile(packages+"/rates.py", "VAT = 19")
	writeFile(packages+"/rates-1.0.dist-info/REQUESTED", "")
	writeFile(packages+"/needed_by_rates-1.0.dist-info/METADATA", "")
	writeFile(project+"/.env", "KEY=swordfish")
	th := newThread(t, runcode.Policy{Python: project})
	th.want(runcode.Python, fmt.Sprintf("import os, rates; print(rates.VAT, os.path.exists(%q))", project+"/.env"), "19 False")
	th.want(runcode.Shell, "python3 -c 'import rates; print(rates.VAT)'", "19")
	if description := th.agent.Tools[0].Description; !strings.HasSuffix(description, "Packages for python: rates.") {
		t.Errorf("the model is not told of the package: %s", description)
	}
}

func TestTheWorkingFolderLasts(t *testing.T) {
	th := newThread(t, runcode.Policy{})
	th.want(runcode.Shell, `mkdir -p a/b empty; echo one >a/b/log; printf '#!/bin/sh\necho ran' >tool; chmod +x tool; ln -s a/b/log link
		touch -d 2020-01-01 tool; echo x >gone; echo x >/tmp/scratch; seq 2500000 >big; md5sum big >sum`, nothing)
	th.want(runcode.Shell, "echo two >>link; rm gone; ./tool; date -r tool +%Y; ls /tmp; md5sum -c sum", "ran\n2020\nbig: OK")
	contains(t, th.run(runcode.Shell, "echo three >>link; rm big; exit 2"), werk.CallFailed, "exit code 2")
	outcome := th.want(runcode.Shell, "cat a/b/log; ls | xargs", "one\ntwo\nthree\na empty link sum tool")
	if strings.Contains(string(outcome.Value), "folder") {
		t.Errorf("a call that changed nothing stored something: %s", outcome.Value)
	}
	th.want(runcode.Shell, "rm -r a; echo file >a", nothing)
	th.want(runcode.Shell, "cat a", "file")

	other := &thread{t: t, agent: th.agent, journal: th.journal}
	other.want(runcode.Shell, "ls -A . /in/results | xargs", ".: /in/results:")
}

func TestCallsOfOneReplyAllKeepTheirFiles(t *testing.T) {
	th := newThread(t, runcode.Policy{})
	var calls []werk.Reply
	for i := range 6 {
		calls = append(calls, werktest.Call("run_code", string(arguments(runcode.Shell, fmt.Sprintf("mkdir -p parts; echo %d >parts/%d", i, i)))))
	}
	th.agent.Model = werktest.Script(werktest.Together(calls...), werktest.Say("Done."))
	th.start(werk.Task{Message: "Go."})
	th.want(runcode.Shell, "cat parts/* | xargs", "0 1 2 3 4 5")
}

func TestACallThatIsRunAgainChangesTheFolderOnce(t *testing.T) {
	th := newThread(t, runcode.Policy{})
	ctx, shutDown := context.WithCancel(t.Context())
	run := th.agent.Tools[0].Run
	th.agent.Tools[0].Run = func(callCtx context.Context, call *werk.Call) (werk.Result, error) {
		result, err := run(callCtx, call)
		if ctx.Err() == nil { // the first time, the result is lost
			shutDown()
			return werk.Result{}, ctx.Err()
		}
		return result, err
	}
	started := must(th.runner().Start(ctx, werk.Task{Tool: "run_code", Input: arguments(runcode.Shell, "echo once >>log")}))
	if _, err := th.runner().Advance(ctx, started.ID); !errors.Is(err, context.Canceled) {
		t.Fatalf("the first try gave %v", err)
	}
	th.id = must(th.runner().Resume(t.Context(), started.ID)).Thread
	th.want(runcode.Shell, "cat log", "once")
}

func TestAPurgeErasesTheWorkingFolder(t *testing.T) {
	th := newThread(t, runcode.Policy{})
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db")))
	defer store.Close()
	th.journal = store
	var value struct{ Folder string }
	must(0, json.Unmarshal(th.want(runcode.Shell, "echo private >notes", nothing).Value, &value))
	var changes struct{ Packs []string }
	must(0, json.Unmarshal(must(store.File(t.Context(), value.Folder)).Data, &changes))
	th.want(runcode.Shell, "cat notes", "private")
	must(store.Purge(t.Context(), journal.PurgeFilter{Thread: th.id}))
	for _, id := range []string{value.Folder, changes.Packs[0]} {
		if _, err := store.File(t.Context(), id); !errors.Is(err, werk.ErrNotFound) {
			t.Errorf("%s is still there: %v", id, err)
		}
	}
}

func TestAttachmentsAndResultsAreInIn(t *testing.T) {
	orders := werk.NewTool("list_orders", "Lists orders.", werk.Read, func(context.Context, struct{}) ([]int64, error) { return []int64{9007199254740993}, nil })
	th := newThread(t, runcode.Policy{}, orders)
	th.upload("Umsätze 2026.csv", []byte("old"))
	th.start(werk.Task{Tool: "list_orders"})
	th.upload("Umsätze 2026.csv", []byte("new"))
	th.upload(`..\..\etc/passwd`, []byte("odd"))
	th.upload("results", []byte("clash"))
	th.want(runcode.Shell, `cd /in; for f in "Umsätze 2026.csv" "Umsätze 2026 (2).csv" passwd "results (2)" results/001-list_orders.json; do cat "$f"; echo; done
		{ echo x >passwd || touch new || echo closed; } 2>/dev/null`, "new\nold\nodd\nclash\n[9007199254740993]\nclosed")
	contains(t, th.run(runcode.Shell, "cat /in/sales.csv"), werk.CallFailed, `"/in/Umsätze 2026.csv"`, "001-list_orders.json")
}

func TestResultsAreNumberedInTheOrderOfTheCalls(t *testing.T) {
	secondEnded := make(chan struct{})
	quarter := werk.NewTool("quarter", "Reads a quarter.", werk.Read, func(_ context.Context, in struct{ N int }) (int, error) {
		if in.N == 1 {
			<-secondEnded
		}
		return in.N, nil
	})
	th := newThread(t, runcode.Policy{}, quarter)
	model := werktest.Script(
		werktest.Together(werktest.Call("quarter", `{"N":1}`), werktest.Call("quarter", `{"N":2}`)),
		werktest.Call("run_code", string(arguments(runcode.Shell, "cat /in/results/00{1,2}-quarter.json"))),
		werktest.Say("Done."))
	th.agent.Model = model
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(th.agent), OnEvent: func(e werk.Event) {
		if e.Outcome != nil && string(e.Outcome.Value) == "2" {
			close(secondEnded)
		}
	}})
	must(runner.Advance(t.Context(), must(runner.Start(t.Context(), werk.Task{Message: "Compare."})).ID))
	if got := model.Results()[2].Text; !strings.HasPrefix(got, "12") {
		t.Errorf("the code read %q", got)
	}
	if got := model.Results()[1].Text; got != "2\n[For code: /in/results/002-quarter.json]" {
		t.Errorf("the second result is %q", got)
	}
}

func TestAResultKeepsItsNumberAcrossMessagesAndResets(t *testing.T) {
	list := werk.NewTool("list", "Lists.", werk.Read, func(context.Context, struct{}) (int, error) { return 7, nil })
	th := newThread(t, runcode.Policy{}, list)
	th.start(werk.Task{Tool: "list"})
	for _, number := range []string{"002", "003"} {
		replies := []werk.Reply{werktest.Call("list", `{}`), werktest.Say("Done.")}
		replies[0].Blocks[0].ID = "call_" + number
		model := &werktest.Model{Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
			next := replies[0]
			replies = replies[1:]
			return next, nil
		}}
		th.agent = &werk.Agent{Model: model, Tools: th.agent.Tools, Instructions: "Version " + number}
		th.start(werk.Task{Message: "List."})
		if got := th.last().Path; got != "/in/results/"+number+"-list.json" {
			t.Errorf("result %s names %s", number, got)
		}
	}
	th.want(runcode.Shell, "ls /in/results", "001-list.json\n002-list.json\n003-list.json")
}

func TestLargeResultsReachTheCodeWhole(t *testing.T) {
	th := newThread(t, runcode.Policy{})
	store := must(sqlite.Open(t.Context(), t.TempDir()+"/journal.db"))
	defer store.Close()
	th.journal = store
	th.run(runcode.Shell, "echo kept >notes; seq 100000")
	th.want(runcode.Shell, "cat notes; tail -n 1 /in/results/001-run_code.txt", "kept\n100000")
}

func TestInHoldsTheNewestFilesThatFit(t *testing.T) {
	th := newThread(t, runcode.Policy{Memory: 16 << 20, Disk: 1 << 20})
	th.upload("old", make([]byte, 9<<20))
	th.upload("ne\u0308w", make([]byte, 9<<20))
	contains(t, th.run(runcode.Shell, "ls /in/nëw && test ! -e /in/old"), werk.CallDone, `Missing from /in, which holds 16MB: "old"`)
}

func TestOutBecomesDownloads(t *testing.T) {
	secret := openDir(t) + "/secret"
	writeFile(secret, "swordfish")
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	th := newThread(t, runcode.Policy{})
	th.upload("picture", picture.Bytes())
	outcome := th.run(runcode.Shell, `cd /out; cp /in/picture chart.png; head -c 45 chart.png >damaged.png; mkdir data; echo '{}' >data/sums.json
		ln -s `+secret+` link; ln -s `+filepath.Dir(secret)+` folder; mkfifo pipe`)
	contains(t, outcome, werk.CallDone, `Links are not delivered`, `"/out/folder" "/out/link"`, `"/out/pipe"`)
	var got []string
	for _, file := range outcome.Files {
		got = append(got, file.Name+" "+file.MediaType)
	}
	if strings.Join(got, ", ") != "chart.png image/png, damaged.png image/png, data-sums.json application/json" {
		t.Errorf("the downloads are %q", got)
	}
	if len(outcome.Media) != 1 || !bytes.Equal(outcome.Media[0].Data, must(th.journal.File(t.Context(), outcome.Files[0].ID)).Data) {
		t.Errorf("the model gets %d images, want the chart alone", len(outcome.Media))
	}
	th.want(runcode.Shell, "ls /out; cat /in/data-sums.json", "{}")

	outcome = th.run(runcode.Shell, "cd /out; touch $(seq 53)")
	if contains(t, outcome, werk.CallDone, "can deliver 50 files"); len(outcome.Files) != 50 {
		t.Errorf("%d downloads", len(outcome.Files))
	}
}

func TestALimitIsNamedAndTheOutputSoFarIsKept(t *testing.T) {
	th := newThread(t, runcode.Policy{Memory: 32 << 20, Disk: 1 << 20, Output: 8 << 10, Processes: 8})
	th.want(runcode.Shell, "echo safe >kept", nothing)
	for code, want := range map[string]string{
		"head -c 40000000 /dev/zero | tail | sleep 20": "memory limit of 32MB",
		"for i in {1..12}; do sleep 20 & done; wait":   "limit of 8 processes",
		"rm kept; head -c 1500000 /dev/zero >big":      "disk limit of 1MB",
		"seq 5000": "output limit of 8KB",
	} {
		contains(t, th.run(runcode.Shell, "echo so far; "+code), werk.CallFailed, want, "so far")
	}
	th.want(runcode.Shell, "ls", "kept")
	contains(t, newThread(t, runcode.Policy{Timeout: 20 * time.Millisecond}).run(runcode.Shell, "while ((SECONDS < 20)); do :; done"), werk.CallFailed, "time limit of 20ms")
}

func TestAnErrorAfterMuchOutputComesFirst(t *testing.T) {
	outcome := newThread(t, runcode.Policy{}).run(runcode.Shell, "seq 20000; echo the cause >&2; exit 1")
	if !strings.Contains(outcome.Text[:100], "the cause") || !strings.HasSuffix(outcome.Text, "20000") {
		t.Errorf("got %.100q", outcome.Text)
	}
}

func TestPolicy(t *testing.T) {
	th := newThread(t, runcode.Policy{Languages: []runcode.Language{runcode.Shell}, Approval: werk.Approval{Always: true}})
	contains(t, th.run(runcode.Python, "print(1)"), werk.CallRefused, "shell")
	waiting := th.start(werk.Task{Tool: "run_code", Input: arguments(runcode.Shell, "echo approved")})
	if len(waiting.Pending) != 1 || waiting.Pending[0].Action.Body != "echo approved" {
		t.Fatalf("got %+v", waiting)
	}
	must(th.runner().Decide(t.Context(), waiting.Pending[0].ID, werk.Decision{Verdict: werk.Approve}))
	must(th.runner().Advance(t.Context(), waiting.ID))
	contains(t, th.last(), werk.CallDone, "approved")

	_, err := runcode.Tool(runcode.Policy{Languages: []runcode.Language{"ruby"}, Memory: 512, Timeout: -1})
	if !errors.Is(err, werk.ErrConfig) || strings.Count(err.Error(), "\n") != 2 {
		t.Errorf("want three mistakes, got %v", err)
	}
}

func TestCodeRunsInADryRunAndInTheAgentsTimeZone(t *testing.T) {
	if _, err := os.Stat("/usr/share/zoneinfo/Asia/Tokyo"); err != nil {
		t.Skip("apt-get install tzdata")
	}
	th := newThread(t, runcode.Policy{})
	th.agent.Location = must(time.LoadLocation("Asia/Tokyo"))
	th.start(werk.Task{Tool: "run_code", Input: arguments(runcode.Shell, "date +%z"), DryRun: true})
	contains(t, th.last(), werk.CallDone, "+0900")
}

func TestNothingRunsWithoutTheSandbox(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	policy := runcode.Policy{Python: os.Args[0], Node: dir + "/missing"}
	advice := map[bool]string{true: "apt-get install bubblewrap", false: "needs Linux"}[runtime.GOOS == "linux"]
	th := &thread{t: t, journal: werk.NewMemoryJournal(), agent: &werk.Agent{Tools: []werk.Tool{must(runcode.Tool(policy))}}}
	contains(t, th.run(runcode.Python, "print(1)"), werk.CallFailed, "nothing ran", advice)
	contains(t, th.run(runcode.Node, "1"), werk.CallFailed, "nothing ran", "missing")
	if _, err := policy.Probe(t.Context(), runcode.Python); !errors.Is(err, runcode.ErrUnavailable) {
		t.Errorf("the probe gave %v", err)
	}
}
