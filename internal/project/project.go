// Package project turns a folder of files into agents.
//
// Settings is werk.yaml, Families lists the families of tools, and a Folder keeps
// a Project in step with its files.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/personal"
	"github.com/werk/werk/tools/memory"
)

// Options is what a project gets from outside its files.
type Options struct {
	// Database is the URL of the journal, by default WERK_DATABASE. Empty means
	// SQLite under StateDir.
	Database string
	// Tools holds a Go program's own tools, by the name of their integration.
	Tools map[string][]werk.Tool
	// Edits stands in for files, by their slash-separated path in the project,
	// so that a change can be checked before it is saved. Nil stands for no file.
	Edits map[string][]byte
	// AllowUnset loads a project whose connection fields name unset variables.
	// Those connections are never made; see Project.CheckVariables.
	AllowUnset bool
	// AllowUnsetSecrets is AllowUnset for a project that lacks only credentials.
	AllowUnsetSecrets bool
	// SettingsOnly reads werk.yaml and .env alone, which is enough to open the
	// journal. The project then has no agents, and its families are empty.
	SettingsOnly bool
	// Providers adds values for the provider of a model.
	Providers map[string]Provider
	// Notes opens the store of the memory family.
	Notes func(context.Context) (memory.Store, error)
	// Vault keeps personal accounts.
	Vault *personal.Vault
	// Spend records what no run has spent, and returns an error once a budget is used up.
	Spend func(context.Context, werk.Spend, werk.Budget) error
}

// Project is a folder as it was when it was loaded. It does not change, and is
// safe for concurrent use; to see a change, load the folder again.
type Project struct {
	Options
	Dir      string       // absolute
	Digest   string       // differs whenever a file does, .env apart
	Node     yamldoc.Node // werk.yaml
	Locale   expr.Locale
	Settings Settings
	Agents   []AgentFile // sorted by name

	// The families that commands and routes use beyond their tools.
	Integrations *Integrations
	Knowledge    *Knowledge
	MCP          *MCPServers
	Workflows    *Workflows

	families map[string]*LoadedFamily
	unset    []error // a mistake for each variable that is not set
	dotEnv   map[string]string

	missingModelKeys func() map[string]string

	mu          sync.Mutex // guards all below
	secrets     []string
	models      map[string]werk.Model
	resolved    map[agentKey]*resolvedAgent
	longestCall time.Duration
}

// Invalid lists every mistake in a project's files. It is a werk.ErrConfig.
type Invalid struct{ Mistakes []error }

func (e *Invalid) Error() string        { return errors.Join(e.Mistakes...).Error() }
func (e *Invalid) Is(target error) bool { return target == werk.ErrConfig }

// invalid returns nil for no mistakes.
func invalid(mistakes []error) error {
	if len(mistakes) == 0 {
		return nil
	}
	return &Invalid{mistakes}
}

type loader struct {
	*Project
	digest     hash.Hash
	mistakes   []error
	unreadable map[string]bool // files that are not YAML, so that nothing more can be said of them
}

// Load reads and checks a folder. It connects to nothing and writes nothing.
// Mistakes in the files come back together, as an *Invalid.
func Load(dir string, options Options) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return nil, &Invalid{[]error{fmt.Errorf("cannot read the project: %w", err)}}
	}
	p := &Project{
		Options: options, Dir: dir, families: map[string]*LoadedFamily{},
		models: map[string]werk.Model{}, resolved: map[agentKey]*resolvedAgent{},
		Integrations: &Integrations{}, Knowledge: &Knowledge{}, MCP: &MCPServers{}, Workflows: &Workflows{},
	}
	p.missingModelKeys = sync.OnceValue(p.findMissingModelKeys)
	l := &loader{Project: p, digest: sha256.New(), unreadable: map[string]bool{}}
	p.dotEnv, err = p.readDotEnv()
	l.report(err)
	p.Database = cmp.Or(p.Database, p.Env("WERK_DATABASE"))
	p.noteSecrets(p.Database, false)
	l.readSettings()
	beforeChecks := len(l.mistakes)
	l.checkSettings()
	if options.SettingsOnly {
		for _, family := range Families() {
			p.families[family.Key] = &LoadedFamily{}
		}
		l.settleUnset(beforeChecks)
		return l.done()
	}
	agents := readFolder[AgentFile](l, agentsFolder)
	p.Integrations.Files = readFolder[yamldoc.Node](l, integrationsFolder)
	p.Workflows.Files = readFolder[WorkflowFile](l, workflowsFolder)
	p.Digest = hex.EncodeToString(l.digest.Sum(nil)[:12])
	l.readAgents(agents)
	l.loadFamilies()
	l.checkAgents()
	l.checkNotices()
	l.checkPersonalNames()
	l.settleUnset(beforeChecks)
	return l.done()
}

// settleUnset drops the mistakes, from that position on, that are on the line of
// an unset variable. Without AllowUnset, it reports the variables in their place.
func (l *loader) settleUnset(from int) {
	later := yamldoc.Split(yamldoc.Merge(errors.Join(l.unset...), errors.Join(l.mistakes[from:]...)))
	if l.AllowUnset || l.AllowUnsetSecrets && len(l.unset) > 0 && l.lacksOnlyCredentials() {
		later = later[len(l.unset):]
	}
	l.mistakes = append(l.mistakes[:from], later...)
}

func (l *loader) done() (*Project, error) {
	if len(l.mistakes) > 0 {
		_ = l.Close()
		slices.SortStableFunc(l.mistakes, func(a, b error) int {
			first, second := yamldoc.PlaceOf(a), yamldoc.PlaceOf(b)
			return cmp.Or(cmp.Compare(first.File, second.File), first.Line-second.Line)
		})
		return nil, &Invalid{l.mistakes}
	}
	return l.Project, nil
}

func (l *loader) report(err error) {
	found := slices.DeleteFunc(
		yamldoc.Split(err), func(mistake error) bool { return l.unreadable[yamldoc.PlaceOf(mistake).File] },
	)
	if len(found) > 0 {
		l.mistakes = yamldoc.Split(yamldoc.Merge(errors.Join(l.mistakes...), errors.Join(found...)))
	}
}

// StateDir returns a path under .werk, where a project keeps what is not configuration.
func (p *Project) StateDir(elements ...string) string {
	return filepath.Join(append([]string{p.Dir, ".werk"}, elements...)...)
}

// CheckNotEmpty returns a werk.ErrConfig if the folder has none of a project's files, and no state.
func (p *Project) CheckNotEmpty() error {
	for _, name := range append(yamlFolders(), SettingsFile, ".werk") {
		if _, err := os.Stat(filepath.Join(p.Dir, name)); err == nil {
			return nil
		}
	}
	if above := Above(p.Dir); above != "" {
		return mark(werk.ErrConfig, "%s is not a project, but lies in one; go there, or add -C %s", p.Dir, above)
	}
	return mark(werk.ErrConfig, "%s is not a project; name one with -C, or start one with werk init", p.Dir)
}

// Above returns the nearest folder above an absolute one that has werk.yaml or agents, or "".
func Above(dir string) string {
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		for _, pattern := range []string{SettingsFile, agentsFolder + "/*.yaml"} {
			if found, _ := fs.Glob(os.DirFS(dir), pattern); found != nil {
				return dir
			}
		}
	}
	return ""
}

// Close ends the families' connections and processes.
func (p *Project) Close() error {
	var errs []error
	for _, loaded := range p.families {
		if loaded.Close != nil {
			errs = append(errs, loaded.Close())
		}
	}
	return errors.Join(errs...)
}
