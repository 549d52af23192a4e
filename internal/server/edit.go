package server

import (
	"context"

	"github.com/werk/werk/internal/change"
)

// ChangeParams are the parameters of every route that changes the project's files.
type ChangeParams struct {
	Preview bool   `query:"preview" doc:"Check the change and show its diff, but save nothing"`
	Base    string `query:"base" doc:"From the preview; if the diff would now be another, nothing is saved"`
}

// applyChange is change.Apply for a route.
func (s *Server) applyChange(ctx context.Context, params ChangeParams, request change.Request) (change.Outcome, error) {
	hasPeers, err := s.HasPeers(ctx)
	if err != nil {
		return change.Outcome{}, err
	}
	request.Preview, request.Base, request.SeveralNodes = params.Preview, params.Base, hasPeers
	outcome, err := change.Apply(ctx, s.Folder, request)
	if outcome.Saved && len(outcome.Files)+len(outcome.Variables) > 0 {
		s.Log.Info("the files were changed",
			"files", outcome.Files, "variables", outcome.Variables, "by", Caller(ctx).ID)
	}
	return outcome, err
}

// fileVersion returns the version of a file, for a page that edits it. Afterwards,
// the loaded project is at least as new as that version. While the files have mistakes, the page
// shows older values. It then gets a version that no file has, so that its save undoes no newer edit.
func (s *Server) fileVersion(name string) (string, error) {
	version, err := change.Version(s.Folder.Project().Dir, name)
	s.Folder.Refresh(false)
	if _, mistakes := s.Folder.State(); len(mistakes) > 0 {
		return "outdated", err
	}
	return version, err
}
