//go:build !unix

package testenv

import (
	"os/exec"
	"testing"
	"time"
)

func unprivileged(_ testing.TB, dir string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = dir
	return cmd
}

// ReportCPU reports nothing on this system.
func ReportCPU(*testing.B) func() { return func() {} }

// CPUTime is measured only on Unix.
func CPUTime() time.Duration { return 0 }
