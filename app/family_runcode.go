package app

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
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/sandbox"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/runcode"
)

const runCodeKey = "run_code"

var runCodeSection = project.NewSection[runCodeSettings](runCodeKey)

type runCodeSettings struct {
	Enabled     bool               `json:"enabled" jsonschema:"Without this no agent can run code, whatever its switch says"`
	Languages   []runcode.Language `json:"languages" enum:"python,node,shell" jsonschema:"By default those that are installed"`
	Timeout     time.Duration      `json:"timeout" jsonschema:"For one call; 30s by default"`
	Memory      byteSize           `json:"memory" jsonschema:"For all processes of a call; 512MB by default"`
	Disk        byteSize           `json:"disk" jsonschema:"For the working folder, /out and /tmp together; 256MB by default"`
	Output      byteSize           `json:"output" jsonschema:"How much a call may print; 1MB by default"`
	Processes   int                `json:"processes" jsonschema:"Threads count too; 64 by default"`
	Access      *project.Access    `json:"access" jsonschema:"For whom agents may run code; by default everyone"`
	Approval    string             `json:"approval" jsonschema:"none (the default), required, or the name of a pool"`
	Python      string             `json:"python" jsonschema:"The path of an interpreter or a virtual environment; by default the system's"`
	Node        string             `json:"node" jsonschema:"The path of an interpreter; by default the system's"`
	NodeModules string             `json:"node_modules" jsonschema:"The path of a node_modules folder that code can import from"`
}

// byteSize is written like 512MB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := sandbox.ParseSize(string(text))
	*s = byteSize(size)
	return err
}

func init() { project.Register(project.Family{Key: runCodeKey, Load: loadRunCode}) }

func runCodePolicy(p *project.Project) runcode.Policy {
	s := runCodeSection.Of(p)
	inProject := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(p.Dir, path)
	}
	policy := runcode.Policy{
		Languages: s.Languages, Timeout: s.Timeout, Memory: int64(s.Memory), Disk: int64(s.Disk), Output: int64(s.Output), Processes: s.Processes,
		Python: inProject(s.Python), Node: inProject(s.Node), NodeModules: inProject(s.NodeModules), Hide: []string{p.Dir},
	}
	if policy.Approval.Always = cmp.Or(s.Approval, "none") != "none"; policy.Approval.Always && s.Approval != "required" {
		policy.Approval.Pool = s.Approval
	}
	return policy.WithDefaults()
}

// policyOnDiskAllows is a second look before code runs. While any file has a
// mistake a server keeps its last good state, which must not keep code running.
func policyOnDiskAllows(p *project.Project, user werk.User) bool {
	text, readErr := os.ReadFile(filepath.Join(p.Dir, project.SettingsFile))
	file, parseErr := yamldoc.Parse(project.SettingsFile, text)
	var settings runCodeSettings
	return errors.Join(readErr, parseErr, file.At(runCodeKey).Decode(&settings)) == nil && settings.Enabled && settings.Access.Allows(user)
}

func loadRunCode(p *project.Project) (*project.Kit, error) {
	const off = "the project's run-code policy is off; an admin turns it on with run_code: {enabled: true} in " + project.SettingsFile
	settings, node, policy := runCodeSection.Of(p), runCodeSection.Node(p), runCodePolicy(p)
	checks := func(ctx context.Context) (checks []project.Check) {
		for _, language := range policy.Languages {
			version, err := policy.Probe(ctx, language)
			if errors.Is(err, runcode.ErrUnavailable) {
				return append(checks, project.Check{Name: runCodeKey, Err: err})
			}
			checks = append(checks, project.Check{Name: runCodeKey + " " + string(language), Detail: version + " runs in the sandbox", Err: err})
		}
		return checks
	}
	var works atomic.Bool // a fault is looked for again, since an admin may have mended it
	kit := &project.Kit{
		Tools: func(_ context.Context, grant project.Grant) ([]werk.Tool, error) {
			if !settings.Enabled || !settings.Access.Allows(grant.User) {
				return nil, nil
			}
			tool, err := runcode.Tool(policy)
			run := tool.Run
			tool.Run = func(ctx context.Context, call *werk.Call) (werk.Result, error) {
				if !policyOnDiskAllows(p, call.User) {
					return werk.Result{}, werk.Refuse(errors.New("nothing ran: the run-code policy in " + project.SettingsFile + " cannot be read, or no longer allows it"))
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
		Checks: func(ctx context.Context) []project.Check {
			if settings.Enabled {
				return checks(ctx)
			} else if p.Uses(runCodeKey) {
				return []project.Check{{Name: runCodeKey, Detail: off}}
			}
			return nil
		},
	}
	errs := []error{node.Locate(policy.Check()), node.At("approval").Locate(p.CheckPool(policy.Approval.Pool))}
	if languages := node.At("languages"); languages.IsList() && len(languages.Items()) == 0 {
		errs = append(errs, languages.Errorf("name at least one language, or set enabled: false"))
	}
	return kit, errors.Join(errs...)
}
