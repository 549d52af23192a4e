//go:build amd64 || arm64

package jsengine

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// executable stays this very program when an upgrade replaces its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// allowedCalls are what Go's runtime, and the C library under it, need for memory, threads and open pipes.
var allowedCalls = []uint32{
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_EPOLL_PWAIT,
	unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_BRK,
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK,
	unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_RESTART_SYSCALL,
	unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EVENTFD2, unix.SYS_CLOSE,
	unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_GETRANDOM,
	unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
}

// confine leaves the process no way to open a file or a socket, start a program, or reach another process.
func confine() error {
	// If the machine runs out of memory, an engine is to be ended before its parent.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	// The fields of struct seccomp_data.
	call, architecture := bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
	firstArgument := bpf.LoadAbsolute{Off: 16, Size: 4}
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	refuse := bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

	program := []bpf.Instruction{architecture, bpf.JumpIf{Val: native, SkipTrue: 1}, refuse, call}
	for _, number := range allowedCalls {
		program = append(program, bpf.JumpIf{Val: number, SkipFalse: 1}, allow)
	}
	allowIf := func(number uint32, test bpf.JumpTest, value uint32) {
		program = append(program, bpf.JumpIf{Val: number, SkipFalse: 4},
			firstArgument, bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, allow, refuse)
	}
	allowIf(unix.SYS_CLONE, bpf.JumpBitsSet, unix.CLONE_THREAD)
	allowIf(unix.SYS_TGKILL, bpf.JumpEqual, uint32(os.Getpid()))
	raw, err := bpf.Assemble(append(program, refuse))
	if err != nil {
		return err
	}
	filter := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&filter)))
	// A kernel or an emulator without seccomp leaves the engine as it is on other systems.
	if errno != 0 && errno != unix.ENOSYS && errno != unix.EINVAL {
		return errno
	}
	return nil
}
