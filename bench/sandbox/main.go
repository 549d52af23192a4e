//go:build linux

// Command sandbox measures what a run_code call adds to the bare interpreter,
// beside what @anthropic-ai/sandbox-runtime adds as a warm library.
//
//	cd bench/sandbox && npm install && go run .
//
// The peer needs socat and ripgrep. The four ways take turns, so that all see the same load.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/runcode"
)

func main() {
	rounds := flag.Int("rounds", 40, "runs of each way and language")
	flag.Parse()
	dir := must(os.MkdirTemp("", "werk-bench"))
	defer os.RemoveAll(dir)

	peer := exec.Command("node", must(filepath.Abs("peer.js")))
	peer.Dir, peer.Stderr = dir, os.Stderr
	requests, answers := must(peer.StdinPipe()), must(peer.StdoutPipe())
	must(0, peer.Start())
	defer func() { requests.Close(); _ = peer.Wait() }()
	askPeer := func(command []string, sandboxed bool) (ms float64) {
		must(0, json.NewEncoder(requests).Encode(map[string]any{"command": command, "sandboxed": sandboxed}))
		must(fmt.Fscanln(answers, &ms))
		return ms
	}

	agent := &werk.Agent{Tools: []werk.Tool{must(runcode.Tool(runcode.Policy{Python: "/usr/bin/python3", Node: "/usr/bin/node"}))}}
	runner, ctx := werk.NewRunner(werk.Config{Agents: werk.Agents(agent)}), context.Background()

	fmt.Printf("%-8s %9s %10s %10s %6s %14s   (medians, ms)\n", "language", "bare", "werk adds", "peer adds", "ratio", "werk adds, CPU")
	for _, test := range []struct{ language, program, code string }{
		{"shell", "/bin/bash", "echo 42"}, {"python", "/usr/bin/python3", "print(42)"}, {"node", "/usr/bin/node", "console.log(42)"},
	} {
		command := []string{test.program, filepath.Join(dir, "script")}
		must(0, os.WriteFile(command[1], []byte(test.code), 0o600))
		input := must(json.Marshal(map[string]string{"language": test.language, "code": test.code}))
		var bare, ours timings
		var peerBare, theirs []float64
		for range *rounds {
			bare.add(func() string {
				cmd := exec.Command(command[0], command[1])
				cmd.Env = []string{"LANG=C.UTF-8", "HOME=" + dir}
				return string(must(cmd.Output()))
			})
			ours.add(func() string {
				run := must(runner.Start(ctx, werk.Task{Tool: "run_code", Input: input}))
				return must(runner.Advance(ctx, run.ID)).Text + "\n"
			})
			peerBare, theirs = append(peerBare, askPeer(command, false)), append(theirs, askPeer(command, true))
		}
		werkAdds, peerAdds := median(ours.wall)-median(bare.wall), median(theirs)-median(peerBare)
		fmt.Printf("%-8s %9.1f %10.1f %10.1f %6.2f %14.1f\n", test.language, median(bare.wall), werkAdds, peerAdds, werkAdds/peerAdds, median(ours.cpu)-median(bare.cpu))
	}
	fmt.Printf("load average: %.14s\n", must(os.ReadFile("/proc/loadavg")))
}

// timings are in milliseconds.
type timings struct{ wall, cpu []float64 }

func (t *timings) add(run func() string) {
	began, used := time.Now(), cpuUsed()
	if out := run(); out != "42\n" {
		log.Fatalf("the script printed %q", out)
	}
	t.wall, t.cpu = append(t.wall, time.Since(began).Seconds()*1000), append(t.cpu, cpuUsed()-used)
}

// cpuUsed counts this process and those of its children that have ended.
func cpuUsed() (ms float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(who, &usage))
		ms += float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	return ms
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
