//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// The kernel exempts root from the process limit, and a job must own no host
// file. So when werk is root, bubblewrap runs as nobody.
const nobody = 65534

// command returns what starts a job under the bubblewrap at program.
func command(program string, job Job, space space) *exec.Cmd {
	attributes := &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for werk to pass on
	var before []string
	if os.Getuid() == 0 && reachable(job.Mounts) {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	} else if os.Getuid() == 0 {
		before, job.Mounts = stage(program, job.Mounts)
	}
	cmd := exec.Command(program, append(before, arguments(job, space)...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, attributes
	return cmd
}

func reachable(mounts []Mount) bool {
	defer dropRoot()()
	return !slices.ContainsFunc(mounts, func(mount Mount) bool {
		_, err := os.Stat(mount.Host)
		return errors.Is(err, fs.ErrPermission)
	})
}

// stage is for mounts below a folder that nobody cannot enter, such as /root.
// An outer bubblewrap, still root, shows them in an open place, and then starts the real one.
func stage(program string, mounts []Mount) (args []string, staged []Mount) {
	const place = "/sys" // it exists everywhere, and bubblewrap needs nothing from it
	args = []string{"--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", place}
	for i, mount := range mounts {
		staged = append(staged, Mount{Host: place + "/" + strconv.Itoa(i), Path: mount.Path})
		args = append(args, "--ro-bind-try", mount.Host, staged[i].Host)
	}
	id := strconv.Itoa(nobody)
	// The shell stays root: the outer bubblewrap's end could not signal another user's process.
	args = append(args, "--", "/bin/sh", "-c", `"$@"; exit`, "sh")
	args = append(args, "setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--inh-caps", "-all")
	return append(args, "--", program), staged
}

// dropRoot makes the calling thread, if it is root, act as the sandbox's user:
// only that user can make files in the sandbox.
func dropRoot() (restore func()) {
	if os.Getuid() != 0 {
		return func() {}
	}
	// The wrappers in package syscall would change every thread.
	become := func(call, id uintptr) {
		const same = ^uintptr(0)
		if _, _, errno := unix.RawSyscall(call, same, id, same); errno != 0 {
			runtime.LockOSThread() // a thread of doubtful identity serves no other goroutine
		}
	}
	gid := uintptr(os.Getegid())
	become(unix.SYS_SETRESGID, nobody)
	become(unix.SYS_SETRESUID, nobody)
	return func() {
		become(unix.SYS_SETRESUID, 0)
		become(unix.SYS_SETRESGID, gid)
	}
}
