package mcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// patience is how long a program gets to end after its input is closed, and
// again after it is told to stop.
const patience = 500 * time.Millisecond

// A process is a server on stdio, as the SDK's transport and connection. Unlike
// the SDK's own, it ends the program's children too, passes over lines that are
// not messages, and says why the program stopped.
type process struct {
	input, output *os.File
	lines         *bufio.Scanner
	chatter       int // the bytes that it has written since its last response
	stderr        tail
	group         *group
	exited        chan struct{}
	exit          error
	writing       sync.Mutex
	exchanges     sync.Map // by request ID
	closing       sync.Once
}

func startProcess(config Config) (*process, error) {
	cmd := exec.Command(config.Command[0], config.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = config.Dir, []string{}, patience
	for _, name := range inheritedVariables {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range config.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	p := &process{input: input, output: output, lines: bufio.NewScanner(output), exited: make(chan struct{})}
	p.lines.Buffer(make([]byte, 64<<10), maxMessageBytes)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &p.stderr
	err := errors.Join(inErr, outErr)
	if err == nil {
		p.group, err = startGroup(cmd)
	}
	if err != nil {
		input.Close()
		output.Close()
		if strings.Contains(config.Command[0], " ") {
			err = fmt.Errorf("%w; write a program and its arguments as a list, such as [npx, some-server]", err)
		}
		return nil, err
	}
	go func() {
		p.exit = cmd.Wait()
		close(p.exited)
		_ = output.SetReadDeadline(time.Now().Add(2 * patience)) // a child of the program may keep the pipe open
	}()
	return p, nil
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p *process) SessionID() string { return "" }

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		line := append([]byte{}, p.lines.Bytes()...)
		p.chatter += len(line) + 1
		if p.chatter > maxMessageBytes {
			return nil, errTooLarge
		}
		message, err := jsonrpc.DecodeMessage(line)
		if err != nil && gjson.GetBytes(line, "jsonrpc").Exists() && gjson.GetBytes(line, "id").Exists() {
			// Passing over it would leave its call waiting until the timeout.
			return nil, fmt.Errorf("the server sent a message that cannot be read: %w", err)
		}
		if err != nil {
			continue
		}
		if answer, ok := message.(*jsonrpc.Response); ok {
			p.chatter = 0
			if e, ok := p.exchanges.LoadAndDelete(answer.ID); ok {
				_, _ = e.(*exchange).Write(line)
			}
		}
		return message, nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, p.whyGone()
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	e := exchangeOf(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && e != nil {
		p.exchanges.Store(request.ID, e)
		context.AfterFunc(ctx, func() { p.exchanges.Delete(request.ID) })
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	// A program that has stopped reading would block the write for ever.
	_ = p.input.SetWriteDeadline(time.Time{})
	defer context.AfterFunc(ctx, func() { _ = p.input.SetWriteDeadline(time.Now().Add(patience)) })()
	written, err := p.input.Write(append(line, '\n'))
	if e != nil && written >= len(line) {
		e.markDelivered()
	}
	if err != nil {
		return p.whyGone()
	}
	return nil
}

func (p *process) whyGone() error {
	reason := "the program does not answer on stdio"
	if p.waitForExit(2 * patience) {
		reason = fmt.Sprintf("the program ended (%v)", cmp.Or(p.exit, errors.New("exit status 0")))
	}
	if words := p.stderr.String(); words != "" {
		reason += ": " + words
	}
	return errors.New(reason)
}

func (p *process) waitForExit(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// Close returns when the program and all that it started have been ended.
func (p *process) Close() error {
	p.closing.Do(func() {
		p.input.Close()
		if !p.waitForExit(patience) {
			p.group.terminate()
			p.waitForExit(patience)
		}
		p.group.kill()
		<-p.exited
		p.output.Close()
	})
	return nil
}

// tail keeps the last words that a program wrote.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const keep = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data...)
	if extra := len(t.text) - keep; extra > 0 {
		// Whole lines go, since the rest of a secret would escape redaction.
		_, rest, _ := strings.Cut(string(t.text[extra:]), "\n")
		t.text = []byte(rest)
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(t.text), "")), " ")
}
