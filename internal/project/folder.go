package project

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/werk/werk"
)

// A Folder holds the last good load of a project's files. It is safe for concurrent use.
type Folder struct {
	current atomic.Pointer[Project]
	options Options
	log     *slog.Logger
	loads   loads

	mu          sync.Mutex // held during a reload, and guards all below
	tried, seen string     // the stamps of the last load and of the last poll
	loaded      time.Time
	mistakes    []string
}

// OpenFolder loads a project for the first time.
func OpenFolder(dir string, options Options, log *slog.Logger) (*Folder, error) {
	f := &Folder{options: options, log: log, loads: loads{open: map[*Project]*load{}}, tried: stamp(dir)}
	p, err := Load(dir, options)
	if err != nil {
		return nil, err
	}
	f.loads.add(p)
	f.current.Store(p)
	f.loaded = time.Now()
	return f, nil
}

// Project returns the files as they were last loaded without a mistake.
func (f *Folder) Project() *Project { return f.current.Load() }

// Redact replaces the project's secrets in a text.
func (f *Folder) Redact(text string) string { return f.Project().Redact(text) }

// Hold keeps the connections of a load open until ctx ends, whatever is reloaded meanwhile.
func (f *Folder) Hold(ctx context.Context, p *Project) { f.loads.hold(ctx, p) }

// Agent is a werk.Resolver. The agent's tools work until ctx ends or the folder is closed.
func (f *Folder) Agent(ctx context.Context, name string, user werk.User) (*werk.Agent, error) {
	p := f.Project()
	f.Hold(ctx, p)
	return p.Agent(ctx, name, user)
}

// Rewrite has write change the files, and then loads them. Nothing is loaded in between.
func (f *Folder) Rewrite(write func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := write(); err != nil {
		return err
	}
	f.reloadAndLog()
	return nil
}

// Reload reads the files again. With a mistake in them it returns that, and keeps the last good load.
func (f *Folder) Reload() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reload()
}

func (f *Folder) reload() error {
	dir := f.Project().Dir
	f.tried, f.mistakes = stamp(dir), nil
	next, err := Load(dir, f.options)
	if err != nil {
		f.mistakes = f.Describe(err)
		return err
	}
	f.loads.add(next)
	old := f.current.Swap(next)
	mcpClients.retire(old)
	f.loads.retire(old)
	f.loaded = time.Now()
	return nil
}

// Poll reloads once a change has come to rest, so that no half-saved file is loaded.
func (f *Folder) Poll(context.Context, time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := stamp(f.Project().Dir)
	if now != f.tried && now == f.seen {
		f.reloadAndLog()
	}
	f.seen = now
	return nil
}

// Refresh loads a change at once, for a page that shows or has made it.
// With force, it does not first ask whether there is one.
func (f *Folder) Refresh(force bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if force || stamp(f.Project().Dir) != f.tried {
		f.reloadAndLog()
	}
}

func (f *Folder) reloadAndLog() {
	if f.reload() == nil {
		f.log.Info("the files were reloaded")
		return
	}
	mistakes := strings.Join(f.mistakes, "\n")
	f.log.Error("the files have mistakes, so their last good state stays in use", "mistakes", mistakes)
}

// State returns when the files were last loaded, and the mistakes that they have had since.
func (f *Folder) State() (loaded time.Time, mistakes []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.loaded, f.mistakes
}

// Describe returns a line for each mistake in an error from loading, with no secret in it.
func (f *Folder) Describe(err error) (lines []string) {
	all := []error{err}
	if invalid, ok := errors.AsType[*Invalid](err); ok {
		all = invalid.Mistakes
	}
	for _, mistake := range all {
		lines = append(lines, f.Redact(mistake.Error()))
	}
	return lines
}

// OpenLoads counts the loads whose connections have not been closed.
func (f *Folder) OpenLoads() int {
	f.loads.mu.Lock()
	defer f.loads.mu.Unlock()
	return len(f.loads.open)
}

// Close ends the connections and processes of all loads.
func (f *Folder) Close() error { return f.loads.close(nil) }
