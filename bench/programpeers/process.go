//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is a contender at work. It prints "ready" once it is warm, starts its job
// when it reads a line, and prints a line for each thing that happens, up to "done".
type process struct {
	command *exec.Cmd
	input   io.Writer
	output  *bufio.Scanner
	errors  bytes.Buffer
	early   map[string][]string // what it printed before it was ready
	limit   *time.Timer
}

func start(c contender, dir, job string, calls int) *process {
	p := &process{command: exec.Command(c.command[0], c.command[1:]...)}
	p.command.Args = append(p.command.Args, job, strconv.Itoa(calls))
	p.command.Dir, p.command.Env, p.command.Stderr = dir, []string{"HOME=" + dir}, &p.errors
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.command.WaitDelay = time.Second
	p.input, p.output = must(p.command.StdinPipe()), bufio.NewScanner(must(p.command.StdoutPipe()))
	must(0, p.command.Start())
	p.limit = time.AfterFunc(5*time.Minute, p.signal)
	p.early = map[string][]string{}
	p.readUntil("ready", p.early)
	if job != "resume" { // A contender may resume its work as soon as it starts. Otherwise that was the warm-up.
		clear(p.early)
	}
	return p
}

// runUntil starts the job, and returns the lines up to the last one by their first word.
func (p *process) runUntil(last string) map[string][]string {
	must(fmt.Fprintln(p.input))
	p.readUntil(last, p.early)
	return p.early
}

func (p *process) readUntil(last string, lines map[string][]string) {
	for p.output.Scan() {
		word, rest, _ := strings.Cut(p.output.Text(), " ")
		lines[word] = append(lines[word], rest)
		if p.output.Text() == last {
			return
		}
	}
	p.kill()
	log.Fatalf("%v ended before %q:\n%s", p.command.Args, last, &p.errors)
}

func (p *process) signal() { _ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) }

func (p *process) kill() {
	p.limit.Stop()
	p.signal()
	_ = p.command.Wait()
}

// cpu returns the user and system time of the process and all below it, ended or not.
func (p *process) cpu() time.Duration {
	time.Sleep(300 * time.Millisecond) // Work that it left for the background counts too.
	return treeTime(strconv.Itoa(p.command.Process.Pid))
}

func treeTime(pid string) time.Duration {
	const tick, firstTime = 10 * time.Millisecond, 11
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0
	}
	var total time.Duration
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, ticks := range fields[firstTime : firstTime+4] {
		total += time.Duration(must(strconv.Atoi(ticks))) * tick
	}
	for _, list := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(list) // The thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			total += treeTime(child)
		}
	}
	return total
}
