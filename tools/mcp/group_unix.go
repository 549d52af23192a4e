//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

var inheritedVariables = []string{"PATH", "HOME", "LANG", "TMPDIR"}

// A group is a program with all that it starts. Its leader is a shell that waits
// on a pipe from us, so the group ends even if this process is killed.
type group struct {
	id      int
	watcher *exec.Cmd
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{}
	watcher := exec.Command("/bin/sh", "-c", "trap '' TERM; read line; kill -KILL 0")
	watcher.Env, watcher.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	_, err := watcher.StdinPipe()
	if err == nil && watcher.Start() == nil { // an image may have no shell
		g.id, g.watcher = watcher.Process.Pid, watcher
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		if g.watcher != nil {
			g.kill()
		}
		return nil, err
	}
	if g.watcher == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	if g.watcher != nil {
		_ = g.watcher.Wait()
	}
}
