// Package records is a project's database: the journal, the accounts, and the
// tables in which the server keeps what is no event.
package records

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/personal/sqlstore"
	"github.com/werk/werk/tools/memory"
)

// Records is a project's database, for the API and the command line alike.
type Records struct {
	Runner   *werk.Runner
	Store    *journal.Store
	Accounts *accounts.Store
	Notes    *memory.Notes
	// Connections holds the users' own accounts at other systems.
	Connections *sqlstore.Store
}

//go:embed migrations/*.sql
var migrations embed.FS

// Tables lists the tables beside the journal's own that a backup keeps, since nothing could rebuild them.
func Tables() []string {
	return []string{
		"werk_accounts",
		"werk_agui_threads",
		"werk_alerts",
		"werk_connections",
		"werk_credentials",
		"werk_deliveries",
		"werk_eval_results",
		"werk_knowledge_uploads",
		"werk_mailboxes",
		"werk_notes",
		"werk_notices",
		"werk_schedules",
		"werk_triggers",
	}
}

// Open brings the tables beside a journal up to date. The result has no Runner yet.
func Open(ctx context.Context, store *journal.Store) (Records, error) {
	people, err := accounts.Open(ctx, store)
	if err != nil {
		return Records{}, err
	}
	notes, err := memory.Open(ctx, store)
	if err != nil {
		return Records{}, err
	}
	connections, err := sqlstore.Open(ctx, store)
	if err != nil {
		return Records{}, err
	}
	files, _ := fs.Sub(migrations, "migrations")
	opened := Records{Store: store, Accounts: people, Notes: notes, Connections: connections}
	return opened, store.Migrate(ctx, "server", files)
}

// exec runs a statement, and reports whether it has changed a row.
func (r Records) exec(ctx context.Context, statement string, args ...any) (changed bool, _ error) {
	result, err := r.Store.DB().ExecContext(ctx, statement, args...)
	if err != nil {
		return false, fmt.Errorf("%w: %w", werk.ErrUnavailable, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// erase runs a statement that removes content, and leaves no copy of that in the database's files.
func (r Records) erase(ctx context.Context, statement string, args ...any) error {
	changed, err := r.exec(ctx, statement, args...)
	if err != nil || !changed {
		return err
	}
	return r.Store.Scrub(ctx)
}

// Purge cancels the unfinished runs of a thread or an owner, erases their
// content, and returns the IDs of the threads.
func (r Records) Purge(ctx context.Context, filter journal.PurgeFilter, by werk.User) ([]string, error) {
	if err := r.cancel(ctx, werk.RunFilter{Thread: filter.Thread, Owner: filter.Owner}, by); err != nil {
		return nil, err
	}
	if filter.Owner != "" { // These go first, so that the journal's purge scrubs them from the files too.
		err := errors.Join(r.Notes.Erase(ctx, filter.Owner), r.Connections.Erase(ctx, filter.Owner))
		if err != nil {
			return nil, err
		}
	}
	erased, err := r.Store.Purge(ctx, filter)
	if err == nil && filter.Owner != "" {
		err = r.Accounts.Forget(ctx, filter.Owner)
	}
	if !filter.IdleSince.IsZero() {
		err = errors.Join(err, r.EraseUnrun(ctx, filter.IdleSince))
	}
	return erased, errors.Join(err, r.Tidy(ctx))
}

// RemoveUser deletes an account and cancels its runs. With purge it erases their content too.
func (r Records) RemoveUser(ctx context.Context, id string, purge bool, by werk.User) error {
	// Disabled first, the account starts nothing new, and a failure below can be tried again.
	account, err := r.Accounts.Update(ctx, id, func(account *accounts.Account) { account.Disabled = true })
	if err == nil && purge {
		_, err = r.Purge(ctx, journal.PurgeFilter{Owner: account.ID}, by)
	} else if err == nil {
		err = errors.Join(r.cancel(ctx, werk.RunFilter{Owner: account.ID}, by), r.Connections.Erase(ctx, account.ID))
	}
	if err != nil {
		return err
	}
	if err := r.Accounts.Delete(ctx, account.ID); err != nil || !purge {
		return err
	}
	return r.Accounts.Forget(ctx, account.ID)
}

func (r Records) cancel(ctx context.Context, filter werk.RunFilter, by werk.User) error {
	if filter.Thread == "" && filter.Owner == "" {
		return nil
	}
	for _, filter.Status = range []werk.Status{werk.Running, werk.Waiting} {
		filter.RootsOnly = true
		runs, err := r.Store.Runs(ctx, filter)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if _, err := r.Runner.Cancel(ctx, run.ID, by); err != nil {
				return fmt.Errorf("cancelling run %s: %w", run.ID, err)
			}
		}
	}
	return nil
}
