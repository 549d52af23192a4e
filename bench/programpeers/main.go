//go:build linux

// Command programpeers runs the same program on werk and on two peers: a plain loop
// that calls one tool. It compares their CPU time, how they ask for 200 approvals,
// and what they do after a kill during a write. Each has a scripted model in its own
// process, and an empty environment. The peers need Node 22.18 and Python 3.11.
//
//	cd bench/programpeers && npm install && pip install -r requirements.txt && go run .
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type contender struct {
	name    string
	command []string
	durable bool // its calls survive kill -9
}

func main() {
	rounds := flag.Int("rounds", 3, "measurements of each contender, of which the median is shown")
	node, python := flag.String("node", "node", "Node"), flag.String("python", "python3", "Python")
	pi := flag.String("pi", "pi.ts", "pi.ts, beside its node_modules")
	flag.Parse()
	if flag.Arg(0) == "werk" {
		playWerk(flag.Arg(1), flag.Arg(2), flag.Arg(3))
		return
	}
	self, monty := must(os.Executable()), must(filepath.Abs("monty.py"))
	field := []contender{
		{"werk, SQLite", []string{self, "werk", "sqlite"}, true},
		{"pi-durable, SQLite", []string{must(exec.LookPath(*node)), "--no-warnings", must(filepath.Abs(*pi))}, true},
		{"pydantic, DBOS on SQLite", []string{must(exec.LookPath(*python)), monty, "dbos"}, true},
		{"werk, in memory", []string{self, "werk", "memory"}, false},
		{"pydantic, in memory", []string{must(exec.LookPath(*python)), monty, "memory"}, false},
	}
	printCPU(field, *rounds)
	printScaling(field[0], *rounds)
	fmt.Println("\n| | 200 approvals | A kill during the third of five writes |\n|-|-|-|")
	for _, c := range field {
		if c.durable {
			fmt.Printf("| %s | %s | %s |\n", c.name, approvals(c), killed(c))
		}
	}
}

// printCPU takes the contenders in turn, so that a busy moment on the machine hits all of them alike.
func printCPU(field []contender, rounds int) {
	samples := map[string][]time.Duration{}
	for range rounds {
		for _, c := range field {
			for _, job := range []string{"reads", "writes"} {
				samples[c.name+job] = append(samples[c.name+job], cpuOf(c, job, 1000))
			}
		}
	}
	fmt.Println("| CPU ms, with child processes | 1,000 reads | 1,000 writes |\n|-|-|-|")
	for _, c := range field {
		fmt.Printf("| %s | %d | %d |\n", c.name, median(samples[c.name+"reads"]), median(samples[c.name+"writes"]))
	}
}

func printScaling(c contender, rounds int) {
	fmt.Printf("\n| CPU ms, %s | 1,000 calls | 10,000 calls |\n|-|-|-|\n", c.name)
	for _, job := range []string{"reads", "wait"} {
		var small, large []time.Duration
		for range rounds {
			small, large = append(small, cpuOf(c, job, 1000)), append(large, cpuOf(c, job, 10_000))
		}
		fmt.Printf("| %s | %d | %d |\n", job, median(small), median(large))
	}
}

func median(samples []time.Duration) int64 {
	slices.Sort(samples)
	return samples[len(samples)/2].Milliseconds()
}

func cpuOf(c contender, job string, calls int) time.Duration {
	dir := must(os.MkdirTemp("", "werk-bench"))
	defer os.RemoveAll(dir)
	p := start(c, dir, job, calls)
	defer p.kill()
	before := p.cpu()
	lines := p.runUntil("done")
	if acted := len(lines["acted"]); acted != calls {
		log.Fatalf("%s made %d calls of %d: %v", c.name, acted, calls, lines["told"])
	}
	return p.cpu() - before
}

func approvals(c contender) string {
	dir := must(os.MkdirTemp("", "werk-bench"))
	defer os.RemoveAll(dir)
	p := start(c, dir, "approvals", 200)
	defer p.kill()
	lines := p.runUntil("done")
	return fmt.Sprintf("%d round(s) of %s; %d writes", len(lines["round"]), lines["round"][0], len(lines["acted"]))
}

// killed stops a contender inside a write that has taken effect, and starts it again.
func killed(c contender) string {
	dir := must(os.MkdirTemp("", "werk-bench"))
	defer os.RemoveAll(dir)
	first := start(c, dir, "kill", 5)
	acted := first.runUntil("acted 2")["acted"]
	first.kill()
	second := start(c, dir, "resume", 5)
	defer second.kill()
	lines := second.runUntil("done")
	text := "writes " + strings.Join(append(acted, lines["acted"]...), " ")
	if len(lines["asked"]) > 0 {
		text += "; a person is asked: " + lines["asked"][0]
	}
	return fmt.Sprintf("%s; the model is told: %.300s", text, strings.Join(lines["told"], " "))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
