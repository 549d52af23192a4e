package runcode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/werk/werk/internal/sandbox"
)

// systemPath is searched in place of werk's own PATH, which often leads to a
// version manager in someone's home folder.
var systemPath = []string{"/usr/local/bin", "/usr/bin", "/bin"}

var errNotInstalled = errors.New("not installed")

// job returns what runs code in a language, with no files but the script.
func (p Policy) job(language Language, code string) (sandbox.Job, error) {
	program, err := p.interpreter(language)
	if err != nil {
		return sandbox.Job{}, err
	}
	job := sandbox.Job{Limits: p.limits(), Hide: p.Hide}
	script := "/code/main" + map[Language]string{Python: ".py", Node: ".js", Shell: ".sh"}[language]
	job.Command = []string{program, script}
	if language == Node { // only then are relative imports found in the working folder
		job.Command, job.Stdin = []string{program, "-"}, script
	}
	job.Files = []sandbox.File{{Path: script, Mode: 0o444, Data: []byte(code)}}

	var path []string
	for _, other := range []Language{Python, Node} {
		// A shell script may start the other two.
		wanted := other == language || language == Shell && slices.Contains(p.Languages, other)
		if program, err := p.interpreter(other); err == nil && wanted {
			job.Mounts = append(job.Mounts, installation(program)...)
			if bin := filepath.Dir(program); !slices.Contains(systemPath, bin) {
				path = append(path, bin)
			}
		}
	}
	if p.NodeModules != "" {
		modules, _ := filepath.Abs(p.NodeModules)
		if _, err := os.Stat(modules); err != nil && language == Node {
			return job, fmt.Errorf("the policy's node_modules cannot be used: %w", err)
		}
		job.Mounts = append(job.Mounts, sandbox.Mount{Host: modules, Path: "/node_modules"})
	}
	job.Env = []string{
		"PATH=" + strings.Join(append(path, systemPath...), ":"), "HOME=" + sandbox.Home, "LANG=C.UTF-8",
		"PYTHONPATH=" + sandbox.Home, "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1", "MPLBACKEND=Agg",
		// Left alone, these start a thread for each core, which a large machine has too many of.
		"OMP_NUM_THREADS=2", "OPENBLAS_NUM_THREADS=2", "POLARS_MAX_THREADS=2",
	}
	return job, nil
}

func (p Policy) interpreter(language Language) (string, error) {
	name := map[Language]string{Python: "python3", Node: "node", Shell: "bash"}[language]
	if chosen := map[Language]string{Python: p.Python, Node: p.Node}[language]; chosen != "" {
		program, _ := filepath.Abs(chosen)
		info, err := os.Stat(program)
		if err == nil && info.IsDir() {
			program = filepath.Join(program, "bin", name)
			_, err = os.Stat(program)
		}
		if err != nil {
			return "", fmt.Errorf("the policy's %s cannot be used: %w", language, err)
		}
		return program, nil
	}
	for _, folder := range systemPath {
		if _, err := os.Stat(folder + "/" + name); err == nil {
			return folder + "/" + name, nil
		}
	}
	return "", fmt.Errorf("%s is %w in %s; install it, such as with \"apt-get install %s\"",
		name, errNotInstalled, strings.Join(systemPath, " or "), strings.Replace(name, "node", "nodejs", 1))
}

// installation returns the folders that an interpreter needs: its own, those of
// each link on the way to it, and those of a virtual environment's base.
func installation(program string) (mounts []sandbox.Mount) {
	const maxLinks = 16
	show := func(path string) { mounts = append(mounts, sandbox.Mount{Host: path, Path: path}) }
	showPrefix := func(bin string) {
		show(bin)
		show(filepath.Join(bin, "../lib"))
		show(filepath.Join(bin, "../lib64"))
	}
	for range maxLinks {
		bin := filepath.Dir(program)
		if filepath.Base(bin) == "bin" {
			showPrefix(bin)
		} else {
			show(program)
		}
		settings := filepath.Join(bin, "../pyvenv.cfg")
		if text, err := os.ReadFile(settings); err == nil {
			show(settings)
			for line := range strings.Lines(string(text)) {
				if key, home, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
					showPrefix(strings.TrimSpace(home))
				}
			}
		}
		target, err := os.Readlink(program)
		if err != nil {
			break
		}
		program = target
		if !filepath.IsAbs(target) {
			program = filepath.Join(bin, target)
		}
	}
	return mounts
}

// packages lists what the policy adds to a language's standard library.
func (p Policy) packages(language Language) []string {
	var names []string
	switch {
	case language == Python && p.Python != "":
		program, _ := p.interpreter(Python)
		found, _ := filepath.Glob(filepath.Join(program, "../../lib/python*/site-packages/*.dist-info"))
		// Installers mark what was asked for, as against what that depends on.
		const marks = "../../lib/python*/site-packages/*.dist-info/REQUESTED"
		requested, _ := filepath.Glob(filepath.Join(program, marks))
		if len(requested) > 0 {
			found = slices.DeleteFunc(found, func(folder string) bool {
				return !slices.Contains(requested, folder+"/REQUESTED")
			})
		}
		for _, folder := range found {
			name, _, _ := strings.Cut(filepath.Base(folder), "-")
			if name != "pip" && name != "setuptools" {
				names = append(names, strings.ToLower(name))
			}
		}
	case language == Node && p.NodeModules != "":
		for _, pattern := range []string{"*/package.json", "@*/*/package.json"} {
			found, _ := filepath.Glob(filepath.Join(p.NodeModules, pattern))
			for _, file := range found {
				name, _ := filepath.Rel(p.NodeModules, filepath.Dir(file))
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Probe runs a line of code in the sandbox and returns the interpreter's
// version. Its error says what keeps the language from running, and what to install.
func (p Policy) Probe(ctx context.Context, language Language) (version string, err error) {
	p = p.WithDefaults()
	job, err := p.job(language, map[Language]string{
		Python: "import sys; print(sys.version.split()[0])",
		Node:   "console.log(process.versions.node)",
		Shell:  "echo ${BASH_VERSION%%(*}",
	}[language])
	if err != nil {
		return "", err
	}
	result, err := sandbox.Run(ctx, job)
	switch {
	case err != nil:
		return "", err
	case result.Limit != "":
		return "", fmt.Errorf("%s cannot start within the policy's %s limit", language, result.Limit)
	case result.ExitCode != 0:
		why := cmp.Or(string(bytes.TrimSpace(result.Stderr)), "it gave no reason")
		return "", fmt.Errorf("%s does not start in the sandbox: %s", language, why)
	}
	return string(bytes.TrimSpace(result.Stdout)), nil
}
