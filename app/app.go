// Package app runs a project folder: it wires the families of tools, the
// models, the journal and the web app to the folder's files.
package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/cluster"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/telemetry"
	"github.com/werk/werk/tools/mcp"
)

// An App is an open project. It is safe for concurrent use.
type App struct {
	options project.Options
	log     *slog.Logger
	hints   []string
	hintsIn map[string][]string
	folder  *project.Folder

	// The runner tells these two of each event.
	observer telemetry.Observer
	relay    *cluster.Relay // set with the runner, on PostgreSQL

	mu           sync.Mutex // guards the journal, the runner and the records, which open on first use
	journal      werk.Journal
	closeJournal func() error
	runner       *werk.Runner
	records      records.Records

	starting sync.Mutex // guards node
	node     *node
	origin   atomic.Pointer[string] // of the listener
}

// Open reads and checks the project in dir. All mistakes in its files come back
// together, as a werk.ErrConfig. Connections are made when they are first needed.
func Open(dir string, options ...Option) (*App, error) {
	a := &App{log: slog.Default()}
	a.options = project.Options{
		Tools:     map[string][]werk.Tool{},
		Providers: map[string]project.Provider{},
		Spend:     a.spend,
		Notes:     a.notes,
		Vault:     a.vault(),
	}
	for _, option := range options {
		option(a)
	}
	folder, err := project.OpenFolder(dir, a.options, a.log)
	if err != nil {
		return nil, err
	}
	a.folder = folder
	return a, nil
}

// OpenLog opens a project's journal although its agents, integrations or workflows
// have mistakes. The App is good only for what needs no agent: reading the log,
// cancelling, purging, managing accounts and [App.Backup].
func OpenLog(dir string, options ...Option) (*App, error) {
	settingsOnly := func(a *App) { a.options.SettingsOnly = true }
	return Open(dir, append(slices.Clip(options), settingsOnly, AllowUnsetVariables())...)
}

// Project returns the files as they were last loaded, for werk's own commands.
func (a *App) Project() *project.Project { return a.folder.Project() }

// Agent returns an agent of the project with the tools that user may have.
// Whatever is reloaded meanwhile, they work until ctx ends or the app is closed.
func (a *App) Agent(ctx context.Context, name string, user werk.User) (*werk.Agent, error) {
	return a.folder.Agent(ctx, name, user)
}

// Reload reads the files again; runs see the change at their next step. With a
// mistake in them it returns that, and the app keeps its last good state.
func (a *App) Reload() error { return a.folder.Reload() }

// Evals returns the project's suites and results, for werk's own commands.
func (a *App) Evals() *ops.Evals { return &ops.Evals{Folder: a.folder, Runner: a.Runner} }

// SaveProgram makes a workflow of the last program that completed in a run.
func (a *App) SaveProgram(ctx context.Context, run, name, description string) (ops.SavedProgram, error) {
	runner, err := a.Runner(ctx)
	if err != nil {
		return ops.SavedProgram{}, err
	}
	summary, err := runner.Summary(ctx, run)
	if err != nil {
		return ops.SavedProgram{}, err
	}
	return ops.SaveProgram(ctx, a.folder, runner.Journal(), summary.Run, name, description)
}

// ServeMCP offers an agent's tools to one MCP client on a pair of streams, until
// it hangs up or ctx ends. Each request sees the project's files as they are then.
func (a *App) ServeMCP(ctx context.Context, agent string, user werk.User, in io.ReadCloser, out io.Writer) error {
	runner, err := a.Runner(ctx)
	if err != nil {
		return err
	}
	current := func(ctx context.Context, name string, user werk.User) (*werk.Agent, error) {
		a.folder.Refresh(false)
		return a.Agent(ctx, name, user)
	}
	return mcp.NewServer(runner, current).Serve(ctx, agent, user, in, out)
}

// Close ends the app's connections and processes. Unfinished runs stay in the journal.
func (a *App) Close() error {
	var errs []error
	a.starting.Lock()
	defer a.starting.Unlock()
	if a.node != nil {
		errs = append(errs, a.node.close())
	}
	a.mu.Lock()
	closeJournal := a.closeJournal
	a.closeJournal = nil
	a.mu.Unlock()
	if closeJournal != nil {
		errs = append(errs, closeJournal())
	}
	return errors.Join(append(errs, a.folder.Close())...)
}
