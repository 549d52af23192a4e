//go:build unix

package testenv

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const nobody = 65534

// unprivileged makes cmd run in dir as a user other than root, which database
// servers insist on.
func unprivileged(t testing.TB, dir string, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	cmd.Dir = dir
	if os.Geteuid() == 0 {
		must(t, os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// ReportCPU returns a function that reports this process's CPU time for each
// operation since now. Unlike the clock, a busy machine hardly changes it.
func ReportCPU(b *testing.B) func() {
	start := CPUTime()
	return func() { b.ReportMetric(float64(CPUTime()-start)/1e3/float64(b.N), "cpu-µs/op") }
}

// CPUTime returns how much CPU this process has used.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
