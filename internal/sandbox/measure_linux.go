//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// exceeded measures the job and returns a limit that it is past, if any.
func (b *box) exceeded(limits Limits, space space) Limit {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(b.disk.Fd()), &disk) == nil &&
		(int64(disk.Blocks-disk.Bfree)*disk.Bsize > space.allowed || disk.Files-disk.Ffree > uint64(space.files)) {
		return Disk
	}
	var threads, memory int64
	private := map[string]int64{}
	for _, pid := range b.numbered(".") {
		if pid == "1" { // the launcher
			continue
		}
		status := b.status(pid)
		threads += field(status, "Threads")
		private[pid] = field(status, "RssAnon") + field(status, "VmSwap")
		memory += private[pid] + field(status, "VmPTE")
	}
	if threads > int64(limits.Processes) {
		return Processes
	}
	// Forked processes share pages. Finding out how many is slow, so it is done only when it matters.
	if memory<<10 > limits.Memory && len(private) > 1 {
		for pid, counted := range private {
			rollup, _ := b.proc.ReadFile(pid + "/smaps_rollup")
			if bytes.Contains(rollup, []byte("Pss_Anon")) {
				memory += field(rollup, "Pss_Anon") + field(rollup, "SwapPss") - counted
			} else {
				memory += field(b.status(pid), "RssAnon") - counted
			}
		}
	}
	if memory<<10 > limits.Memory {
		return Memory
	}
	return ""
}

// status returns a process's status or, if its first thread has ended, that of another.
func (b *box) status(pid string) []byte {
	status, _ := b.proc.ReadFile(pid + "/status")
	if field(status, "Threads") > 1 && field(status, "VmRSS") == 0 {
		for _, thread := range b.numbered(pid + "/task") {
			other, _ := b.proc.ReadFile(pid + "/task/" + thread + "/status")
			if field(other, "VmRSS") > 0 {
				return other
			}
		}
	}
	return status
}

// numbered lists the processes or threads in a folder of /proc.
func (b *box) numbered(folder string) []string {
	dir, err := b.proc.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return slices.DeleteFunc(names, func(name string) bool { return name[0] < '0' || name[0] > '9' })
}

// field returns the number in a line such as "RssAnon:  120 kB", or zero.
func field(text []byte, name string) int64 {
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	n, _ := strconv.ParseInt(string(bytes.Trim(line, " \tkB")), 10, 64)
	return n
}

// symptom names the limit behind a program's last words. The kernel refuses a
// single large demand at once, and that leaves nothing to measure.
func symptom(stderr []byte) Limit {
	last := stderr[max(len(stderr)-1000, 0):]
	for _, known := range []struct {
		limit Limit
		words []string
	}{
		{Memory, []string{"MemoryError", "Cannot allocate memory", "cannot allocate", "out of memory", "allocation failed"}},
		{Disk, []string{"No space left on device", "no space left on device", "File too large", "File size limit exceeded"}},
		{Processes, []string{"can't start new thread", "Cannot fork", "fork: retry", "BlockingIOError: [Errno 11]"}},
	} {
		if slices.ContainsFunc(known.words, func(word string) bool { return bytes.Contains(last, []byte(word)) }) {
			return known.limit
		}
	}
	return ""
}
