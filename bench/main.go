// Command bench runs the same agent on werk, on three peers and on a bare
// loop, each in a process of its own, against one fake model server.
//
//	go run . [-rounds N] [-only werk,floor] [cpu] [memory] [resume] [faults]
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk/bench/job"
)

// A contender is a program in contenders/.
type contender struct {
	name string
	peer bool
	dir  string // where it is built
}

var contenders = []contender{
	{name: "floor"}, {name: "werk"}, {name: "werk-sqlite"},
	{name: "sdk", peer: true}, {name: "fantasy", peer: true}, {name: "eino", peer: true},
}

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 5, "measurements of each contender, of which the median is shown")
	only := flag.String("only", "", "contenders to run, separated by commas; all by default")
	flag.Parse()
	tables := flag.Args()
	if len(tables) == 0 {
		tables = []string{"cpu", "memory", "resume", "faults"}
	}
	if err := run(tables, *only, max(1, *rounds)); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(tables []string, only string, rounds int) error {
	dir, err := os.MkdirTemp("", "werk-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	field, err := build(dir, only)
	if err != nil {
		return err
	}
	for _, table := range tables {
		switch table {
		case "cpu":
			err = printCPU(field, rounds)
		case "memory":
			err = printMemory(field, rounds)
		case "resume":
			err = printResume(dir, rounds)
		case "serve":
			serve()
		case "faults":
			printFaults(field)
		default:
			err = fmt.Errorf("unknown table %q; choose cpu, memory, resume, faults or serve", table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// serve runs the fake server alone, for profiling one contender by hand.
func serve() {
	server := startModel(0)
	defer server.Close()
	fmt.Println(server.URL)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	<-ctx.Done()
}

func build(dir, only string) ([]contender, error) {
	var field []contender
	args := []string{"build", "-o", dir + string(filepath.Separator)}
	for _, c := range contenders {
		if only == "" || slices.Contains(strings.Split(only, ","), c.name) {
			c.dir = dir
			field = append(field, c)
			args = append(args, "./contenders/"+c.name)
		}
	}
	if len(field) == 0 {
		return nil, fmt.Errorf("no contender is called %q", only)
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the contenders: %w\n%s", err, output)
	}
	return field, nil
}

// start runs the contender to its end. Its environment is empty but for the
// place for temporary files, so that no key, proxy or telemetry setting reaches it.
func (c contender) start(url string, args ...string) (job.Report, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(c.dir, c.name), append(args, "-url="+url)...)
	cmd.Env = []string{"TMPDIR=" + c.dir}
	var report job.Report
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return report, fmt.Errorf("%s: %w\n%s", c.name, err, stderr.Bytes())
	}
	return report, json.Unmarshal(output, &report)
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHeader(title string, cells ...string) {
	fmt.Printf("\n%s\n\n", title)
	printRow(cells...)
	fmt.Println(strings.Repeat("|-", len(cells)) + "|")
}
