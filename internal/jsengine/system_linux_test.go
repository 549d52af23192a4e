//go:build amd64 || arm64

package jsengine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheEngineHasNoSecretsAndIsConfined(t *testing.T) {
	t.Setenv("SOME_SECRET", "hunter2")
	process, err := startProcess()
	if err != nil {
		t.Fatal(err)
	}
	defer process.close()
	if _, err := process.exchange(message{Start: &start{Code: "await tools.a()"}}); err != nil {
		t.Fatal(err)
	}
	folder := fmt.Sprintf("/proc/%d/", process.command.Process.Pid)
	environment, err := os.ReadFile(folder + "environ")
	if err != nil || strings.Contains(string(environment), "hunter2") {
		t.Errorf("environment: %q, %v", environment, err)
	}
	status, _ := os.ReadFile(folder + "status")
	if !strings.Contains(string(status), "Seccomp:\t2") {
		t.Errorf("status: %s", status)
	}
}

func TestAConfinedProcessOpensNothing(t *testing.T) {
	if file := os.Getenv("CONFINED_FILE"); file != "" {
		if err := confine(); err != nil {
			t.Fatal(err)
		}
		_, fileErr := os.Create(file)
		_, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if fileErr == nil || socketErr == nil {
			t.Fatal(fileErr, socketErr)
		}
		return
	}
	command := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	command.Env = []string{"CONFINED_FILE=" + filepath.Join(t.TempDir(), "file")}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}
