package records

import (
	"context"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/personal"
)

// Disconnect deletes a user's account for a system, even if the project no longer has that system. Any other
// name gives werk.ErrNotFound, so that a misspelt name does not look like a success.
func (r Records) Disconnect(ctx context.Context, p *project.Project, user werk.User, name string) error {
	sealed, err := r.Connections.Get(ctx, personal.Slot{User: user.ID, System: name, Kind: personal.KindAccount})
	if err == nil && sealed == "" {
		_, err = p.PersonalSystem(name, user)
	}
	if err != nil {
		return err
	}
	return r.Connections.Disconnect(ctx, user.ID, name)
}
