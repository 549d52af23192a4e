//go:build unix

package testenv

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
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
