package jsengine

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// engineVariable is set in the environment of an engine's process, and nowhere else.
	engineVariable  = "WERK_PROGRAM_ENGINE"
	processName     = "werk-program-engine"
	exitOutOfMemory = 86
)

// init makes an engine of any executable that links this package, before its main function runs.
func init() {
	if os.Getenv(engineVariable) == "" || os.Args[0] != processName {
		return
	}
	// A terminal or a service manager signals the whole group. What follows is for the parent to say.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	err := serve(os.Stdin, os.Stdout)
	if errors.Is(err, errOutOfMemory) {
		os.Exit(exitOutOfMemory)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// serve answers each message with the program's next step, until the parent has gone.
func serve(input io.Reader, output io.Writer) error {
	vm, err := newMachine()
	if err != nil {
		return err
	}
	if err := confine(); err != nil {
		return fmt.Errorf("it cannot give up its access to files and the network: %w", err)
	}
	// The parent keeps the time limit. This ends an endless loop whose parent was killed.
	orphaned := time.AfterFunc(time.Hour, func() { os.Exit(1) })
	messages := bufio.NewReaderSize(input, 64<<10)
	for answer := processName; ; {
		orphaned.Stop()
		if _, err := io.WriteString(output, answer+"\n"); err != nil {
			return err
		}
		line, err := messages.ReadBytes('\n')
		if err != nil {
			return err
		}
		orphaned.Reset(2 * DefaultTime)
		answer, err = vm.step(line)
		if err != nil {
			return err
		}
	}
}
