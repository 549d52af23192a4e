package app

import (
	"context"

	"github.com/werk/werk"
	"github.com/werk/werk/personal"
)

func (a *App) vault() *personal.Vault {
	return &personal.Vault{
		Store: func(ctx context.Context) (personal.Store, error) {
			data, err := a.Records(ctx)
			return data.Connections, err
		},
		Key: func() (string, error) { return a.Project().ConnectionsKey() },
	}
}

// Connections lists the integrations and MCP servers at which a user has, or may connect, an account of their own.
func (a *App) Connections(ctx context.Context, user werk.User) ([]personal.Connection, error) {
	return a.Project().Connections(ctx, user)
}

// Connect stores a user's token or password. It returns the runs that waited for it, which
// a server now advances by itself, and any other program with [werk.Runner.Resume].
func (a *App) Connect(
	ctx context.Context, user werk.User, name string, credentials personal.Credentials,
) (runs []string, _ error) {
	system, err := a.Project().PersonalSystem(name, user)
	if err != nil {
		return nil, err
	}
	if _, err := system.Connect(ctx, user, credentials); err != nil {
		return nil, err
	}
	runner, err := a.Runner(ctx)
	if err != nil {
		return nil, err
	}
	return runner.Connected(ctx, user, name)
}

// Disconnect deletes a user's account for an integration or MCP server.
func (a *App) Disconnect(ctx context.Context, user werk.User, name string) error {
	data, err := a.Records(ctx)
	if err != nil {
		return err
	}
	return data.Disconnect(ctx, a.Project(), user, name)
}
