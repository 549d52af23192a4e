package records

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/project"
)

// User returns the user with an ID or an email address, and the operator for "".
// While the project has no accounts, it takes any name.
func (r Records) User(ctx context.Context, name string) (werk.User, error) {
	if name == "" || name == project.Operator.ID {
		return project.Operator, nil
	}
	all, err := r.Accounts.List(ctx)
	if err != nil || len(all) == 0 {
		return werk.User{ID: name}, err
	}
	typed := accounts.IDOf(name)
	var ids []string
	for _, account := range all {
		if typed == account.ID || typed == account.Email {
			return r.Accounts.Current(ctx, account.User())
		}
		ids = append(ids, account.Email)
	}
	return werk.User{}, fmt.Errorf("user %q: %w%s", name, werk.ErrNotFound, nearest.Hint(name, ids))
}

// EmptyPools names the pools whose requests nobody with an account can decide.
func (r Records) EmptyPools(ctx context.Context, p *project.Project) (empty []string, _ error) {
	all, err := r.Accounts.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Settings.Pools)) {
		pool, _ := p.Pool(name)
		isMember := func(account accounts.Account) bool { return !account.Disabled && pool.Has(account.User()) }
		if !slices.ContainsFunc(all, isMember) {
			empty = append(empty, name)
		}
	}
	return empty, nil
}

// PoolWarnings has a sentence for each of the EmptyPools.
func PoolWarnings(pools []string) (warnings []string) {
	for _, name := range pools {
		warnings = append(warnings, "the pool "+name+" has no members, so only the command line "+
			"can decide its requests; add a user to one of its teams")
	}
	return warnings
}
