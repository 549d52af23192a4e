package project

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/files"
	"github.com/werk/werk/tools/runcode"
)

const runCodeKey = "run_code"

// RunCodeSettings is the key run_code of werk.yaml.
type RunCodeSettings struct {
	Enabled     bool               `json:"enabled" jsonschema:"Without this no agent can run code, whatever its switch says"`
	Languages   []runcode.Language `json:"languages" enum:"python,node,shell" jsonschema:"By default those that are installed"`
	Timeout     time.Duration      `json:"timeout" jsonschema:"For one call; 30s by default"`
	Memory      ByteSize           `json:"memory" jsonschema:"For all processes of a call; 512MB by default"`
	Disk        ByteSize           `json:"disk" jsonschema:"For the working folder, /out and /tmp together; 256MB by default"`
	Output      ByteSize           `json:"output" jsonschema:"How much a call may print; 1MB by default"`
	Processes   int                `json:"processes" jsonschema:"Threads count too; 64 by default"`
	Access      *Access            `json:"access" jsonschema:"For whom agents may run code; by default everyone"`
	Approval    string             `json:"approval" jsonschema:"none (the default), required, or the name of a pool"`
	Python      string             `json:"python" jsonschema:"The path of an interpreter or a virtual environment; by default the system's"`
	Node        string             `json:"node" jsonschema:"The path of an interpreter; by default the system's"`
	NodeModules string             `json:"node_modules" jsonschema:"The path of a node_modules folder that code can import from"`
}

// RunCodePolicy returns the run_code settings with their defaults.
func (p *Project) RunCodePolicy() runcode.Policy {
	s := p.Settings.RunCode
	inProject := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(p.Dir, path)
	}
	policy := runcode.Policy{
		Languages:   s.Languages,
		Timeout:     s.Timeout,
		Memory:      int64(s.Memory),
		Disk:        int64(s.Disk),
		Output:      int64(s.Output),
		Processes:   s.Processes,
		Python:      inProject(s.Python),
		Node:        inProject(s.Node),
		NodeModules: inProject(s.NodeModules),
		Hide:        []string{p.Dir},
		Unpack:      files.Unpack,
	}
	if cmp.Or(s.Approval, approval.None) != approval.None {
		policy.Approval = approval.Parse(s.Approval, werk.Read)
	}
	return policy.WithDefaults()
}

// policyOnDiskAllows is a second look before code runs. While any file has a
// mistake a server keeps its last good state, which must not keep code running.
func policyOnDiskAllows(p *Project, user werk.User) bool {
	text, readErr := os.ReadFile(filepath.Join(p.Dir, SettingsFile))
	file, parseErr := yamldoc.Parse(SettingsFile, text)
	var settings RunCodeSettings
	return errors.Join(readErr, parseErr, file.At(runCodeKey).Decode(&settings)) == nil && settings.Enabled &&
		settings.Access.Allows(user)
}

func loadRunCode(p *Project) (*LoadedFamily, error) {
	const off = "the project's run-code policy is off; an admin turns it on with run_code: {enabled: true} in " + SettingsFile
	settings, node, policy := p.Settings.RunCode, p.Node.At(runCodeKey), p.RunCodePolicy()
	checks := func(ctx context.Context) (checks []Check) {
		for _, language := range policy.Languages {
			version, err := policy.Probe(ctx, language)
			if errors.Is(err, runcode.ErrUnavailable) {
				return append(checks, Check{Name: runCodeKey, Err: err})
			}
			checks = append(
				checks,
				Check{Name: runCodeKey + " " + string(language), Detail: version + " runs in the sandbox", Err: err},
			)
		}
		return checks
	}
	var works atomic.Bool // a fault is looked for again, since an admin may have mended it
	loaded := &LoadedFamily{
		Tools: func(_ context.Context, grant Grant) ([]werk.Tool, error) {
			if !settings.Enabled || !settings.Access.Allows(grant.User) {
				return nil, nil
			}
			tool, err := runcode.Tool(policy)
			run := tool.Run
			tool.Run = func(ctx context.Context, call *werk.Call) (werk.Result, error) {
				if !policyOnDiskAllows(p, call.User) {
					return werk.Result{}, werk.Refuse(
						errors.New(
							"nothing ran: the run-code policy in " + SettingsFile + " cannot be read, or no longer allows it",
						),
					)
				}
				return run(ctx, call)
			}
			return []werk.Tool{tool}, err
		},
		Unavailable: func(ctx context.Context) string {
			if !settings.Enabled {
				return off
			}
			var problems []string
			if !works.Load() {
				for _, check := range checks(ctx) {
					if check.Err != nil {
						problems = append(problems, check.Err.Error())
					}
				}
				works.Store(problems == nil)
			}
			return strings.Join(problems, "\n")
		},
		Checks: func(ctx context.Context) []Check {
			if settings.Enabled {
				return checks(ctx)
			} else if p.Uses(runCodeKey) {
				return []Check{{Name: runCodeKey, Detail: off}}
			}
			return nil
		},
	}
	errs := []error{node.Locate(policy.Check()), node.At("approval").Locate(p.CheckPool(policy.Approval.Pool))}
	if languages := node.At("languages"); languages.IsList() && len(languages.Items()) == 0 {
		errs = append(errs, languages.Errorf("name at least one language, or set enabled: false"))
	}
	return loaded, errors.Join(errs...)
}
