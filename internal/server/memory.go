package server

import (
	"context"

	"github.com/werk/werk/tools/memory"
)

type noteInput struct {
	ByID
	Body struct {
		Text string `json:"text"`
	}
}

func (s *Server) listNotes(ctx context.Context, _ *None) ([]memory.Note, error) {
	return s.Notes.List(ctx, Caller(ctx).ID)
}

func (s *Server) editNote(ctx context.Context, in *noteInput) (None, error) {
	return None{}, s.Notes.Edit(ctx, Caller(ctx).ID, in.ID, in.Body.Text)
}

func (s *Server) deleteNote(ctx context.Context, in *ByID) (None, error) {
	return None{}, s.Notes.Delete(ctx, Caller(ctx).ID, in.ID)
}
