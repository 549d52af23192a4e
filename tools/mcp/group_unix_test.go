//go:build unix

package mcp

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/werk/werk/internal/testenv"
)

// wrapped runs a command from a shell that first starts a stubborn child. All of
// them hold a named pipe open, so gone returns once the last has ended.
func wrapped(t *testing.T, dir, command string) (config Config, gone func()) {
	pipe := filepath.Join(dir, "alive")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		alive, err := os.Open(pipe)
		if err == nil {
			_, err = io.Copy(io.Discard, alive)
			alive.Close()
		}
		ended <- err
	}()
	return wrapper(dir, command), func() {
		select {
		case err := <-ended:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(time.Minute):
			t.Error("a process was left behind")
		}
	}
}

func wrapper(dir, command string) Config {
	config := stdioMock()
	config.Command = []string{"/bin/sh", "-c", `trap '' TERM HUP; exec 3>"$1"; sleep 120 & ` + command, os.Args[0], filepath.Join(dir, "alive")}
	return config
}

func TestNoProcessOutlivesClose(t *testing.T) {
	config, gone := wrapped(t, t.TempDir(), `"$0"; wait`)
	d := newDesk(t, config)
	d.check(d.client.Catalogue(t.Context()).Err)
	d.client.Close()
	gone()
}

func TestNoProcessOutlivesAFailedStart(t *testing.T) {
	config, gone := wrapped(t, t.TempDir(), `echo TOKEN is not set >&2; exit 3`)
	if err := newDesk(t, config).client.Catalogue(t.Context()).Err; !strings.Contains(fmt.Sprint(err), "the program ended (exit status 3): TOKEN is not set") {
		t.Error(err)
	}
	gone()
}

func TestNoProcessOutlivesAKilledClient(t *testing.T) {
	if dir := os.Getenv("WERK_TEST_VICTIM"); dir != "" {
		fmt.Println("tools:", len(newDesk(t, wrapper(dir, `"$0"; wait`)).client.Catalogue(t.Context()).Tools))
		time.Sleep(2 * time.Minute)
		return
	}
	dir := t.TempDir()
	_, gone := wrapped(t, dir, "")
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "WERK_TEST_VICTIM="+dir)
	victim := testenv.Start(t, cmd)
	eventually(t, "the client connected", func() bool { return strings.Contains(victim.Output(), "tools: 11") })
	victim.Kill()
	gone()
}
