package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/cluster"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/memory"
)

// Runner returns the runner of the project's agents, opening the journal on first use.
func (a *App) Runner(ctx context.Context) (*werk.Runner, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.runner != nil {
		return a.runner, nil
	}
	if a.journal == nil {
		store, err := openJournal(ctx, a.Project())
		if err != nil {
			return nil, err
		}
		a.journal, a.closeJournal = store, store.Close
	}
	config := werk.Config{
		Agents:  a.Agent,
		Journal: a.journal,
		Pool:    func(name string) (werk.Pool, bool) { return a.Project().Pool(name) },
		OnEvent: a.observer.OnEvent,
	}
	store, durable := a.journal.(*journal.Store)
	if durable {
		config.User = a.currentUser
	}
	if durable && postgres.Pool(store) != nil {
		a.relay = cluster.NewRelay()
		config.OnEvent = func(e werk.Event) {
			a.relay.OnEvent(e)
			a.observer.OnEvent(e)
		}
	}
	a.runner = werk.NewRunner(config)
	return a.runner, nil
}

func openJournal(ctx context.Context, p *project.Project) (*journal.Store, error) {
	switch {
	case p.Database == "":
		return sqlite.Open(ctx, p.StateDir("werk.db"))
	case strings.HasPrefix(p.Database, "postgres://"), strings.HasPrefix(p.Database, "postgresql://"):
		return postgres.Open(ctx, p.Database)
	}
	const example = "postgres://user:password@host/name"
	return nil, fmt.Errorf("%w: the journal's database must be a URL such as %s", werk.ErrConfig, example)
}

var errNoDatabase = fmt.Errorf(
	"%w: accounts, notes and the server need a journal from package journal/sqlite or journal/postgres", werk.ErrConfig)

// Records returns the journal with the tables beside it, for werk's own commands.
func (a *App) Records(ctx context.Context) (records.Records, error) {
	runner, err := a.Runner(ctx)
	if err != nil {
		return records.Records{}, err
	}
	store, durable := runner.Journal().(*journal.Store)
	if !durable {
		return records.Records{}, errNoDatabase
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.records.Runner == nil {
		opened, err := records.Open(ctx, store)
		if err != nil {
			return opened, err
		}
		opened.Runner = runner
		a.records = opened
	}
	return a.records, nil
}

func (a *App) notes(ctx context.Context) (memory.Store, error) {
	data, err := a.Records(ctx)
	return data.Notes, err
}

// currentUser gives each run its user's teams as they are now.
func (a *App) currentUser(ctx context.Context, user werk.User) (werk.User, error) {
	if user.Operator { // this spares the command line the accounts' tables
		return user, nil
	}
	data, err := a.Records(ctx)
	if err != nil {
		return user, err
	}
	return data.Accounts.Current(ctx, user)
}

// User returns the user with an ID or email address, and the operator for "".
func (a *App) User(ctx context.Context, name string) (werk.User, error) {
	if name == "" || name == project.Operator.ID {
		return project.Operator, nil
	}
	data, err := a.Records(ctx)
	switch {
	case errors.Is(err, errNoDatabase):
		return werk.User{ID: name}, nil
	case err != nil:
		return werk.User{}, err
	}
	return data.User(ctx, name)
}

func (a *App) spend(ctx context.Context, spent werk.Spend, budget werk.Budget) error {
	if spent.Usage.CostUSD == 0 && budget == (werk.Budget{}) { // no journal is made for that
		return nil
	}
	runner, err := a.Runner(ctx)
	if err != nil {
		return err
	}
	return ops.Spend(ctx, runner.Journal(), a.Project().Locale.Zone, spent, budget)
}

// Backup writes one moment of the project's data to a new file, while the project stays in use.
func (a *App) Backup(ctx context.Context, path string) (rows int, _ error) {
	data, err := a.Records(ctx)
	if err != nil {
		return 0, err
	}
	return ops.Backup(ctx, data, path)
}

// Restore fills the project's database, which must be empty, from a backup.
func (a *App) Restore(ctx context.Context, path string) (ops.Restored, error) {
	return ops.Restore(ctx, a.Project(), path, a.Records)
}
