//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// channels opens what connects werk and a sandbox, and remembers any error.
type channels struct {
	ours, theirs []*os.File
	err          error
}

// pipe is one that the sandbox writes to.
func (c *channels) pipe() (ours, theirs *os.File) {
	ours, theirs, err := os.Pipe()
	if err == nil {
		err = theirs.Chmod(0o622) // or another user could not open it as /dev/stdout
	}
	return c.keep(ours, theirs, err)
}

func (c *channels) socket() (ours, theirs *os.File) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fds[0], true) // for deadlines
		ours, theirs = os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control")
	}
	return c.keep(ours, theirs, err)
}

// data returns a file that reads as content, which must fit a pipe's buffer.
func (c *channels) data(content []byte) *os.File {
	theirs, ours, err := os.Pipe()
	if err == nil {
		_, err = ours.Write(content)
		ours.Close()
	}
	c.keep(nil, theirs, err)
	return theirs
}

func (c *channels) keep(ours, theirs *os.File, err error) (_, _ *os.File) {
	c.ours, c.theirs, c.err = append(c.ours, ours), append(c.theirs, theirs), errors.Join(c.err, err)
	return ours, theirs
}

// release closes the sandbox's ends, and ours too if it did not start.
func (c *channels) release(all bool) {
	if all {
		c.theirs = append(c.theirs, c.ours...)
	}
	for _, file := range c.theirs {
		file.Close()
	}
}

// lastInherited returns the highest file descriptor that werk's own parent left
// open. Unlike those that Go opens, it would pass on to a job.
var lastInherited = sync.OnceValue(func() (last int) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err == nil && flags&unix.FD_CLOEXEC == 0 {
			last = max(last, fd)
		}
	}
	return last
})

// output collects a job's two streams under one limit.
type output struct {
	readers sync.WaitGroup
	flooded chan struct{}

	mu             sync.Mutex
	left           int64 // negative once something was cut
	stdout, stderr []byte
}

func capture(stdout, stderr *os.File, limit int64) *output {
	o := &output{flooded: make(chan struct{}), left: limit}
	o.readers.Go(func() { o.read(stdout, &o.stdout) })
	o.readers.Go(func() { o.read(stderr, &o.stderr) })
	return o
}

func (o *output) read(from *os.File, into *[]byte) {
	defer from.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		o.mu.Lock()
		if o.left >= 0 {
			*into = append(*into, buffer[:min(int64(n), o.left)]...)
			o.left -= int64(n)
			if o.left < 0 {
				close(o.flooded)
			}
		}
		o.mu.Unlock()
		if err != nil {
			return
		}
	}
}
