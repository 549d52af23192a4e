package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
)

// openJournal opens the project's own journal, which Close closes.
func (a *App) openJournal(ctx context.Context) (store *journal.Store, err error) {
	switch p := a.Project(); {
	case p.Database == "":
		store, err = sqlite.Open(ctx, p.StateDir("werk.db"))
	case strings.HasPrefix(p.Database, "postgres://"), strings.HasPrefix(p.Database, "postgresql://"):
		store, err = postgres.Open(ctx, p.Database)
	default:
		err = fmt.Errorf("%w: the journal's database must be a URL such as postgres://user:password@host/name", werk.ErrConfig)
	}
	if err == nil {
		a.onClose(store.Close)
	}
	return store, err
}
