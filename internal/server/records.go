package server

import (
	"context"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/journal"
)

// Records is a project's database, for the API and the command line alike.
type Records struct {
	Runner   *werk.Runner
	Store    *journal.Store
	Accounts *accounts.Store
}

// Purge cancels the unfinished runs of a thread or an owner, erases their
// content, and returns the IDs of the threads.
func (r Records) Purge(ctx context.Context, filter journal.PurgeFilter, by werk.User) ([]string, error) {
	if err := r.cancel(ctx, werk.RunFilter{Thread: filter.Thread, Owner: filter.Owner}, by); err != nil {
		return nil, err
	}
	return r.Store.Purge(ctx, filter)
}

// RemoveUser deletes an account and cancels its runs. With purge it erases their content too.
func (r Records) RemoveUser(ctx context.Context, id string, purge bool, by werk.User) error {
	// Disabled first, the account starts nothing new, and a failure below can be tried again.
	account, err := r.Accounts.Update(ctx, id, func(account *accounts.Account) { account.Disabled = true })
	if err == nil && purge {
		_, err = r.Purge(ctx, journal.PurgeFilter{Owner: account.ID}, by)
	} else if err == nil {
		err = r.cancel(ctx, werk.RunFilter{Owner: account.ID}, by)
	}
	if err != nil {
		return err
	}
	return r.Accounts.Delete(ctx, account.ID)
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
