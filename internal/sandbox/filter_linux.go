//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"runtime"
	"sync"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// missingCalls answer as if the kernel lacked them, which libraries cope with.
var missingCalls = []uint32{
	// These hold memory that belongs to no process, so no limit would see it.
	unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET, unix.SYS_MQ_OPEN,
	// These lead to new namespaces, and so to mounts of any size. The flags of clone3 cannot be inspected.
	unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_CLONE3,
	// These reach the launcher, the user's keys, or parts of the kernel that a script has no use for.
	unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG,
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_IO_URING_SETUP,
}

// filter returns the seccomp program of every job.
var filter = sync.OnceValue(func() []byte {
	const (
		x32Calls        = 0x40000000
		sharedAnonymous = unix.MAP_SHARED | unix.MAP_ANONYMOUS
	)
	// The fields of struct seccomp_data.
	call, architecture := bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
	argument := func(n uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: 16 + 8*n, Size: 4} }
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	fail := func(errno unix.Errno) bpf.Instruction {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}

	var program []bpf.Instruction
	when := func(test bpf.JumpTest, value uint32, then ...bpf.Instruction) {
		program = append(append(program, bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}), then...)
	}
	skipIf := func(test bpf.JumpTest, value uint32, skip uint8) bpf.Instruction {
		return bpf.JumpIf{Cond: test, Val: value, SkipTrue: skip}
	}
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	program = append(program, architecture)
	when(bpf.JumpNotEqual, native, fail(unix.ENOSYS))
	program = append(program, call)
	when(bpf.JumpGreaterOrEqual, x32Calls, fail(unix.ENOSYS))
	for _, number := range missingCalls {
		when(bpf.JumpEqual, number, fail(unix.ENOSYS))
	}
	when(bpf.JumpEqual, unix.SYS_CLONE, argument(0),
		skipIf(bpf.JumpBitsSet, unix.CLONE_NEWUSER, 1), allow, fail(unix.EPERM))
	// Shared memory has to be a file in /dev/shm, where the disk limit counts it.
	when(bpf.JumpEqual, unix.SYS_MMAP, argument(3), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: sharedAnonymous},
		skipIf(bpf.JumpEqual, sharedAnonymous, 1), allow, fail(unix.ENOMEM))
	// Some other families, such as vsock, know no network namespace.
	when(bpf.JumpEqual, unix.SYS_SOCKET, argument(0),
		skipIf(bpf.JumpEqual, unix.AF_UNIX, 4), skipIf(bpf.JumpEqual, unix.AF_INET, 3),
		skipIf(bpf.JumpEqual, unix.AF_INET6, 2), skipIf(bpf.JumpEqual, unix.AF_NETLINK, 1),
		fail(unix.EAFNOSUPPORT), allow)
	program = append(program, allow)

	raw, err := bpf.Assemble(program)
	if err != nil {
		panic(err)
	}
	encoded, _ := binary.Append(nil, binary.NativeEndian, raw)
	return encoded
})
