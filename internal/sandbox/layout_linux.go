//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The files that bubblewrap inherits.
const (
	controlFD = "3"
	infoFD    = "4"
	filterFD  = "5"
)

// launcher is the sandbox's first process. It reports that the mounts stand,
// waits for the files and limits, runs the program, reports its status, and
// waits again, so that what the program left running can still be measured.
const launcher = `input=$1; shift; echo >&` + controlFD + `; read _ <&` + controlFD + ` || exit
(exec "$@" <"$input" ` + controlFD + `>&-); echo $? >&` + controlFD + `; read _ <&` + controlFD

// systemPaths is all that a job sees of the host. It leaves out the places in
// /usr where people keep their own things, such as /usr/src and /usr/local/etc.
var systemPaths = []string{
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
	"/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/usr/local/share",
	"/bin", "/sbin", "/lib", "/lib64",
	"/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/matplotlibrc",
}

// systemFiles stand in for the host's.
var systemFiles = []File{
	{Path: "/etc/passwd", Mode: 0o444, Data: []byte("nobody:x:65534:65534::" + Home + ":/bin/sh\n")},
	{Path: "/etc/group", Mode: 0o444, Data: []byte("nogroup:x:65534:\n")},
	{Path: "/etc/hosts", Mode: 0o444, Data: []byte("127.0.0.1 localhost sandbox\n")},
}

// space divides a job's file system, in bytes.
type space struct {
	disk    int64 // what the job may hold; more than its limit only if it starts with more
	allowed int64 // disk, and the files that do not count towards it
	size    int64 // a little more, so that a full disk is one past its limit
	files   int
}

func plan(job Job) space {
	page := int64(os.Getpagesize())
	var own, given int64
	files := 0
	for _, file := range slices.Concat(systemFiles, job.Files) {
		size := (int64(len(file.Data)) + page - 1) / page * page
		if within(file.Path, Home) {
			own += size
			files++
		} else {
			given += size
		}
	}
	const layoutFiles = 200
	disk := max(job.Limits.Disk, own)
	return space{
		disk: disk, allowed: disk + given, size: disk + given + 4*page,
		files: max(MaxFiles, files) + len(job.Files) - files + layoutFiles,
	}
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

func arguments(job Job, space space) []string {
	id := strconv.Itoa(nobody)
	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--uid", id, "--gid", id, "--hostname", "sandbox",
		"--cap-drop", "ALL", "--new-session", "--die-with-parent", "--as-pid-1",
		"--info-fd", infoFD, "--seccomp", filterFD,
		"--size", strconv.FormatInt(space.size, 10), "--tmpfs", "/",
		"--proc", "/proc", "--remount-ro", "/proc",
		"--dev-bind", "/dev/null", "/dev/null", "--dev-bind", "/dev/urandom", "/dev/urandom",
		"--symlink", "urandom", "/dev/random",
		// /dev/full reads as zeros too, but cannot be mapped as shared memory, which no limit would see.
		"--dev-bind", "/dev/full", "/dev/zero",
		"--symlink", "/proc/self/fd", "/dev/fd", "--symlink", "fd/0", "/dev/stdin",
		"--symlink", "fd/1", "/dev/stdout", "--symlink", "fd/2", "/dev/stderr",
		"--dir", "/dev/shm", "--dir", "/tmp", "--dir", Home, "--chdir", Home,
	}
	var shown []string
	for _, path := range systemPaths {
		target, err := os.Readlink(path)
		if err == nil && !within(path, "/etc") &&
			within(filepath.Join(filepath.Dir(path), strings.TrimPrefix(target, "/")), "/usr") {
			args = append(args, "--symlink", target, path)
		} else if _, err := os.Stat(path); err == nil {
			args = append(args, "--ro-bind", path, path)
		}
		shown = append(shown, path)
	}
	isShown := func(path string) bool {
		return slices.ContainsFunc(shown, func(folder string) bool { return within(path, folder) })
	}
	var hidden []string
	for _, path := range job.Hide {
		if path, err := filepath.EvalSymlinks(path); err == nil && isShown(path) {
			args, hidden = append(args, "--tmpfs", path), append(hidden, path)
		}
	}
	for _, mount := range job.Mounts {
		if !isShown(mount.Path) ||
			slices.ContainsFunc(hidden, func(folder string) bool { return within(mount.Path, folder) }) {
			args, shown = append(args, "--ro-bind-try", mount.Host, mount.Path), append(shown, mount.Path)
		}
	}
	for _, path := range hidden {
		args = append(args, "--remount-ro", path)
	}
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(variable, "=")
		args = append(args, "--setenv", name, value)
	}
	args = append(args, "--", "/bin/sh", "-c", launcher, "sandbox", cmp.Or(job.Stdin, "/dev/null"))
	return append(args, job.Command...)
}
