package server

import (
	"context"

	"golang.org/x/text/language"

	"github.com/werk/werk"
)

type forkInput struct {
	ByID
	Body struct {
		Before string `json:"before" minLength:"1" maxLength:"200" doc:"The first run that the fork leaves out"`
	}
}

type titleInput struct {
	ByID
	Body struct {
		Title string `json:"title" minLength:"1" maxLength:"200"`
	}
}

// forkThread counts the fork's copies towards the caller's quota, as if it took all of the original's files.
func (s *Server) forkThread(ctx context.Context, in *forkInput) (werk.Forked, error) {
	thread, err := s.OwnThread(ctx, in.ID)
	if err != nil {
		return werk.Forked{}, err
	}
	size, err := s.Store.ThreadFileBytes(ctx, thread.ID)
	if err == nil && size > 0 {
		err = s.roomFor(ctx, size)
	}
	if err == nil {
		err = s.Charge(ctx, len(thread.Title))
	}
	if err != nil {
		return werk.Forked{}, err
	}
	return s.Runner.Fork(ctx, thread.ID, in.Body.Before, Caller(ctx).User())
}

func (s *Server) renameThread(ctx context.Context, in *titleInput) (werk.Thread, error) {
	if _, err := s.OwnThread(ctx, in.ID); err != nil {
		return werk.Thread{}, err
	}
	if err := s.Store.Rename(ctx, in.ID, in.Body.Title); err != nil {
		return werk.Thread{}, err
	}
	return s.OwnThread(ctx, in.ID)
}

// callerLanguage returns the first language that the caller's client asks for, or "".
func callerLanguage(ctx context.Context) string {
	tags, _, err := language.ParseAcceptLanguage(exchangeOf(ctx).r.Header.Get("Accept-Language"))
	if err != nil || len(tags) == 0 {
		return ""
	}
	base, _, _ := tags[0].Raw()
	if code := base.String(); code != "und" && code != "mul" { // "mul" stands for *
		return code
	}
	return ""
}
