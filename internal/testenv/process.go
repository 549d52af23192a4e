package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

const (
	readyTimeout = 2 * time.Minute
	stopTimeout  = 10 * time.Second
)

// Process is a program that a test started.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Start starts cmd and stops it when the test ends. Output that cmd does not
// send elsewhere is kept for Output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output.log"))
	must(t, err)
	defer log.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	must(t, cmd.Start())
	p := &Process{cmd: cmd, log: log.Name(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	t.Cleanup(p.Stop)
	return p
}

// Stop interrupts the process, kills it if it lingers, and waits for its end.
func (p *Process) Stop() {
	if p.cmd.Process.Signal(os.Interrupt) == nil {
		select {
		case <-p.done:
		case <-time.After(stopTimeout):
		}
	}
	p.Kill()
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process at once, as kill -9 does, and waits for its end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Wait waits for the process to end by itself and returns its exit status.
func (p *Process) Wait() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// WaitFor polls ready until it returns nil. The test fails, showing the
// process's output, if the process ends first.
func (p *Process) WaitFor(t testing.TB, ready func() error) {
	t.Helper()
	deadline := time.After(readyTimeout)
	for {
		err := ready()
		if err == nil {
			return
		}
		select {
		case <-p.done:
			t.Fatalf("%s ended before it was ready: %v\n%s", p.cmd.Path, err, p.Output())
		case <-deadline:
			t.Fatalf("%s is not ready: %v\n%s", p.cmd.Path, err, p.Output())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// WaitForPort waits until the process accepts connections on a loopback port.
func (p *Process) WaitForPort(t testing.TB, port int) {
	t.Helper()
	p.WaitFor(t, func() error {
		conn, err := net.Dial("tcp", loopback(port))
		if err == nil {
			conn.Close()
		}
		return err
	})
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, out)
	}
}
