//go:build amd64 || arm64

package sandbox

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	setupTimeout = 30 * time.Second
	pollInterval = 10 * time.Millisecond
	// After yieldAfter, a job gives way to the server and to shorter jobs.
	yieldAfter = time.Second
	killed     = 128 + int(unix.SIGKILL)
)

// Run carries out a job. When it returns, every process of the job has ended.
// A program that fails or reaches a limit is no error.
func Run(ctx context.Context, job Job) (result Result, err error) {
	// bubblewrap dies with the thread that started it, and an identity is a thread's.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	space := plan(job)
	b, err := start(job, space)
	if err != nil {
		return result, err
	}
	defer b.close()
	defer dropRoot()()

	if err := b.enter(ctx); err != nil {
		b.end()
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		return result, explain(err, string(b.output.stderr), slices.Contains(b.bwrap.Args, "setpriv"))
	}
	if err := errors.Join(b.restrict(job.Limits, space), place(b.root, job.Files)); err != nil {
		return result, fmt.Errorf("preparing the sandbox: %w", err)
	}
	began := time.Now()
	result.ExitCode, result.Limit, err = b.supervise(ctx, job.Limits, space)
	result.Duration = time.Since(began)
	b.end()
	result.Stdout, result.Stderr = b.output.stdout, b.output.stderr
	if err != nil {
		return result, err
	}
	if result.Limit == "" && b.output.left < 0 {
		result.Limit = Output
	}
	if result.Limit != Disk {
		_ = b.disk.Chmod(0o700) // the job may have locked it
		err = collect(b.root, job, space.disk, &result)
		if errors.Is(err, errFull) {
			result.Limit, result.Files, err = Disk, nil, nil
		}
	}
	if result.Limit == "" && result.ExitCode != 0 {
		result.Limit = symptom(result.Stderr)
	}
	return result, err
}

// A box is a running bubblewrap.
type box struct {
	bwrap   *exec.Cmd
	info    *os.File // where bubblewrap names the sandbox's first process
	control *os.File // to and from the launcher
	lines   *bufio.Reader
	output  *output

	init       *os.Process // the launcher; the whole tree dies with it
	root, proc *os.Root    // the sandbox's / and /proc
	disk       *os.File
	ended      bool
}

func start(job Job, space space) (_ *box, err error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, fmt.Errorf("%w: bubblewrap is not installed; "+
			"install version 0.8 or newer, such as with \"apt-get install bubblewrap\"", ErrUnavailable)
	}
	var links channels
	defer func() { links.release(err != nil) }()
	b := &box{bwrap: command(program, job, space)}
	stdout, childStdout := links.pipe()
	stderr, childStderr := links.pipe()
	info, childInfo := links.pipe()
	control, childControl := links.socket()
	b.bwrap.ExtraFiles = []*os.File{childControl, childInfo, links.data(filter())} // controlFD, infoFD, filterFD
	for len(b.bwrap.ExtraFiles)+2 < lastInherited() {
		b.bwrap.ExtraFiles = append(b.bwrap.ExtraFiles, nil) // closes it
	}
	if links.err != nil {
		return nil, links.err
	}
	b.bwrap.Stdout, b.bwrap.Stderr = childStdout, childStderr
	if err := b.bwrap.Start(); err != nil {
		return nil, fmt.Errorf("%w: bubblewrap cannot be started: %w", ErrUnavailable, err)
	}
	b.info, b.control, b.lines = info, control, bufio.NewReader(control)
	b.output = capture(stdout, stderr, job.Limits.Output)
	return b, nil
}

// enter waits until the launcher is ready, and takes hold of its file systems.
func (b *box) enter(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _, _ = b.info.SetDeadline(time.Now()), b.control.SetDeadline(time.Now()) })()
	var info struct {
		PID int `json:"child-pid"`
	}
	if err := json.NewDecoder(b.info).Decode(&info); err != nil {
		return err
	}
	b.init, err = os.FindProcess(info.PID)
	if err != nil {
		return err
	}
	if _, err := b.lines.ReadString('\n'); err != nil {
		return err
	}
	b.root, err = os.OpenRoot(fmt.Sprintf("/proc/%d/root", info.PID))
	if err != nil {
		return err
	}
	b.proc, err = b.root.OpenRoot("proc")
	if err != nil {
		return err
	}
	b.disk, err = b.root.Open(".")
	return err
}

// restrict sets what the kernel enforces by itself. The memory and process
// limits lie a little past the job's, which supervise enforces and can name.
func (b *box) restrict(limits Limits, space space) error {
	const reserved = 1 << 30 // runtimes and thread stacks map far more than they use
	for resource, value := range map[int]int64{
		unix.RLIMIT_NPROC:  int64(limits.Processes) + 2,
		unix.RLIMIT_DATA:   2*limits.Memory + reserved,
		unix.RLIMIT_FSIZE:  space.size,
		unix.RLIMIT_NOFILE: 256,
		unix.RLIMIT_CORE:   0,
		unix.RLIMIT_NICE:   0,
		unix.RLIMIT_RTPRIO: 0,
	} {
		var limit unix.Rlimit
		err := unix.Prlimit(b.init.Pid, resource, nil, &limit)
		if err == nil {
			lowest := min(limit.Max, uint64(value))
			err = unix.Prlimit(b.init.Pid, resource, &unix.Rlimit{Cur: lowest, Max: lowest}, nil)
		}
		if err != nil {
			return fmt.Errorf("setting resource limit %d: %w", resource, err)
		}
	}
	// If the machine runs out of memory all the same, the job goes first.
	return os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", b.init.Pid), []byte("1000"), 0)
}

// supervise starts the program and watches it until it ends or must be ended.
func (b *box) supervise(ctx context.Context, limits Limits, space space) (exitCode int, limit Limit, err error) {
	if _, err := b.control.WriteString("\n"); err != nil {
		return 0, "", err
	}
	exited := make(chan int, 1)
	go func() {
		line, _ := b.lines.ReadString('\n')
		code, err := strconv.Atoi(strings.TrimSpace(line))
		if err != nil {
			code = killed
		}
		exited <- code
	}()
	poll, deadline, yield := time.NewTicker(pollInterval), time.After(limits.Time), time.After(yieldAfter)
	defer poll.Stop()
	for {
		select {
		case code := <-exited:
			return code, b.exceeded(limits, space), nil
		case <-poll.C:
			if limit := b.exceeded(limits, space); limit != "" {
				return killed, limit, nil
			}
		case <-yield:
			_ = unix.Setpriority(unix.PRIO_PGRP, b.init.Pid, 10)
		case <-b.output.flooded:
			return killed, Output, nil
		case <-deadline:
			return killed, Time, nil
		case <-ctx.Done():
			return killed, "", ctx.Err()
		}
	}
}

// end kills the tree. The kernel lets bubblewrap see the end of the first
// process only when all others are gone.
func (b *box) end() {
	if b.ended {
		return
	}
	b.ended = true
	if b.init == nil || b.init.Kill() != nil {
		_ = b.bwrap.Process.Kill()
	}
	_ = b.bwrap.Wait()
	b.output.readers.Wait()
}

func (b *box) close() {
	b.end()
	b.info.Close()
	b.control.Close()
	b.disk.Close()
	for _, root := range []*os.Root{b.proc, b.root} {
		if root != nil {
			root.Close()
		}
	}
	if b.init != nil {
		_ = b.init.Release()
	}
}

// explain turns bubblewrap's complaint into advice.
func explain(err error, stderr string, staged bool) error {
	cause, advice := strings.TrimSpace(stderr), ""
	switch {
	case cause == "":
		cause = err.Error()
	case strings.Contains(cause, "Unknown option"):
		advice = "install bubblewrap 0.8 or newer"
	case staged || strings.Contains(cause, "source"):
		advice = "move the policy's interpreters and packages to a place that every user can read, such as /opt"
	default:
		advice = "bubblewrap needs unprivileged user namespaces: " +
			"on Ubuntu 24.04 enable the AppArmor profile bwrap-userns-restrict; " +
			"in Docker pass --security-opt seccomp=unconfined " +
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, strings.TrimSuffix(cause+"; "+advice, "; "))
}
