package server

import (
	"context"
	"net/http"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

type threadsInput struct {
	Page
	Search string `query:"search" maxLength:"500" doc:"Words in the thread's messages and answers"`
	Agent  string `query:"agent"`
}

type listedThread struct {
	werk.Thread
	Status werk.Status `json:"status,omitempty" doc:"Of its unfinished run"`
}

type logInput struct {
	ByID
	After int64 `query:"after" minimum:"0" doc:"The seq of the last event that the client has"`
}

// OwnThread returns one of the caller's threads. Another's is not found, also for an admin.
func (s *Server) OwnThread(ctx context.Context, id string) (werk.Thread, error) {
	thread, err := s.Store.Thread(ctx, id)
	if err == nil && thread.Owner != Caller(ctx).ID {
		return werk.Thread{}, NotFound("thread", id)
	}
	return thread, err
}

func (s *Server) listThreads(ctx context.Context, in *threadsInput) ([]listedThread, error) {
	threads, err := s.Store.Threads(
		ctx,
		journal.ThreadFilter{
			Owner:  Caller(ctx).ID,
			Agent:  in.Agent,
			Search: in.Search,
			Before: in.Before,
			Limit:  in.Limit,
		},
	)
	if err == nil {
		err = checkPlace(len(threads), in.Before, func() (werk.Thread, error) { return s.OwnThread(ctx, in.Before) })
	}
	listed := make([]listedThread, len(threads))
	for i, thread := range threads {
		listed[i].Thread = thread
		if thread.Run == "" {
			continue
		}
		runs, err := s.Store.Runs(ctx, werk.RunFilter{ID: thread.Run})
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 && !runs[0].Status.Ended() {
			listed[i].Status = runs[0].Status
		}
	}
	return listed, err
}

// eraseThread keeps a member from taking a write out of the audit log.
func (s *Server) eraseThread(ctx context.Context, in *ByID) (_ None, err error) {
	filter, steady := journal.PurgeFilter{Thread: in.ID}, context.WithoutCancel(ctx)
	if caller := Caller(ctx); caller.IsAdmin() {
		_, err = s.Purge(steady, filter, caller.User())
	} else if err = s.mayErase(ctx, in.ID); err == nil {
		_, err = s.Store.Purge(steady, filter)
	}
	return None{}, err
}

// mayErase cancels an unfinished run and looks again, so that no write starts after the check.
func (s *Server) mayErase(ctx context.Context, id string) error {
	thread, err := s.OwnThread(ctx, id)
	if err != nil {
		return err
	}
	events, err := s.Store.Events(ctx, id, 0)
	if slices.ContainsFunc(events, startsWrite) {
		return problemf(
			http.StatusForbidden,
			"has_writes",
			"a write has run in this thread, so it stays in the audit log; an admin can erase it",
		)
	}
	if err != nil || thread.Run == "" {
		return err
	}
	if _, err := s.Runner.Cancel(ctx, thread.Run, Caller(ctx).User()); err != nil {
		return err
	}
	return s.mayErase(ctx, id)
}

func startsWrite(e werk.Event) bool { return e.Type == werk.EventCallStarted && e.Effect != werk.Read }

func (s *Server) threadLog(ctx context.Context, in *logInput) ([]werk.Event, error) {
	if _, err := s.OwnThread(ctx, in.ID); err != nil {
		return nil, err
	}
	events, err := s.Store.Events(ctx, in.ID, in.After)
	shown := make([]werk.Event, len(events))
	for i, event := range events {
		shown[i] = forClient(event)
	}
	return shown, err
}

// forClient leaves out what only the model needs, which is most of a thread's bytes.
func forClient(e werk.Event) werk.Event {
	if e.Prefix != nil {
		e.Prefix = &werk.Prefix{Model: e.Prefix.Model, Tools: e.Prefix.Tools}
	}
	if e.Reply != nil {
		reply := *e.Reply
		reply.Blocks = slices.Clone(reply.Blocks)
		for i := range reply.Blocks {
			reply.Blocks[i].Raw = nil
		}
		e.Reply = &reply
	}
	return e
}

func (s *Server) getThread(ctx context.Context, in *ByID) (werk.Thread, error) {
	return s.OwnThread(ctx, in.ID)
}
