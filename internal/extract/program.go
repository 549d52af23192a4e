package extract

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/sandbox"
)

// A Program is an optional helper that runs in the sandbox.
type Program struct {
	Name    string
	Purpose string // what needs it, to begin a sentence with

	command  string
	packages string                     // of Debian
	probe    func(path string) []string // a command that prints the parts which are installed
	parts    []string
	mounts   []string // besides the system's programs
	memory   int64

	mu      sync.Mutex // guards what the last probe found
	probed  string     // the path of the command
	problem error
	expires time.Time
}

// Tesseract recognises text.
var Tesseract = &Program{
	Name:     "Tesseract",
	Purpose:  "recognising the text of scans and photos",
	command:  "tesseract",
	packages: "tesseract-ocr tesseract-ocr-deu",
	probe:    func(path string) []string { return []string{path, "--list-langs"} },
	parts:    []string{"deu", "eng", "osd"},
	memory:   768 << 20,
}

// LibreOffice converts old formats.
var LibreOffice = &Program{
	Name:     "LibreOffice",
	Purpose:  "reading DOC, XLS, PPT and RTF",
	command:  "soffice",
	packages: "libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-impress-nogui",
	probe:    func(path string) []string { return []string{"/bin/ls", filepath.Dir(path)} },
	parts:    []string{"libswlo.so", "libsclo.so", "libsdlo.so"}, // Writer, Calc and Impress
	mounts:   []string{"/etc/libreoffice"},
	memory:   768 << 20,
}

// Programs lists the optional helpers.
func Programs() []*Program { return []*Program{Tesseract, LibreOffice} }

// A MissingError says that a program cannot run here, and what to do about it.
type MissingError struct {
	Program *Program
	Cause   error
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s needs %s, but %v", e.Program.Purpose, e.Program.Name, e.Cause)
}

// Is makes the file count as one of a kind that cannot be read.
func (e *MissingError) Is(target error) bool { return target == ErrUnsupported }

// Check returns a [MissingError] unless the program is installed whole, and the sandbox works.
func (p *Program) Check(ctx context.Context) error {
	_, err := p.find(ctx)
	return err
}

func (p *Program) find(ctx context.Context) (string, error) {
	const probeLife = time.Minute
	path, err := exec.LookPath(p.command)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", p.notInstalled("it is not installed")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.probed == path && time.Now().Before(p.expires) {
		return path, p.problem
	}
	err = p.runProbe(ctx, path)
	if err == nil || errors.Is(err, ErrUnsupported) {
		p.probed, p.problem, p.expires = path, err, time.Now().Add(probeLife)
	}
	return path, err
}

func (p *Program) runProbe(ctx context.Context, path string) error {
	result, err := sandbox.Run(ctx, p.confine(path, sandbox.Job{Command: p.probe(path)}))
	if errors.Is(err, sandbox.ErrUnavailable) {
		return &MissingError{p, err}
	}
	if err != nil {
		return err
	}
	installed := strings.Fields(string(result.Stdout))
	for _, part := range p.parts {
		if !slices.Contains(installed, part) {
			return p.notInstalled("its part " + part + " is not installed")
		}
	}
	return nil
}

func (p *Program) notInstalled(what string) error {
	return &MissingError{p, fmt.Errorf(`%s; install it, such as with "apt-get install %s"`, what, p.packages)}
}

const programTime = time.Minute

// programSlots bounds how many programs run at once, and so their memory.
var programSlots = make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))

// run carries out a job whose Command holds only the arguments.
func (p *Program) run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	path, err := p.find(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	select {
	case programSlots <- struct{}{}:
		defer func() { <-programSlots }()
	case <-ctx.Done():
		return sandbox.Result{}, context.Cause(ctx)
	}
	job.Command = append([]string{path}, job.Command...)
	result, err := sandbox.Run(ctx, p.confine(path, job))
	switch {
	case err != nil:
		return result, err
	case result.Limit == sandbox.Time:
		return result, fmt.Errorf("%s takes more than %v", p.Name, programTime)
	case result.Limit != "":
		return result, fmt.Errorf("%w: %s reaches its limit of %s", errTooLarge, p.Name, result.Limit)
	}
	return result, nil
}

func (p *Program) confine(path string, job sandbox.Job) sandbox.Job {
	// Tesseract is faster on one thread than on several that wait for each other.
	job.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + sandbox.Home, "LANG=C.UTF-8", "OMP_THREAD_LIMIT=1"}
	job.Limits = sandbox.Limits{Time: programTime, Memory: p.memory, Disk: maxUnpacked, Output: 8 << 20, Processes: 64}
	mounts := slices.Clone(p.mounts)
	if strings.HasPrefix(path, "/opt/") { // LibreOffice's own packages install there
		mounts = append(mounts, filepath.Dir(filepath.Dir(path)))
	}
	for _, folder := range mounts {
		job.Mounts = append(job.Mounts, sandbox.Mount{Host: folder, Path: folder})
	}
	return job
}

func (p *Program) failure(result sandbox.Result) error {
	const longest = 300
	complaint := clip.To(oneLine(string(result.Stderr)), longest)
	return fmt.Errorf("%s failed with status %d: %s", p.Name, result.ExitCode, complaint)
}
