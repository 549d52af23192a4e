package jsengine

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/werk/werk/internal/rawjson"
)

// A process is an engine's child process, as its parent sees it. They exchange one line of JSON at a time.
type process struct {
	command   *exec.Cmd
	input     *json.Encoder
	output    *bufio.Scanner
	complaint firstBytes
	pipe      *os.File // under output
	greeted   bool
	exited    chan struct{}
}

// spare holds a process that was started ahead, so that a program need not wait
// for one. Like every engine, it ends when its parent does.
var spare struct {
	sync.Mutex
	process *process
}

// takeProcess returns a process that has run nothing yet.
func takeProcess() (*process, error) {
	spare.Lock()
	ready := spare.process
	spare.process = nil
	spare.Unlock()
	if ready != nil {
		select {
		case <-ready.exited:
			ready.close()
		default:
			return ready, nil
		}
	}
	return startProcess()
}

func keepSpare() {
	spare.Lock()
	defer spare.Unlock()
	if spare.process == nil {
		spare.process, _ = startProcess() // The next program tries again, and reports the error.
	}
}

func startProcess() (_ *process, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the engine for programs cannot be started: %w", err)
		}
	}()
	path, err := executable()
	if err != nil {
		return nil, err
	}
	p := &process{command: exec.Command(path), exited: make(chan struct{})}
	p.command.Args = []string{processName}
	p.command.Env = []string{engineVariable + "=1", "GOMAXPROCS=1"}
	p.command.Dir = string(os.PathSeparator)
	p.command.Stderr = &p.complaint
	input, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Wait would close a pipe of the command's own before its last line was read.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.command.Stdout = theirs
	if err := p.command.Start(); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p.input, p.output, p.pipe = rawjson.NewEncoder(input), bufio.NewScanner(output), output
	p.output.Buffer(nil, MaxStepBytes)
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // ProcessState has what it would say.
	}()
	return p, nil
}

// exchange sends a message and returns the answer, which is valid until the next one.
func (p *process) exchange(next message) ([]byte, error) {
	err := p.input.Encode(next)
	if _, unsendable := errors.AsType[*json.MarshalerError](err); unsendable {
		return nil, fmt.Errorf("a value cannot be given to the program: %w", err)
	}
	// A package that was initialised before this one may have printed something.
	for err == nil && !p.greeted && p.output.Scan() {
		p.greeted = strings.HasSuffix(p.output.Text(), processName)
	}
	if err == nil && p.output.Scan() && p.output.Err() == nil {
		return p.output.Bytes(), nil
	}
	if errors.Is(p.output.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("%w: its value or its calls are larger than %d MiB", ErrLimit, MaxStepBytes>>20)
	}
	<-p.exited
	if p.command.ProcessState.ExitCode() == exitOutOfMemory {
		return nil, fmt.Errorf("%w: it needed more than %d MiB of memory", ErrLimit, MaxMemory>>20)
	}
	cause, _, _ := strings.Cut(string(p.complaint), "\n")
	return nil, fmt.Errorf("the program's engine ended (%s): %s", p.command.ProcessState, cause)
}

func (p *process) kill() { _ = p.command.Process.Kill() } // It fails only if the process has ended.

func (p *process) close() {
	p.kill()
	_ = p.pipe.Close()
	go keepSpare()
}

// firstBytes keeps the beginning of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	const kept = 500
	*b = append(*b, data[:min(len(data), kept-len(*b))]...)
	return len(data), nil
}
