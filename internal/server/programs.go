package server

import (
	"context"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/ops"
)

type saveProgramInput struct {
	ChangeParams
	Body struct {
		Run         string `json:"run" doc:"One of your own runs: a program's, or one in which a program has completed"`
		Name        string `json:"name"`
		Description string `json:"description,omitempty" maxLength:"2000"`
	}
}

func (s *Server) saveProgram(ctx context.Context, in *saveProgramInput) (ops.SavedProgram, error) {
	run, err := s.ownRun(ctx, in.Body.Run)
	if err != nil {
		return ops.SavedProgram{}, err
	}
	saved, err := ops.WorkflowOf(ctx, s.Folder.Project(), s.Store, run, in.Body.Name, in.Body.Description)
	if err != nil {
		return saved, err
	}
	saved.Outcome, err = s.applyChange(ctx, in.ChangeParams, change.Request{Build: saved.Add})
	return saved, err
}
